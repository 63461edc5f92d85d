"""Routing a file's batches, and the job that `route` runs on them."""

from collections import Counter
from collections.abc import Callable, Iterable
from operator import itemgetter
from typing import Generic, Protocol, TypeVar

from treetrace.engine.nearness import Nearness
from treetrace.engine.router import Router
from treetrace.engine.routes import Route
from treetrace.engine.summary import Summary
from treetrace.model.tree import Tree
from treetrace.records.cells import RowReader
from treetrace.records.header import Layout
from treetrace.records.options import ReadOptions
from treetrace.records.rows import Batch
from treetrace.records.table import row_reader

T = TypeVar("T")
_COUNTED_LEVELS = 20_000


class BatchRouter(Generic[T]):
    """A router for one file: it also handles malformed records and counts levels that the spec never names."""

    def __init__(self, router: Router[T], layout: Layout) -> None:
        self.router = router
        self._width = len(layout.header)
        self.last_column = max(layout.columns.values(), default=0)
        self._has_forgotten = False
        features = (router.tree.features[name] for name in router.rows.columns)
        self._seen: dict[str, Counter[str]] = {
            feature.name: Counter() for feature in features if feature.type == "category" and feature.levels is None
        }

    def route(self, batch: Batch, rows: Iterable[list[str]] | None = None) -> list[T]:
        """Pass `rows` if the batch has been split already."""
        if batch.malformed is not None:
            return [self.router.malformed(batch.malformed, self._width)]
        rows = batch.rows(self.last_column) if rows is None else rows
        if self._seen:
            rows = list(rows)
            self._count_levels(rows)
        return self.router.route(rows, len(batch.lines), batch.float_safe)

    def summary(self) -> Summary:
        summary = self.router.summary()
        summary.unnamed, summary.unnamed_are_partial = Counter(), self._has_forgotten
        for name, cells in self._seen.items():
            reader = self.router.rows.readers[name]
            for cell, records in cells.most_common(len(reader.levels) + 200):
                level = reader.read(cell).value
                if level is not None and level not in reader.levels:
                    summary.unnamed[name, level] += records
        return summary

    def _count_levels(self, rows: list[list[str]]) -> None:
        for name, cells in self._seen.items():
            cells.update(map(itemgetter(self.router.rows.columns[name]), rows))
            if len(cells) > _COUNTED_LEVELS:  # only the commonest are reported, and memory must stay flat
                self._has_forgotten = True
                self._seen[name] = Counter(dict(cells.most_common(_COUNTED_LEVELS // 10)))


class Formatter(Protocol[T]):
    numbered: bool
    """Whether the output has row numbers."""
    reads_cells: bool
    """Whether `format` needs the rows."""

    def header(self) -> str: ...

    def present(self, route: Route) -> T:
        """All that can be prepared from a route alone. Called once for each distinct one."""

    def format(self, batch: Batch, rows: list[list[str]], routed: list[T], numbers: Iterable[int]) -> str: ...


FormatterFactory = Callable[[Tree, Layout, RowReader], Formatter[T]]


class RouteJob(Generic[T]):
    """See `stream.Job`."""

    def __init__(
        self,
        tree: Tree,
        layout: Layout,
        options: ReadOptions,
        nearness: Nearness,
        formatter: FormatterFactory[T],
    ) -> None:
        rows = row_reader(tree, layout, options)
        self.formatter = formatter(tree, layout, rows)
        self.numbered = self.formatter.numbered
        self.batches = BatchRouter(Router(tree, rows, self.formatter.present, nearness), layout)

    def prepare(self, records: int) -> None:
        self.batches.router.prepare(records)

    def process(self, batch: Batch, first_row: int) -> str:
        rows = list(batch.rows(self.batches.last_column)) if self.formatter.reads_cells else None
        numbers = range(first_row, first_row + len(batch.lines))
        return self.formatter.format(batch, rows or [], self.batches.route(batch, rows), numbers)

    def result(self) -> Summary:
        return self.batches.summary()
