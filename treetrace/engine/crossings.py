"""Values on or near a threshold, and the value that each would have on the other side."""

import operator
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from treetrace.engine.nearness import Margin, Nearness, margin_at
from treetrace.model.axes import Axis, LineAxis, Value
from treetrace.model.conditions import ORDERINGS, Subject, Test, tests_in
from treetrace.model.features import NUMERIC_TYPES
from treetrace.model.memo import Memo
from treetrace.model.numbers import exact
from treetrace.model.sets import Intervals, Point, ValueSet
from treetrace.model.tree import Node, Tree
from treetrace.records.cells import RowReader

_COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class Across(NamedTuple):
    """A value on the other side. A number is given as one, so that it reads alike under any --decimal."""

    text: str
    value: Value


class Crossing(NamedTuple):
    """`kind` is that of its note: boundary, near or float32. `other` is None if no valid value lies across."""

    kind: str
    test: Test
    value: Value
    holds: bool
    other: "Across | None" = None
    margin: str = ""


class CrossingFinder:
    def __init__(self, tree: Tree, rows: RowReader, nearness: Nearness) -> None:
        self._tree = tree
        self._space = tree.space
        self._rows = rows
        self._nearness = nearness
        self._thresholds = Memo(self._threshold_points)
        self._edges = Memo(self._edges_around, size=1_000)
        self._margins: Memo[Test, tuple[Margin, Fraction, Fraction] | None] = Memo(
            lambda test: margin_at(nearness, self._space.axes[test.subject], test.literals[0].text)
        )
        self._across: Memo[tuple[Node, Test, bool], Across | None] = Memo(self._value_across)

    def find(self, node: Node, tests: Sequence[Test], values: Mapping[Subject, Value]) -> tuple[Crossing, ...]:
        """One for each cut that a value is on or near. The first of the tests that make the cut words it."""
        found: dict[object, Crossing] = {}
        points = {s: self._space.axes[s].point(value) for s, value in values.items() if value is not None}
        for test in tests:
            if test.subject in points and self._may_be_noted(test, points[test.subject]):
                for crossing in self._crossings(node, test, values):
                    axis = self._space.axes[test.subject]
                    cut = (test.subject, axis.value(test.literals[0].text), test.operator in ("<=", ">"))
                    found.setdefault(cut, crossing)
        return tuple(found.values())

    def _may_be_noted(self, test: Test, point: Point) -> bool:
        return point in self._thresholds[test] or (bool(self._nearness) and test.operator in ORDERINGS)

    def _threshold_points(self, test: Test) -> set[Point]:
        axis = self._space.axes[test.subject]
        is_noted = test.operator in ORDERINGS or axis.feature.type == "float32"
        return {axis.point(axis.value(literal.text)) for literal in test.literals if is_noted}

    def _crossings(self, node: Node, test: Test, values: Mapping[Subject, Value]) -> Iterator[Crossing]:
        axis, value, text = self._space.axes[test.subject], values[test.subject], test.literals[0].text
        holds = self._space.holds(test, values)
        if axis.feature.type == "float32" and holds != _holds_unrounded(test, value):
            yield Crossing("float32", test, value, holds)
        elif test.operator in ORDERINGS:
            upward = holds == ("<" in test.operator)
            if axis.point(value) == axis.point(axis.value(text)):
                yield Crossing("boundary", test, value, holds, self._across[node, test, upward])
            elif self._nearness and (near := self._margins[test]):
                margin, lowest, highest = near
                if lowest <= (value if isinstance(value, Fraction) else exact(value)) <= highest:
                    yield Crossing("near", test, value, holds, self._across[node, test, upward], margin.text)

    def _value_across(self, key: tuple[Node, Test, bool]) -> Across | None:
        text, axis = self._step_across(*key), self._space.axes[key[1].subject]
        if text is None:
            return None
        return Across(text, axis.value(text) if axis.feature.type in NUMERIC_TYPES else text)

    def _step_across(self, node: Node, test: Test, upward: bool) -> str | None:
        """The nearest readable value on the upper or lower side of a test that passes no other threshold."""
        axis, threshold = self._space.axes[test.subject], test.literals[0].text
        side = self._space.sets[test._replace(operator=_side(test.operator, upward))] & self._valid(test, axis)
        if axis.has(side, threshold):
            return threshold
        if isinstance(side, Intervals) and side.has_present():
            side &= self._first_stretch(node, test.subject, side, upward)
        return axis.beyond(threshold, upward, side)

    def _valid(self, test: Test, axis: Axis) -> ValueSet:
        values = axis.domain
        if isinstance(test.subject, str) and isinstance(axis, LineAxis) and axis.feature.type != "date":
            for marker in self._rows.readers[test.subject].missing_numbers:
                values -= Intervals(False, (axis.point(marker), axis.neighbour(axis.point(marker), True)))
        return values

    def _first_stretch(self, node: Node, subject: Subject, side: Intervals, upward: bool) -> Intervals:
        """As far as a value can go before it meets another threshold, above or below the node."""
        edges = self._edges[node, subject]
        if upward:
            return Intervals(True, tuple(edges[bisect_right(edges, side.edges[0]) :][:1]))
        below = edges[: bisect_left(edges, side.edges[-1])][-1:]
        return Intervals(not below, tuple(below))

    def _edges_around(self, key: tuple[Node, Subject]) -> list[Point]:
        node, subject = key
        nodes = [*self._tree.path_to(node), *node.walk()]
        conditions = (condition for n in nodes if n.split for condition in n.split.all_conditions())
        sets = (self._space.sets[test] for c in conditions for test in tests_in(c) if test.subject == subject)
        return sorted({edge for values in sets if isinstance(values, Intervals) for edge in values.edges})


def _side(operator: str, upward: bool) -> str:
    """The operator that gives the upper or lower side of the same cut."""
    lower, upper = ("<=", ">") if operator in ("<=", ">") else ("<", ">=")
    return upper if upward else lower


def _holds_unrounded(test: Test, value: float) -> bool:
    thresholds = [float(literal.text) for literal in test.literals]
    if test.operator in ORDERINGS:
        return bool(_COMPARE[test.operator](value, thresholds[0]))
    return (value in thresholds) == (test.operator in ("=", "in"))
