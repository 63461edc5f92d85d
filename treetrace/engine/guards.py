"""Guards: source expressions that are true only where a branch is taken with nothing to tell.

A guard is a branch's value set, less `undecided` and every value that would earn a note. Whatever no
guard takes goes to the split's decider, so a guard may be too narrow but never too wide.
"""

import math
from bisect import bisect_right
from collections.abc import Callable, Collection, Sequence
from functools import reduce
from operator import or_

from treetrace.engine.decisions import AlteredRow
from treetrace.engine.nearness import Nearness, margin_at
from treetrace.model.axes import Axis, FormulaAxis, LineAxis
from treetrace.model.conditions import (
    ORDERINGS,
    Condition,
    Formula,
    Junction,
    Subject,
    Test,
    all_of,
    features_in,
    negate,
    sole_subject,
    tests_in,
)
from treetrace.model.numbers import FLOAT32_MAX
from treetrace.model.sets import Intervals, Levels, Point, ValueSet
from treetrace.model.space import Space
from treetrace.model.tree import Split
from treetrace.records.cells import CellReader, RowReader

UNNAMED = object()
"""Stands for any level of an open set that the spec never names."""
_MAX_SPANS = 8
_MAX_TERMS = 100  # the rounding errors of this many stay far below the 1e-12 allowed for them


def plain_value(reader: CellReader, cell: str | float | None) -> object:
    """What guards compare: a valid value with nothing to tell, or else NaN, which fails them all."""
    value, _, respelt = reader.read(cell)
    if value is None or respelt:
        return math.nan
    if isinstance(value, str):
        return value if reader.feature.type == "boolean" or value in reader.levels else UNNAMED
    return float(value) if abs(value) < 2**53 or reader.feature.type != "integer" else math.nan


class GuardWriter:
    """`constant` gives a name to a value that is passed in: no text of the spec enters the source."""

    def __init__(self, space: Space, rows: RowReader, nearness: Nearness, constant: Callable[[object], str]) -> None:
        self.space = space
        self.rows = rows
        self.nearness = nearness
        self.constant = constant

    def features(self, split: Split) -> tuple[str, ...] | None:
        """The features that the guards read, or None for a split that can have no guards."""
        names = features_in(*split.conditions())
        return names if all(name in self.rows.columns for name in names) else None

    def reads_cell_itself(self, name: str) -> bool:
        """A declared level, exactly spelt, needs no conversion."""
        return self.space.features[name].levels is not None

    def guards(self, split: Split, names: Sequence[str], checked: Collection[str]) -> tuple[list[str], list[str]]:
        """Lines to run first, and a guard for each branch. `checked` features are within their limits, or NaN."""
        tests: dict[Subject, list[Test]] = {name: [] for name in names}
        for test in (test for condition in split.conditions() for test in tests_in(condition)):
            tests.setdefault(test.subject, []).append(test)
        quiet = {subject: self._quiet(subject, own) for subject, own in tests.items()}
        decided = [] if split.undecided is None else [negate(split.undecided)]
        conditions = [all_of([child.when, *decided]) if decided else child.when for child in split.children]
        if len(quiet) == 1 and all(map(sole_subject, conditions)):
            return [], [self._expression(condition, quiet, checked) for condition in conditions]
        setup = [line for subject in quiet if isinstance(subject, Formula) for line in self._estimate(subject)]
        all_quiet = (f"({self._member(subject, values, subject in checked)})" for subject, values in quiet.items())
        setup.append(f"quiet = {' and '.join(all_quiet)}")
        return setup, [f"quiet and ({self._expression(condition, quiet, names)})" for condition in conditions]

    def look_up(self, split: Split) -> str | None:
        """For a split on one feature: an expression for the branch whose guard holds, or else -1."""
        name = sole_subject(Junction("and", tuple(split.conditions())))
        if not isinstance(name, str) or name not in self.rows.columns or not all(map(tests_in, split.conditions())):
            return None
        quiet = self._quiet(name, [test for condition in split.conditions() for test in tests_in(condition)])
        quiet = quiet - self.space.sets[split.undecided] if split.undecided else quiet
        sets = [self.space.sets[child.when] & quiet for child in split.children]
        axis, variable = self.space.axes[name], self._variable(name)
        if not isinstance(axis, LineAxis):
            branches: dict[object, int] = {}
            for index, values in enumerate(sets):
                for level in self._levels(name, values):
                    branches.setdefault(level, index)
            return f"{self.constant(branches.get)}({variable}, -1)"
        edges, indexes = _stretches(axis, sets)
        return f"{self.constant(indexes)}[{self.constant(bisect_right)}({self.constant(edges)}, {variable})]"

    def _variable(self, name: str) -> str:
        return f"c[{self.rows.columns[name]}]" if self.reads_cell_itself(name) else f"v{self.rows.columns[name]}"

    def _levels(self, name: str, values: ValueSet) -> Collection[object]:
        assert isinstance(values, Levels)
        return {UNNAMED, *(self.rows.readers[name].levels - values.levels)} if values.excluded else values.levels

    def _estimate(self, formula: Formula) -> list[str]:
        """Lines that bracket a formula's exact value with doubles. Close calls are left to exact arithmetic."""
        name, nan, columns = f"f{self.constant(formula)}", self.constant(math.nan), self.rows.columns
        weights = [float(term.coefficient) for term in formula.terms]
        if len(weights) > _MAX_TERMS or not all(1e-100 < abs(weight) < 1e100 for weight in weights):
            return [f"{name}low = {name}high = {nan}"]
        terms = [f"{weight!r} * v{columns[term.feature]}" for weight, term in zip(weights, formula.terms, strict=True)]
        total, size = " + ".join(terms), " + ".join(f"abs({term})" for term in terms)
        if formula.divisor is not None:
            divisor = f"v{columns[formula.divisor]}"
            total, size = f"({total} / {divisor} if abs({divisor}) > 1e-100 else {nan})", "abs(value)"
        return [
            f"value = {nan} if type(c) is {self.constant(AlteredRow)} else {total}",
            f"error = ({size}) * 1e-12 + 1e-100",
            f"{name}low, {name}high = value - error, value + error",
        ]

    def _quiet(self, name: Subject, tests: list[Test]) -> ValueSet:
        """The valid values that earn no note at this split."""
        axis = self.space.axes[name]
        noted = {
            literal: test for test in tests if test.operator in ORDERINGS or axis.feature.type == "float32"
            for literal in test.literals
        }  # fmt: skip
        zones = [axis.values(Test(name, "=", tuple(noted)))] if noted else []
        if self.nearness and isinstance(axis, LineAxis):
            zones += [zone for literal in noted if (zone := self._near_zone(axis, literal.text))]
        return axis.domain - reduce(or_, zones) if zones else axis.domain

    def _near_zone(self, axis: LineAxis, threshold: str) -> Intervals | None:
        near = margin_at(self.nearness, axis, threshold)
        if near is None:
            return None
        if max(map(abs, near[1:])) > FLOAT32_MAX / 2:
            return Intervals(True)
        if isinstance(axis, FormulaAxis):
            return Intervals(False, (axis.point(near[1]), axis.neighbour(axis.point(near[2]), True)))
        if axis.feature.type in ("integer", "date"):
            return Intervals(False, (math.floor(near[1]), math.ceil(near[2]) + 1))
        low, high = (axis.point(float(end)) for end in near[1:])
        return Intervals(False, (axis.neighbour(low, False), axis.neighbour(axis.neighbour(high, True), True)))

    def _expression(self, condition: Condition, quiet: dict[Subject, ValueSet], checked: Collection[str]) -> str:
        name = sole_subject(condition)
        if name is not None:
            return self._member(name, self.space.sets[condition] & quiet[name], name in checked)
        assert isinstance(condition, Junction)
        parts = [f"({self._expression(part, quiet, checked)})" for part in condition.parts]
        return f" {condition.operator} ".join(parts) or str(condition.operator == "and")

    def _member(self, name: Subject, values: ValueSet, checked: bool) -> str:
        if isinstance(values, Intervals) and len(values.edges) > 2 * _MAX_SPANS:
            return "False"
        if isinstance(name, Formula):
            assert isinstance(values, Intervals)
            return " or ".join(_within(f"f{self.constant(name)}", *span) for span in values.spans()) or "False"
        variable, axis = self._variable(name), self.space.axes[name]
        if isinstance(values, Levels):
            levels = self._levels(name, values)
            if 0 < len(levels) <= 2:  # comparing a fresh cell is quicker than hashing it
                return " or ".join(f"{variable} == {self.constant(level)}" for level in levels)
            return f"{variable} in {self.constant(frozenset(levels))}"
        assert isinstance(values, Intervals)
        return " or ".join(_in_span(variable, axis, *span, checked) for span in values.spans()) or "False"


def _stretches(axis: LineAxis, sets: list[ValueSet]) -> tuple[tuple[float, ...], tuple[int, ...]]:
    """Edges to bisect, and the index of the set before, between and after them. NaN falls after the last."""
    spans = [
        (-math.inf if low is None else float(low), math.inf if past is None else float(axis.neighbour(past, False)), i)
        for i, values in enumerate(sets)
        if isinstance(values, Intervals)
        for low, past in values.spans()
    ]
    edges: list[float] = []
    indexes = [-1]
    for low, last, index in sorted(spans):
        if edges and low < edges[-1]:  # branches may overlap where no record can arrive
            return (), (-1,)
        edges += [low, math.nextafter(last, math.inf)]
        indexes += [index, -1]
    return tuple(edges), tuple(indexes)


def _within(formula: str, low: Point | None, past: Point | None) -> str:
    ends = ((f"{formula}low >", low), (f"{formula}high <", past))
    tests = [f"{test} {float(point[0])!r}" for test, point in ends if point is not None]
    return " and ".join(tests) or f"{formula}low < {formula}high"


def _in_span(variable: str, axis: Axis, low: Point | None, past: Point | None, checked: bool) -> str:
    """Both ends are included, so the test also holds for a double before it is rounded to float32."""
    assert isinstance(axis, LineAxis) and isinstance(axis.domain, Intervals)
    ((lowest, past_highest),) = axis.domain.spans()
    thresholds: list[str] = []
    limits: list[str] = []
    if low is not None:
        (limits if low == lowest else thresholds).append(f"{variable} >= {float(low)!r}")
    if past is not None:
        last = float(axis.neighbour(past, False))
        (limits if past == past_highest else thresholds).append(f"{variable} <= {last!r}")
    return " and ".join(thresholds if checked else thresholds + limits) or f"{variable} == {variable}"
