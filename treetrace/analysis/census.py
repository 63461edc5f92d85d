"""Counting the records that fall in each region of a diff."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from treetrace.analysis.diff import MAX_DIFFERENCES, Difference, Outcome, outcome
from treetrace.analysis.joint import Joint
from treetrace.engine.jobs import BatchRouter
from treetrace.engine.router import Router
from treetrace.engine.routes import Route
from treetrace.engine.stream import Share
from treetrace.engine.summary import Summary
from treetrace.logic.regions import Region
from treetrace.model.memo import Memo
from treetrace.model.sets import Intervals, Point, ValueSet
from treetrace.model.tree import Tree
from treetrace.records.cells import CellReader
from treetrace.records.header import Layout
from treetrace.records.options import ReadOptions
from treetrace.records.rows import Batch
from treetrace.records.table import row_reader

_INVALID = object()
_REMEMBERED_CELLS = 10_000


@dataclass
class Census:
    """`regions` counts differing records by the position of their region, or under None if they lie in none."""

    regions: Counter[int | None] = field(default_factory=Counter)
    summaries: tuple[Summary, ...] = ()
    """Of the old tree's routes and the new one's."""

    @classmethod
    def of(cls, shares: Sequence[Share["Census"]]) -> "Census":
        regions: Counter[int | None] = sum((census.regions for census, _ in shares), Counter())
        sides = ([(census.summaries[side], blank_rows) for census, blank_rows in shares] for side in (0, 1))
        return cls(regions, tuple(map(Summary.of, sides)))

    @property
    def records(self) -> int:
        return self.summaries[0].records


class CensusJob:
    """See `stream.Job`. The routers say which records differ, and the regions only where those lie."""

    numbered = False

    def __init__(
        self, old: Tree, new: Tree, differences: Sequence[Difference], layout: Layout, options: ReadOptions
    ) -> None:
        joint = Joint(old, new)
        self._counts: Counter[int | None] = Counter()
        self._routers = [
            BatchRouter(Router(t, row_reader(t, layout, options), partial(_outcome, joint), remarks=False), layout)
            for t in (old, new)
        ]
        self._points = {
            name: _point_reader(joint.reader(name, options, layout.delimiter), layout) for name in joint.names
        }
        changes: dict[tuple[Outcome, Outcome], dict[int, Region]] = {}
        for position, (region, before, after) in enumerate(differences):
            changes.setdefault((outcome(joint, old, before), outcome(joint, new, after)), {})[position] = region
        self._indexes: Memo[tuple[Outcome, Outcome], _RegionIndex] = Memo(
            lambda change: _RegionIndex(changes.get(change, {})), 2 * MAX_DIFFERENCES
        )

    def prepare(self, records: int) -> None:
        for batches in self._routers:
            batches.router.prepare(records)

    def process(self, batch: Batch, first_row: int) -> str:
        rows = list(batch.rows(self._routers[0].last_column))
        for row, old, new in zip(rows, *(batches.route(batch, rows) for batches in self._routers), strict=True):
            if old != new:
                self._counts[self._indexes[old, new].find(row, self._points)] += 1
        return ""

    def result(self) -> Census:
        return Census(self._counts, tuple(batches.summary() for batches in self._routers))


def _outcome(joint: Joint, route: Route) -> Outcome:
    return outcome(joint, route.tree, route.leaf)


def _point_reader(reader: CellReader, layout: Layout) -> Callable[[list[str]], Point]:
    def point(cell: str) -> Point:
        value, fault, _ = reader.read(cell)
        return _INVALID if fault else None if value is None else reader.axis.point(value)

    column, points = layout.columns.get(reader.feature.name), Memo(point, _REMEMBERED_CELLS)
    return lambda row: None if column is None else points[row[column]]


class _FeatureIndex(NamedTuple):
    """Regions are bits."""

    bits_by_set: dict[ValueSet | None, int]
    """None stands for the regions that leave the feature free."""
    edges: list[Point]
    known: dict[object, int]

    @classmethod
    def of(cls, sets: Iterable[ValueSet | None]) -> "_FeatureIndex":
        bits: dict[ValueSet | None, int] = {}
        for position, values in enumerate(sets):
            bits[values] = bits.get(values, 0) | 1 << position
        return cls(bits, sorted({e for values in bits if isinstance(values, Intervals) for e in values.edges}), {})

    def holding(self, point: Point) -> int:
        if point is _INVALID:
            return self.bits_by_set.get(None, 0)
        stretch = bisect_right(self.edges, point) if self.edges and point is not None else point
        if stretch not in self.known:
            if len(self.known) > _REMEMBERED_CELLS:
                self.known.clear()
            self.known[stretch] = sum(bits for s, bits in self.bits_by_set.items() if s is None or point in s)
        return self.known[stretch]


class _RegionIndex:
    """Finds a record's region without trying each in turn."""

    def __init__(self, regions: Mapping[int, Region]) -> None:
        self._positions = list(regions)
        names = {str(name) for region in regions.values() for name in region}
        self._features = {name: _FeatureIndex.of(region.get(name) for region in regions.values()) for name in names}

    def find(self, row: list[str], points: Mapping[str, Callable[[list[str]], Point]]) -> int | None:
        bits = (1 << len(self._positions)) - 1
        for name, index in self._features.items():
            bits &= index.holding(points[name](row))
        return self._positions[bits.bit_length() - 1] if bits else None
