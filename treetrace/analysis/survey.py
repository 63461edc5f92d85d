"""One pass over the records, in constant memory, for all that a picture or a report shows of them."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from typing import NamedTuple

from treetrace.analysis.evaluate import Evaluator, Tally
from treetrace.analysis.evaluation import Evaluation
from treetrace.analysis.samples import (
    EvenSample,
    Keeper,
    Kept,
    Offer,
    TracedRecord,
    TraceSample,
    best_offers,
    evenly,
)
from treetrace.analysis.traffic import Traffic
from treetrace.engine import stream
from treetrace.engine.jobs import BatchRouter
from treetrace.engine.router import Router
from treetrace.engine.routes import Route
from treetrace.engine.summary import Summary
from treetrace.model.tree import Tree
from treetrace.records.header import Layout
from treetrace.records.options import ReadOptions
from treetrace.records.rows import Batch
from treetrace.records.table import Table, row_reader

_HELD_ROUTES = 20_000


class Wishes(NamedTuple):
    """What to gather besides the counts: scores against `truth`, samples of so many records, and one `row`."""

    truth: str | None = None
    traces: int = 0
    points: int = 0
    row: int | None = None


@dataclass(frozen=True)
class Survey:
    layout: Layout
    options: ReadOptions
    evaluation: Evaluation
    traffic: Traffic
    traces: list[TracedRecord]
    points: list[Kept]
    chosen: TracedRecord | None


def survey(tree: Tree, table: Table, wishes: Wishes, jobs: int | None = None) -> Survey:
    shares = stream.run(table, partial(_SurveyJob, tree, table.layout, table.options, wishes), jobs=jobs)
    parts, keeper = [share.result for share in shares], Keeper(tree, table.layout, table.options)
    summary = Summary.of((share.result.summary, share.blank_rows) for share in shares)
    return Survey(
        table.layout,
        table.options,
        Evaluation(tree, summary, Tally.of(part.tally for part in parts), wishes.truth),
        Traffic.total(tree, [part.traffic for part in parts]),
        keeper.trace(best_offers([offer for part in parts for offer in part.offers], wishes.traces)),
        evenly((record for part in parts for record in part.points), wishes.points),
        next(iter(keeper.trace(part.chosen for part in parts if part.chosen)), None),
    )


class _Part(NamedTuple):
    summary: Summary
    tally: Tally
    traffic: Traffic
    offers: list[Offer]
    points: list[Kept]
    chosen: Kept | None


class _Fate:
    __slots__ = ("leaf", "route", "stratum")

    def __init__(self, sample: TraceSample, route: Route) -> None:
        self.route, self.leaf, self.stratum = route, route.leaf, sample.stratum(route)


class _SurveyJob:
    """See `stream.Job`."""

    def __init__(self, tree: Tree, layout: Layout, options: ReadOptions, wishes: Wishes) -> None:
        self.numbered = bool(wishes.traces or wishes.points or wishes.row)
        self._wishes = wishes
        self._traces, self._points = TraceSample(wishes.traces), EvenSample(wishes.points)
        self._keeper = Keeper(tree, layout, options)
        rows, present = row_reader(tree, layout, options), partial(_Fate, self._traces)
        self._batches = BatchRouter(Router(tree, rows, present, remarks=bool(wishes.traces)), layout)
        self._evaluator = Evaluator(tree, layout, options, wishes.truth)
        self._truth = None if wishes.truth is None else layout.columns.get(wishes.truth)
        self._fates: Counter[_Fate] = Counter()
        self._traffic = Traffic()
        self._chosen: Kept | None = None

    def prepare(self, records: int) -> None:
        self._batches.router.prepare(records)

    def process(self, batch: Batch, first_row: int) -> str:
        rows = list(batch.rows(self._batches.last_column))
        fates = self._batches.route(batch, rows)
        self._evaluator.add(batch, rows, list(map(attrgetter("leaf"), fates)))
        self._fates.update(fates)
        if len(self._fates) > _HELD_ROUTES:
            self._settle()
        self._sample(rows, fates, range(first_row, first_row + len(rows)), batch.malformed is not None)
        return ""

    def result(self) -> _Part:
        self._settle()
        samples = self._traces.offers, self._points.records, self._chosen
        return _Part(self._batches.summary(), self._evaluator.tally(), self._traffic, *samples)

    def _sample(self, rows: list[list[str]], fates: list[_Fate], numbers: range, is_malformed: bool) -> None:
        def keep(number: int, truth: int | None = None) -> Kept:
            cells = rows[number - numbers.start]
            return self._keeper.keep(number, cells, is_malformed, "" if truth is None else cells[truth])

        if self._wishes.traces:
            for number, fate in zip(numbers, fates, strict=True):
                if fate.stratum.room:
                    self._traces.offer(fate.stratum, keep(number))
        if self._wishes.points:
            self._points.add(keep(number, self._truth) for number in self._points.wanted(numbers))
        if self._wishes.row is not None and self._wishes.row in numbers:
            self._chosen = keep(self._wishes.row)

    def _settle(self) -> None:
        for fate, records in self._fates.items():
            self._traffic.count(fate.route, records)
        self._fates.clear()
