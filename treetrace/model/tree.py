"""Nodes, splits and trees. Trees go 500 deep, so nothing here recurses over one."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, NamedTuple

from treetrace.model.conditions import ALWAYS, Condition, Test, features_in, tests_in
from treetrace.model.errors import Position, TreetraceError, did_you_mean
from treetrace.model.features import Feature
from treetrace.model.results import Result, Target
from treetrace.model.space import Space

STOP = "stop"


class Fallback(NamedTuple):
    """`go` is a child's id, or STOP for the split's own result."""

    go: str
    when: Condition = ALWAYS


class Split(NamedTuple):
    children: tuple["Node", ...]
    undecided: Condition | None = None
    fallback: tuple[Fallback, ...] = ()

    def conditions(self) -> list[Condition]:
        """The conditions whose features every record needs here: the branches' and `undecided`."""
        branches = [child.when for child in self.children]
        return branches if self.undecided is None else [*branches, self.undecided]

    def all_conditions(self) -> list[Condition]:
        return [*self.conditions(), *(entry.when for entry in self.fallback)]


@dataclass(frozen=True, eq=False, slots=True)
class Node:
    """Where the spec says `otherwise`, `when` holds the negation of the siblings. The root's is ALWAYS."""

    id: str
    when: Condition = ALWAYS
    result: Result = field(default=Result())
    split: Split | None = field(default=None, repr=False)
    otherwise: bool = False
    note: str | None = None
    position: Position | None = None

    @property
    def children(self) -> tuple["Node", ...]:
        return self.split.children if self.split else ()

    @property
    def is_leaf(self) -> bool:
        """Whether a record can end here: there is no split, or a fallback may stop."""
        return self.split is None or any(entry.go == STOP for entry in self.split.fallback)

    def walk(self) -> Iterator["Node"]:
        """This node and all below it, in pre-order."""
        stack = [self]
        while stack:
            node = stack.pop()
            yield node
            if node.split:
                stack += reversed(node.split.children)


@dataclass(frozen=True, eq=False)
class Tree:
    """`features` has an entry, declared or inferred, for every feature that a condition names."""

    root: Node
    features: Mapping[str, Feature]
    target: Target = field(default_factory=Target)
    name: str | None = None
    description: str | None = None

    @cached_property
    def nodes(self) -> list[Node]:
        """In pre-order."""
        return list(self.root.walk())

    @cached_property
    def leaves(self) -> list[Node]:
        return [node for node in self.nodes if node.is_leaf]

    @cached_property
    def parents(self) -> dict[Node, Node]:
        return {child: node for node in self.nodes for child in node.children}

    @cached_property
    def space(self) -> Space:
        return Space(self.features)

    @cached_property
    def tests(self) -> list[Test]:
        """Every distinct test, fallbacks included, in order of first appearance."""
        conditions = (c for node in self.nodes if node.split for c in node.split.all_conditions())
        return list(dict.fromkeys(test for condition in conditions for test in tests_in(condition)))

    @cached_property
    def used_features(self) -> tuple[str, ...]:
        """The features that some condition reads. A row holds its cells in this order."""
        return features_in(*{test.subject: test for test in self.tests}.values())

    @cached_property
    def required_features(self) -> tuple[str, ...]:
        """The used features but those that only a fallback reads."""
        if not any(entry.when != ALWAYS for node in self.nodes if node.split for entry in node.split.fallback):
            return self.used_features
        return features_in(*(c for node in self.nodes if node.split for c in node.split.conditions()))

    def path_to(self, node: Node) -> list[Node]:
        """The nodes from the root to this one, both included."""
        path = [node]
        while path[-1] is not self.root:
            path.append(self.parents[path[-1]])
        return path[::-1]

    def leaf(self, leaf_id: str) -> Node:
        for node in self.leaves:
            if node.id == leaf_id:
                return node
        ids = [node.id for node in self.leaves]
        listed = ", ".join(ids[:20]) + (f" and {len(ids) - 20:,} more" if len(ids) > 20 else "")
        advice = did_you_mean(leaf_id, ids) if len(leaf_id) > 3 else ""
        raise TreetraceError(f'The tree has no leaf "{leaf_id}". Its leaves are {listed}.{advice}')

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tree) and self._content() == other._content()

    def __hash__(self) -> int:
        return hash((self.name, len(self.nodes)))

    def __reduce__(self) -> tuple[Any, ...]:
        # With children pickled before their parents, pickle never has to recurse.
        return _unpickled, (self.nodes[::-1], *(getattr(self, part.name) for part in fields(self)))

    def _content(self) -> tuple[object, ...]:
        nodes = [
            (n.id, n.when, n.otherwise, n.result, n.note, len(n.children), n.split and n.split[1:]) for n in self.nodes
        ]
        return self.name, self.description, self.target, dict(self.features), nodes


def _unpickled(_nodes: list[Node], *parts: Any) -> Tree:
    return Tree(*parts)
