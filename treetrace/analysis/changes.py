"""The change that takes a record to one of some leaves: fewest features, then nearest.

Going down the tree only narrows a region, so the cost of entering it only grows. A best-first search
therefore meets the cheapest change first, and leaves most of the tree unvisited.
"""

from bisect import bisect_right
from collections.abc import Collection, Iterator
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple, TypeAlias

from treetrace.analysis.pieces import Piece, Pieces, meet
from treetrace.analysis.writing import CellWriter
from treetrace.logic.regions import Region
from treetrace.model.axes import LevelAxis, LineAxis, Value
from treetrace.model.conditions import Formula, Subject, subject_features, tests_in
from treetrace.model.errors import LimitError
from treetrace.model.memo import Memo
from treetrace.model.sets import Intervals, Point, ValueSet
from treetrace.model.space import compute
from treetrace.model.tree import Node, Tree
from treetrace.records.cells import Row, RowReader

MAX_ROUTES = 200_000
INVALID = object()
"""Stands for a value that lies in no set."""

_FILLING_IN = 1.0
_OTHER_LEVEL = 1.0
_DAYS_A_YEAR = 365


class Proposal(NamedTuple):
    """New cells by feature. None makes a value missing."""

    leaf: Node
    cells: dict[str, str | None]


class RecordValues(dict[Subject, Value]):
    """A record's values, each read when it is first needed: None if it is missing, and INVALID if it is bad."""

    def __init__(self, rows: RowReader, row: Row) -> None:
        self._rows = rows
        self._row = row

    def __missing__(self, subject: Subject) -> Value:
        self[subject] = self._compute(subject) if isinstance(subject, Formula) else self._read(subject)
        return self[subject]

    def _read(self, name: str) -> Value:
        value, fault, _ = self._rows.read(self._row, name)
        return INVALID if fault else value

    def _compute(self, formula: Formula) -> Value:
        if any(self[name] is INVALID for name in subject_features(formula)):
            return INVALID
        try:
            return compute(formula, self)
        except ZeroDivisionError:
            return INVALID


_Distances: TypeAlias = dict[Subject, float | None]
"""How far each feature that must change has to move. None where it must become missing."""
_Cost: TypeAlias = tuple[int, int, float]


def _cost(distances: _Distances) -> _Cost:
    """Removing a value is poor advice, so it is proposed only where it saves a feature."""
    moves = [distance for distance in distances.values() if distance is not None]
    return len(distances), len(distances) - len(moves), sum(moves)


class ChangeFinder:
    def __init__(self, tree: Tree, writer: CellWriter, goals: Collection[Node]) -> None:
        self._tree = tree
        self._axes = tree.space.axes
        self._writer = writer
        self._pieces = Pieces(tree, writer.valid)
        self._goals = {leaf.id: leaf for leaf in goals}
        self._leading: set[Node] = set()
        for node in goals:
            while node not in self._leading:
                self._leading.add(node)
                node = tree.parents.get(node, node)
        self._ways: Memo[Node, list[Piece]] = Memo(lambda node: list(filter(self._leads_on, self._pieces.of[node])))
        self._spreads: Memo[str, float] = Memo(self._spread)
        self._entries: Memo[tuple[Node, str, ValueSet, bool], str] = Memo(lambda key: self._entry(*key), 50_000)
        self._in_formulas = {
            n for t in tree.tests if isinstance(t.subject, Formula) for n in subject_features(t.subject)
        }

    def proposals(self, values: RecordValues, kept: Collection[str]) -> Iterator[Proposal]:
        """Cheapest first. Raises LimitError where surrogates leave too many routes to try."""
        turns = count(step=-1)  # among equals, the newest goes on
        heap: list[tuple[_Cost, int, Node | Proposal, Region, _Distances]] = [((0, 0, 0), 1, self._tree.root, {}, {})]
        for _ in range(MAX_ROUTES):
            if not heap:
                return
            _, _, node, region, distances = heappop(heap)
            if isinstance(node, Proposal):
                yield node
            elif node.split is None:
                # A readable value may lie further than the region's edge, so it waits its turn again.
                proposal, exact = self._propose(self._goals[node.id], region, distances, values)
                heappush(heap, (_cost(exact), next(turns), proposal, region, exact))
            else:
                for piece in reversed(self._ways[node]):
                    part = meet(region, piece.region)
                    if part and (further := self._entering(part, piece, distances, values, kept)) is not None:
                        heappush(heap, (_cost(further), next(turns), piece.to, part, further))
        raise LimitError(f"No change was found within the limit of {MAX_ROUTES:,} steps.")

    def _leads_on(self, piece: Piece) -> bool:
        return piece.to in self._leading if piece.to.split else piece.to.id in self._goals

    def _entering(
        self, region: Region, piece: Piece, distances: _Distances, values: RecordValues, kept: Collection[str]
    ) -> _Distances | None:
        """The distances once the piece has narrowed the region. None if it needs a change that is not allowed."""
        for subject in piece.region:
            value, allowed = values[subject], region[subject]
            if value is not INVALID and (value if value is None else self._axes[subject].point(value)) in allowed:
                continue
            if isinstance(subject, Formula) or subject in kept:
                return None
            if not allowed.has_present() and subject in self._in_formulas:
                return None
            distances = distances | {subject: self._least_distance(subject, value, allowed)}
        return distances

    def _least_distance(self, name: str, value: Value, allowed: ValueSet) -> float | None:
        if not allowed.has_present():
            return None
        if value is None or value is INVALID:
            return _FILLING_IN
        if not isinstance(allowed, Intervals):
            return self._nearest_level(name, value, allowed)[0]
        point = self._axes[name].point(value)
        after = bisect_right(allowed.edges, point)
        return float(min(abs(e - point) for e in allowed.edges[max(0, after - 1) : after + 1]) / self._spreads[name])

    def _propose(
        self, leaf: Node, region: Region, distances: _Distances, values: RecordValues
    ) -> tuple[Proposal, _Distances]:
        moves = {name: self._move(leaf, name, values[name], region[name]) for name in map(str, distances)}
        return Proposal(leaf, {name: cell for name, (_, cell) in moves.items()}), {n: d for n, (d, _) in moves.items()}

    def _move(self, leaf: Node, name: str, value: Value, allowed: ValueSet) -> tuple[float | None, str | None]:
        if not allowed.has_present():
            return None, None
        if value is None or value is INVALID:
            return _FILLING_IN, self._writer.samples[name, allowed]
        if not isinstance(allowed, Intervals):
            return self._nearest_level(name, value, allowed)
        axis = self._axes[name]
        cells = [self._entries[leaf, name, span, up] for span, up in _nearest_spans(allowed, axis.point(value))]
        return min((abs(axis.value(cell) - value) / self._spreads[name], cell) for cell in cells)

    def _nearest_level(self, name: str, level: str, allowed: ValueSet) -> tuple[float, str]:
        axis = self._axes[name]
        assert isinstance(axis, LevelAxis)
        if not (axis.feature.ordered and (levels := axis.levels)):
            return _OTHER_LEVEL, self._writer.samples[name, allowed]
        others = (other for upward in (False, True) if (other := axis.beyond(level, upward, allowed)) is not None)
        return min((abs(levels.index(other) - levels.index(level)) / (len(levels) - 1), other) for other in others)

    def _entry(self, leaf: Node, name: str, span: ValueSet, upward: bool) -> str:
        """The first readable value of a span, in the digits of the threshold that begins it."""
        axis = self._axes[name]
        assert isinstance(axis, LineAxis) and isinstance(span, Intervals)
        edge = span.edges[0 if upward else -1]
        splits = (node.split for node in self._tree.path_to(leaf) if node.split)
        tests = (t for split in splits for c in split.all_conditions() for t in tests_in(c) if t.subject == name)
        texts = (item.text for t in tests if edge in _edges(self._tree.space.sets[t]) for item in t.literals)
        threshold = next((text for text in texts if edge in axis.edges(text)), None)
        if threshold is None:  # the span begins beside a value that means missing
            threshold = axis.text(axis.neighbour(edge, False) if upward else edge)
        return self._writer.beside(name, span, threshold, upward)

    def _spread(self, name: str) -> float:
        """From the lowest threshold to the highest. A lone threshold gives its own size, or a year."""
        axis = self._axes[name]
        thresholds = [axis.value(item.text) for t in self._tree.tests if t.subject == name for item in t.literals]
        lone = _DAYS_A_YEAR if axis.feature.type == "date" else abs(thresholds[0]) if thresholds else 1
        return float(max(thresholds, default=0) - min(thresholds, default=0) or lone or 1)


def _edges(values: ValueSet) -> tuple[Point, ...]:
    return values.edges if isinstance(values, Intervals) else ()


def _nearest_spans(values: Intervals, point: Point) -> Iterator[tuple[Intervals, bool]]:
    """The spans next below and next above a point outside the set, and whether each is reached going up."""
    after = bisect_right(values.edges, point)
    if after > 0:
        yield Intervals(after < 2, values.edges[max(0, after - 2) : after]), False
    if after < len(values.edges):
        yield Intervals(False, values.edges[after : after + 2]), True
