"""Guards: source expressions that are true only where a branch is taken with nothing to tell.

A guard is a branch's value set, less `undecided` and every value that would earn a note. Whatever no
guard takes goes to the split's decider, so a guard may be too narrow but never too wide.
"""

import math
from collections.abc import Callable, Collection
from functools import reduce
from operator import or_

from treetrace.engine.nearness import Nearness, margin_at
from treetrace.model.axes import Axis, LineAxis
from treetrace.model.conditions import (
    ORDERINGS,
    Condition,
    Junction,
    Test,
    all_of,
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

    def features(self, split: Split) -> list[str] | None:
        """The features that the guards read, or None for a split that can have no guards."""
        subjects = dict.fromkeys(test.subject for condition in split.conditions() for test in tests_in(condition))
        names = [subject for subject in subjects if isinstance(subject, str) and subject in self.rows.columns]
        return names if len(names) == len(subjects) else None

    def reads_cell_itself(self, name: str) -> bool:
        """A declared level, exactly spelt, needs no conversion."""
        return self.space.features[name].levels is not None

    def guards(self, split: Split, names: list[str], checked: Collection[str]) -> list[str]:
        """One for each branch. The `checked` features are known to be within their limits, or NaN."""
        tests = [test for condition in split.conditions() for test in tests_in(condition)]
        quiet = {name: self._quiet(name, [test for test in tests if test.subject == name]) for name in names}
        decided = [] if split.undecided is None else [negate(split.undecided)]
        conditions = [all_of([child.when, *decided]) if decided else child.when for child in split.children]
        if len(names) == 1 and all(map(sole_subject, conditions)):
            return [self._expression(condition, quiet, checked) for condition in conditions]
        all_quiet = [f"({self._member(name, quiet[name], name in checked)})" for name in names]
        return [" and ".join([*all_quiet, f"({self._expression(c, quiet, names)})"]) for c in conditions]

    def _quiet(self, name: str, tests: list[Test]) -> ValueSet:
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
        if axis.feature.type in ("integer", "date"):
            return Intervals(False, (math.floor(near[1]), math.ceil(near[2]) + 1))
        low, high = (axis.point(float(end)) for end in near[1:])
        return Intervals(False, (axis.neighbour(low, False), axis.neighbour(axis.neighbour(high, True), True)))

    def _expression(self, condition: Condition, quiet: dict[str, ValueSet], checked: Collection[str]) -> str:
        name = sole_subject(condition)
        if isinstance(name, str):
            return self._member(name, self.space.sets[condition] & quiet[name], name in checked)
        assert isinstance(condition, Junction)
        parts = [f"({self._expression(part, quiet, checked)})" for part in condition.parts]
        return f" {condition.operator} ".join(parts) or str(condition.operator == "and")

    def _member(self, name: str, values: ValueSet, checked: bool) -> str:
        column, axis = self.rows.columns[name], self.space.axes[name]
        if isinstance(values, Levels):
            named = self.rows.readers[name].levels
            levels = {UNNAMED, *(named - values.levels)} if values.excluded else values.levels
            variable = f"c[{column}]" if self.reads_cell_itself(name) else f"v{column}"
            if 0 < len(levels) <= 2:  # comparing a fresh cell is quicker than hashing it
                return " or ".join(f"{variable} == {self.constant(level)}" for level in levels)
            return f"{variable} in {self.constant(frozenset(levels))}"
        assert isinstance(values, Intervals)
        if len(values.edges) > 2 * _MAX_SPANS:
            return "False"
        return " or ".join(_in_span(f"v{column}", axis, *span, checked) for span in values.spans()) or "False"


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
