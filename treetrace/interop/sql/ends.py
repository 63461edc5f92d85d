"""The places where a route can end, and the table that gives the added columns for each."""

import json
from collections.abc import Callable, Sequence
from typing import NamedTuple

from sqlglot import exp

from treetrace.interop.sql import terms
from treetrace.interop.sql.terms import Sql
from treetrace.logic.rules import RuleBook
from treetrace.model.tree import Node, Tree

# A rule repeats its ancestors' conditions, so a table of all of them could grow with the square of the tree.
LONGEST_STORED_RULE = 2000


class End(NamedTuple):
    """A record at a node: `placed` if that is its leaf, else undetermined there."""

    node: Node
    placed: bool


class Ends:
    """Ends are numbered in pre-order, so those under a node are a range. After a fallback they are negative."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.rules = RuleBook(tree)
        self.numbers: dict[End, int] = {}
        for node in tree.nodes:
            for placed in (False,) * bool(node.split) + (True,) * node.is_leaf:
                self.numbers[End(node, placed)] = len(self.numbers) + 1
        self.last: dict[Node, int] = {}
        for node in reversed(tree.nodes):
            self.last[node] = self.last[node.children[-1]] if node.split else self.numbers[End(node, True)]

    def first(self, node: Node) -> int:
        return self.numbers[End(node, node.split is None)]

    def literal(self, end: End) -> Sql:
        remark = f"leaf {end.node.id}" if end.placed else f"undetermined at node {end.node.id}"
        return terms.remarked(terms.whole(self.numbers[end]), remark)

    def stored_rules(self) -> dict[Node, str]:
        """Each node's rule without fallback, down to where rules get too long to store."""
        stored: dict[Node, str] = {}
        for node in self.tree.nodes:
            is_wanted = node is self.tree.root or self.tree.parents[node] in stored
            if is_wanted and len(rule := str(self.rules.reaching(node))) <= LONGEST_STORED_RULE:
                stored[node] = rule
        return stored

    def rows(self, columns: Sequence[str], rules: dict[Node, str], dialect: str) -> dict[int, list[Sql]]:
        """The cells of each number that a walk can give."""
        rows = {}
        for end, number in self.numbers.items():
            if not (end.placed and end.node.split):
                rows[number] = self._row(number, end, columns, rules.get(end.node), dialect)
        for end, number in self.numbers.items():
            if end.node in self.rules.below_fallback or (end.placed and end.node.split):
                rows[-number] = self._row(-number, end, columns, None, dialect)
        return rows

    def _row(self, number: int, end: End, columns: Sequence[str], rule: str | None, dialect: str) -> list[Sql]:
        node, placed = end
        shares = node.result.shares() if placed else None
        cells: dict[str, Callable[[], str | float | None]] = {
            "leaf": lambda: node.id if placed else None,
            "prediction": lambda: self.tree.target.prediction(node.result) if placed else None,
            "status": lambda: "undetermined" if not placed else "fallback" if number < 0 else "ok",
            "rule": lambda: rule,
            "path": lambda: " > ".join(passed.id for passed in self.tree.path_to(node)),
            "probabilities": lambda: json.dumps(shares, ensure_ascii=False) if shares else None,
        }
        return [terms.whole(number), *(_literal(cells[name](), dialect) for name in columns)]


def _literal(value: str | float | None, dialect: str) -> Sql:
    if value is None:
        return exp.Null()
    return terms.text(value) if isinstance(value, str) else terms.double(float(value), dialect)
