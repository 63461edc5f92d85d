"""One space of records for two trees that may declare a feature differently.

A value that only one tree accepts belongs to the space, and the other is undetermined where it needs it.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from treetrace.analysis.writing import blank_cell, is_missing, marker_values, present_cell, valid_values
from treetrace.logic.describe import describe
from treetrace.logic.regions import Region
from treetrace.model.axes import LineAxis
from treetrace.model.conditions import Condition, Literal, Test
from treetrace.model.errors import TreetraceError
from treetrace.model.features import NUMERIC_TYPES, Feature
from treetrace.model.memo import Memo
from treetrace.model.numbers import FLOAT32_MAX, is_number, next32, round32
from treetrace.model.sets import Intervals, Levels, Point, ValueSet
from treetrace.model.space import Space
from treetrace.model.tree import Tree
from treetrace.records.cells import CellReader, RowReader
from treetrace.records.options import ReadOptions

_PAST_FLOAT32 = 2.0**128
_Translation = Callable[[ValueSet], ValueSet]


class Side:
    """One tree, and its sets in the terms of the joint space."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        readers = RowReader(tree, {}, ReadOptions()).readers
        self.readers = {name: readers[name] for name in tree.used_features}
        self.valid = {name: valid_values(reader) for name, reader in self.readers.items()}
        self.translations: dict[str, _Translation] = {}
        """For the features that the trees declare differently."""

    def translated(self, name: str, values: ValueSet) -> ValueSet:
        return self.translations[name](values) if name in self.translations else values


class Joint:
    def __init__(self, old: Tree, new: Tree) -> None:
        self.sides = (Side(_typed_like(old, new)), Side(_typed_like(new, old)))
        self.names = tuple(dict.fromkeys([*old.used_features, *new.used_features]))
        self.levels: dict[str, frozenset[str]] = {}
        self.valid: dict[str, ValueSet] = {}
        """The values that at least one tree accepts."""
        self._blanks: dict[str, str] = {}
        if faults := [fault for name in self.names if (fault := _conflict(name, *self.sides))]:
            raise TreetraceError("\n".join(faults))
        self.space = Space({name: self._reconcile(name) for name in self.names})
        self._readers: Memo[str, CellReader] = Memo(lambda name: self.reader(name, ReadOptions(), ","))
        self.conditions: Memo[tuple[str, ValueSet], Condition] = Memo(lambda key: self._condition(*key))
        self.cells: Memo[tuple[str, ValueSet], str] = Memo(lambda key: self._cell(*key))
        self._tests_at: dict[tuple[object, Point], Test] = {}
        for side in self.sides:
            for test in side.tree.tests:
                values = side.tree.space.sets[test]
                name = str(test.subject)
                if isinstance(values, Intervals) and side.tree.features[name].type == self.space.features[name].type:
                    self._tests_at.update({(name, edge): test for edge in values.edges})
        self._typical = {name: self.cells[name, self.valid[name]] for name in self.names}

    def example(self, region: Region) -> dict[str, str]:
        """A record in the region, with a cell for every feature of either tree."""
        return self._typical | {str(name): self.cells[str(name), values] for name, values in region.items()}

    def reader(self, name: str, options: ReadOptions, delimiter: str) -> CellReader:
        return CellReader(self.space.axes[name], self.levels[name], options, delimiter)

    def _reconcile(self, name: str) -> Feature:
        sides = [side for side in self.sides if name in side.readers]
        readers = [side.readers[name] for side in sides]
        first, last = readers[0].feature, readers[-1].feature
        markers = [text.strip() for text in (*first.missing, *last.missing)]
        shared = tuple(text for text in markers if all(is_missing(reader, text) for reader in readers))
        feature = Feature(name, first.type if first.type == last.type else "number", missing=shared)
        levels = readers[0].levels | readers[-1].levels
        if feature.type == "category":
            levels |= {text for text in markers if text not in shared}
            closed = first.levels and last.levels and (*first.levels, *last.levels, *sorted(levels))
            feature = replace(feature, levels=tuple(dict.fromkeys(closed)) if closed else None)
        for side, own, other in zip(sides, readers, readers[::-1], strict=True):
            if translation := _translation(own, other, levels):
                side.translations[name] = Memo(translation).__getitem__
        valid = [side.translated(name, side.valid[name]) for side in sides]
        self.valid[name], self.levels[name], self._blanks[name] = valid[0] | valid[-1], levels, blank_cell(readers)
        return feature

    def _cell(self, name: str, values: ValueSet) -> str:
        text = present_cell(self._readers[name], values)
        return self._blanks[name] if text is None else text

    def _condition(self, name: str, values: ValueSet) -> Condition:
        axis, valid = self.space.axes[name], self.valid[name]
        if values.with_missing(True) == valid:
            return describe(self.space, name, axis.everything.with_missing(values.missing))
        if not (isinstance(values, Intervals) and isinstance(axis, LineAxis)):
            return describe(self.space, name, values)
        tests = [self._tests_at[name, edge] for edge in values.edges if (name, edge) in self._tests_at]
        points = [low for low, high in values.spans() if low is not None and high == axis.neighbour(low, True)]
        tests += [Test(name, "=", (Literal(axis.point_text(point)),)) for point in points]
        is_only_points = 2 * len(points) == len(values.edges) and not values.unbounded_below
        return describe(self.space, name, values if is_only_points else _bridged(values, valid), tests)


def _typed_like(tree: Tree, other: Tree) -> Tree:
    """A feature that is tested only for being missing is a category for want of literals, and suits any type."""
    compared = {test.subject for test in tree.tests if test.literals}
    retyped = {
        name: replace(feature, type=other.features[name].type)
        for name, feature in tree.features.items()
        if feature.type == "category" and feature.levels is None and name not in compared and name in other.features
    }
    return replace(tree, features={**tree.features, **retyped}) if retyped else tree


def _conflict(name: str, old: Side, new: Side) -> str | None:
    if name not in old.readers or name not in new.readers:
        return None
    before, after = old.readers[name], new.readers[name]
    types = (before.feature.type, after.feature.type)
    if types[0] != types[1] and set(types) != {"number", "float32"}:
        are_numeric = all(kind in NUMERIC_TYPES for kind in types)
        option = ", or leave fractions out of the comparison with --whole-numbers" * are_numeric
        return (
            f'The feature "{name}" has the type {types[0]} in the old tree and {types[1]} in the new, so they '
            f'accept different cells. Give it one "type" in both{option}.'
        )
    for text in (*before.feature.missing, *after.feature.missing) if types[0] != "category" else ():
        is_a_value = isinstance(before.axis, LineAxis) and _is_literal(before.axis, text.strip())
        if not is_a_value and is_missing(before, text) != is_missing(after, text):
            return f'The feature "{name}" reads "{text}" as missing in one tree only. List it under "missing" in both.'
    return None


def _is_literal(axis: LineAxis, text: str) -> bool:
    return axis.has(axis.everything, text) if axis.feature.type == "date" else is_number(text)


def _translation(own: CellReader, other: CellReader, levels: frozenset[str]) -> _Translation | None:
    if own.feature.type == "category":
        return partial(_joint_levels, own, levels) if levels != own.levels else None
    widens = own.feature.type == "float32" != other.feature.type
    markers = marker_values(own)
    if markers is not None and widens:
        markers = _as_doubles(markers)
    if markers is not None and (others := marker_values(other)) is not None:
        markers -= _as_doubles(others) if other.feature.type == "float32" != own.feature.type else others

    def translate(values: ValueSet) -> ValueSet:
        values = _as_doubles(values) if widens else values
        return values | markers if markers and values.missing else values

    return translate if widens or markers else None


def _joint_levels(reader: CellReader, levels: frozenset[str], values: ValueSet) -> ValueSet:
    """A level that only the other tree names may be a misspelling, invalid or missing to this one."""
    assert isinstance(values, Levels)
    readings = ((level, reader.read(level)) for level in levels)
    members = frozenset(level for level, reading in readings if not reading.fault and reading.value in values)
    return Levels(values.excluded, levels - members if values.excluded else members, values.missing)


def _as_doubles(values: ValueSet) -> ValueSet:
    """The doubles that single precision rounds into the set."""
    assert isinstance(values, Intervals)
    return Intervals(values.unbounded_below, tuple(map(_first_double, values.edges)), values.missing)


def _first_double(edge: float) -> float:
    below = FLOAT32_MAX if edge == math.inf else next32(edge, False)
    middle = (max(below, -_PAST_FLOAT32) + min(edge, _PAST_FLOAT32)) / 2
    return middle if round32(middle) == edge else math.nextafter(middle, math.inf)


def _bridged(values: Intervals, valid: ValueSet) -> ValueSet:
    """Run on over what no tree accepts, so that a rule need not repeat limits and missing markers."""
    gaps, ends = ~valid, {None, *values.edges}
    assert isinstance(gaps, Intervals)
    for low, high in gaps.spans():
        if low in ends and high in ends:
            values |= Intervals(low is None, tuple(edge for edge in (low, high) if edge is not None))
    return values
