"""The tree as a CASE that gives the number of a record's end. Each subtree is written once.

Engines limit nesting, SQLite's parser to about 15 CASEs. So in a deep tree a split's most nested child is
not put inside it. The split's other outcomes leave first, and the child's WHENs follow in the same CASE:

    CASE WHEN x < 1 THEN 2  WHEN NOT COALESCE(x >= 1, FALSE) THEN 1  WHEN x < 2 THEN 4 ...

Nesting then grows only where two children are equally nested, so it is at most log2 of the leaves.
"""

from collections.abc import Callable
from typing import NamedTuple

from sqlglot import exp

from treetrace.interop.sql.conditions import Conditions
from treetrace.interop.sql.ends import End, Ends
from treetrace.interop.sql.terms import Arm, Sql, among, call, case, negated, remarked, untrue
from treetrace.model.conditions import ALWAYS, features_in
from treetrace.model.tree import STOP, Node, Split

_NESTED_DEPTH = 6  # a tree no deeper than this keeps its own shape, which is easier to read
_REPEATED_DECISIONS = 2  # the most outcomes that are each given a copy of their split's decision


class _Case(NamedTuple):
    arms: list[Arm]
    default: Sql
    nesting: int

    def sql(self) -> Sql:
        return case(self.arms, self.default)


_Below = dict[Node, _Case]


class Walk:
    def __init__(self, ends: Ends, conditions: Conditions) -> None:
        self._ends, self._conditions, self._tree = ends, conditions, ends.tree
        depths = {self._tree.root: 0}
        self._checked: dict[Node, frozenset[str]] = {self._tree.root: frozenset()}
        """The features that are known to be valid in a record that reaches each node."""
        for node in self._tree.nodes:
            if node.split:
                needed = self._checked[node].union(features_in(*node.split.conditions()))
                self._checked |= dict.fromkeys(node.children, needed)
                depths |= dict.fromkeys(node.children, depths[node] + 1)
        self._flattens = max(depths.values()) > _NESTED_DEPTH

    def end_number(self) -> Sql:
        """A first walk gives NULL as soon as a fallback decides. Only then does a second one follow fallbacks."""
        direct = self._assemble(self._direct)
        if not any(node.split and node.split.fallback for node in self._tree.nodes):
            return direct
        return call("COALESCE", direct, exp.Neg(this=self._assemble(self._with_fallbacks)))

    def _assemble(self, write: Callable[[Node, Split, _Below], _Case]) -> Sql:
        cases: _Below = {}
        for node in reversed(self._tree.nodes):
            below = {child: cases.pop(child) for child in node.children}
            cases[node] = write(node, node.split, below) if node.split else _Case([], self._arrival(node), 0)
        return cases[self._tree.root].sql()

    def _direct(self, node: Node, split: Split, below: _Below) -> _Case:
        holds = self._conditions.holds
        arms = self._invalid(node, features_in(*split.conditions()))
        if split.undecided is not None:
            arms.append((holds(split.undecided), case(*self._entries(node, split, follow=False))))
        deepest = _deepest(below)
        inline = deepest if self._flattens and deepest.split else None
        arms += [(holds(child.when), below[child].sql()) for child in split.children if child is not inline]
        entries, default = self._entries(node, split, follow=False)
        if inline is None:
            return _Case(arms + entries, default, below[deepest].nesting + 1)
        return _continued([*arms, (untrue(holds(inline.when)), case(entries, default))], inline, below)

    def _with_fallbacks(self, node: Node, split: Split, below: _Below) -> _Case:
        """A child can be reached in several ways, so the way is decided first, as the child's first number."""
        if not split.fallback:
            return self._direct(node, split, below)
        deepest = _deepest(below)
        if deepest.split is None:
            return self._decision(node, split)

        def decision() -> Sql:
            return self._decision(node, split).sql()

        others = [(self._arrival(child), below[child].sql()) for child in split.children if child is not deepest]
        if len(others) + node.is_leaf <= _REPEATED_DECISIONS:
            stop = End(node, True)
            others += [(self._ends.literal(stop), self._ends.literal(stop))] if node.is_leaf else []
            arms, rest = [(among(decision(), [number]), then) for number, then in others], self._halt(node)
        else:
            arms, rest = [], case([arm for arm in others if isinstance(arm[1], exp.Case)], decision(), decision())
        return _continued([*arms, (negated(among(decision(), [self._arrival(deepest)])), rest)], deepest, below)

    def _decision(self, node: Node, split: Split) -> _Case:
        holds = self._conditions.holds
        arms = self._invalid(node, features_in(*split.conditions()))
        if split.undecided is not None:
            arms.append((holds(split.undecided), case(*self._entries(node, split, follow=True))))
        arms += [(holds(child.when), self._arrival(child)) for child in split.children]
        entries, default = self._entries(node, split, follow=True)
        return _Case(arms + entries, default, 1)

    def _entries(self, node: Node, split: Split, follow: bool) -> tuple[list[Arm], Sql]:
        """The WHENs and the ELSE for a record that no branch took."""
        children = {child.id: child for child in split.children} if follow else {}
        checked = set(features_in(*split.conditions())) if split.fallback else set()
        arms: list[Arm] = []
        for entry in split.fallback:
            then: Sql = exp.Null()
            if follow:
                then = self._ends.literal(End(node, True)) if entry.go == STOP else self._arrival(children[entry.go])
            if entry.when == ALWAYS:
                return arms, then
            arms += self._invalid(node, tuple(name for name in features_in(entry.when) if name not in checked))
            arms.append((self._conditions.holds(entry.when), then))
            checked.update(features_in(entry.when))
        return arms, self._halt(node)

    def _invalid(self, node: Node, names: tuple[str, ...]) -> list[Arm]:
        invalid = self._conditions.any_invalid(name for name in names if name not in self._checked[node])
        return [] if invalid is None else [(invalid, self._halt(node))]

    def _halt(self, node: Node) -> Sql:
        return self._ends.literal(End(node, False))

    def _arrival(self, node: Node) -> Sql:
        literal = self._ends.literal(End(node, node.split is None))
        return remarked(literal, f"node {node.id}") if node.split else literal


def _deepest(below: _Below) -> Node:
    """The last of the most nested children."""
    return max(reversed(below), key=lambda child: below[child].nesting)


def _continued(arms: list[Arm], inline: Node, below: _Below) -> _Case:
    nesting = max(inner.nesting + (child is not inline) for child, inner in below.items())
    return _Case(arms + below[inline].arms, below[inline].default, nesting)
