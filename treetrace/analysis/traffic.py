"""How many records passed each node."""

from collections import Counter
from dataclasses import dataclass, field

from treetrace.engine.routes import Route
from treetrace.model.tree import Tree


@dataclass
class Traffic:
    """By node id, so that it pickles. `passed` is filled in by `total`."""

    ended: Counter[str] = field(default_factory=Counter)
    undetermined: Counter[str] = field(default_factory=Counter)
    by_fallback: Counter[str] = field(default_factory=Counter)
    """Records that a fallback sent to the node from its parent."""
    passed: Counter[str] = field(default_factory=Counter)
    malformed: int = 0

    @property
    def records(self) -> int:
        return self.ended.total() + self.undetermined.total() + self.malformed

    def count(self, route: Route, records: int) -> None:
        if route.leaf is None and not route.decisions:
            self.malformed += records
            return
        (self.ended if route.leaf else self.undetermined)[route.end.id] += records
        for decision in route.decisions:
            if decision.findings and decision.findings.entry is not None and decision.node is not route.end:
                self.by_fallback[decision.node.children[decision.branch].id] += records

    @classmethod
    def total(cls, tree: Tree, parts: list["Traffic"]) -> "Traffic":
        total = cls()
        for part in parts:
            total.ended += part.ended
            total.undetermined += part.undetermined
            total.by_fallback += part.by_fallback
            total.malformed += part.malformed
        for node in reversed(tree.nodes):
            below = sum(total.passed[child.id] for child in node.children)
            total.passed[node.id] = below + total.ended[node.id] + total.undetermined[node.id]
        return total
