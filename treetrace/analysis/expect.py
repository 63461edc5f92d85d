"""Reconciling predictions with a column of scores from elsewhere."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

from treetrace.analysis.writing import is_missing
from treetrace.engine.jobs import Formatter, FormatterFactory, RouteJob
from treetrace.engine.nearness import Nearness
from treetrace.engine.routes import Route
from treetrace.engine.stream import Share
from treetrace.engine.summary import Summary
from treetrace.model.axes import axis_for
from treetrace.model.conditions import features_in
from treetrace.model.features import Feature
from treetrace.model.memo import Memo
from treetrace.model.numbers import WIDE
from treetrace.model.tree import Tree
from treetrace.records.cells import Cell, CellReader, RowReader
from treetrace.records.header import Layout
from treetrace.records.options import ReadOptions
from treetrace.records.rows import Batch

T = TypeVar("T")
Annotate = Callable[[str, str, str], str]
"""Adds the column's name and the expected cell to one record's output."""

_MANTISSA = re.compile(r"(.*?)(?:[eE]([-+]?[0-9]{1,3})\D*)?", re.DOTALL)
_DOUBLE_NOISE = 5e-15  # a double shown to 17 digits has 15 that mean anything
_REMEMBERED = 50_000


class Expectation:
    """Reads the cells of the expected column."""

    def __init__(self, tree: Tree, options: ReadOptions, delimiter: str = ",") -> None:
        self._is_number = tree.target.type == "number"
        predicted = (tree.target.text(leaf.result) or "" for leaf in tree.leaves)
        classes = () if self._is_number else tuple(dict.fromkeys([*predicted, *(tree.target.classes or ())]))
        feature = Feature("", "number") if self._is_number else Feature("", "category", levels=classes)
        self._reader = CellReader(axis_for(feature), classes, options, delimiter)

    def agrees(self, prediction: str | None, cell: str) -> bool:
        """An undetermined record agrees with a missing cell, and with nothing else."""
        if prediction is not None and cell in (prediction, f"'{prediction}"):  # as our own CSV guards a formula
            return True
        value, fault, _ = self._reader.read(cell)
        if prediction is None or value is None:
            return prediction is None and value is None and fault is None
        if not self._is_number:
            return bool(value == prediction)
        if math.isclose(value, float(prediction), rel_tol=_DOUBLE_NOISE):
            return True
        return 2 * abs(WIDE.subtract(Decimal(prediction), Decimal(repr(value)))) <= _last_place(cell, value)

    def fault(self, cell: str) -> str | None:
        """Why no prediction could agree with a cell."""
        fault = self._reader.read(cell).fault
        if fault is None:
            return None
        return f"{fault.reason}. {fault.cure}" if self._is_number else "is not a class of the tree."


def _last_place(cell: str, value: float) -> Decimal:
    """One unit of the last digit shown, whatever the marks and signs around the digits."""
    mantissa, exponent = _MANTISSA.fullmatch(cell.strip()).groups()  # type: ignore[union-attr]
    if value:
        shown = "".join(filter(str.isdecimal, mantissa))
        return Decimal(1).scaleb(Decimal(repr(value)).adjusted() - Decimal(shown).adjusted())
    decimals = re.search(r"[.,](\d*)", mantissa)
    return Decimal(1).scaleb(int(exponent or 0) - (len(decimals[1]) if decimals else 0))


class _Routed(Generic[T]):
    """Most routes never disagree, so their output is prepared only when one does."""

    __slots__ = ("causes", "features", "output", "prediction", "route")

    def __init__(self, route: Route) -> None:
        self.route = route
        self.prediction = route.prediction_text
        self.output: T | None = None
        self.causes: list[str] = []
        self.features: tuple[str, ...] = ()


class Disagreements(Generic[T]):
    """A formatter that passes on to another only the records that disagree, and counts them by likely cause."""

    reads_cells = True

    def __init__(
        self,
        inner: Formatter[T],
        column: str,
        annotate: Annotate | None,
        expectation: Expectation,
        layout: Layout,
        rows: RowReader,
    ) -> None:
        self.numbered = inner.numbered
        self.counts: Counter[str] = Counter()
        self.faults: dict[str, str] = {}
        """An example cell for each way in which the column could not be read."""
        self._inner, self._annotate, self._rows = inner, annotate, rows
        self._faults = Memo(expectation.fault, _REMEMBERED)
        self._missing: Memo[str, Memo[Cell, bool]] = Memo(
            lambda name: Memo(partial(is_missing, rows.readers[name]), _REMEMBERED // 10)
        )
        self._column = layout.columns[column]
        self._title = layout.header[self._column].strip()
        self._agrees: Memo[tuple[str | None, str], bool] = Memo(lambda pair: expectation.agrees(*pair), _REMEMBERED)

    def header(self) -> str:
        return self._inner.header()

    def present(self, route: Route) -> _Routed[T]:
        return _Routed(route)

    def format(self, batch: Batch, rows: list[list[str]], routed: list[_Routed[T]], numbers: Iterable[int]) -> str:
        column, agrees = self._column, self._agrees
        return "".join(
            self._report(batch, index, row, known, number)
            for index, (row, known, number) in enumerate(zip(rows, routed, numbers, strict=True))
            if batch.malformed is not None or not agrees[known.prediction, row[column]]
        )

    def _report(self, batch: Batch, index: int, row: list[str], known: _Routed[T], number: int) -> str:
        if known.output is None:
            known.output = self._inner.present(known.route)
            known.causes, known.features = _remarks(known.route), _features_read(known.route)
        cell = row[self._column]
        self._count(known, row, None if batch.malformed is not None else cell)
        only = slice(index, index + 1)
        alone = batch._replace(
            lines=batch.lines[only], parsed=batch.parsed and batch.parsed[only], bare=batch.bare and batch.bare[only]
        )
        text = self._inner.format(alone, [row], [known.output], [number])
        return self._annotate(text, self._title, cell) if self._annotate else text

    def _count(self, known: _Routed[T], row: list[str], cell: str | None) -> None:
        counts = self.counts
        for key in ("disagree", *known.causes):
            counts[key] += 1
        counts["missing"] += any(self._missing[name][self._rows.cell(row, name)] for name in known.features)
        if cell is not None and (fault := self._faults[cell]):
            self.faults.setdefault(fault, cell)


def _remarks(route: Route) -> list[str]:
    crossings = (crossing for d in route.decisions if d.findings for crossing in d.findings.crossings)
    return list({crossing.kind for crossing in crossings})


def _features_read(route: Route) -> tuple[str, ...]:
    """At the splits that the record met. A fallback's own features matter only after one of these."""
    if route.leaf is None and not route.decisions:
        return ()
    splits = (node.split for node in route.tree.path_to(route.end) if node.split)
    missing = (name for d in route.decisions if d.findings for name in d.findings.missing)
    return (*features_in(*(condition for split in splits for condition in split.conditions())), *missing)


class ExpectJob:
    """See `stream.Job`."""

    def __init__(
        self,
        column: str,
        annotate: Annotate | None,
        tree: Tree,
        layout: Layout,
        options: ReadOptions,
        nearness: Nearness,
        formatter: FormatterFactory[Any],
    ) -> None:
        def filtered(tree: Tree, layout: Layout, rows: RowReader) -> Disagreements[Any]:
            expectation = Expectation(tree, options, layout.delimiter)
            self._filter = Disagreements(formatter(tree, layout, rows), column, annotate, expectation, layout, rows)
            return self._filter

        self._job = RouteJob(tree, layout, options, nearness, filtered)
        self.numbered = self._job.numbered

    def prepare(self, records: int) -> None:
        self._job.prepare(records)

    def process(self, batch: Batch, first_row: int) -> str:
        return self._job.process(batch, first_row)

    def result(self) -> "Reconciliation":
        return Reconciliation(self._job.result(), self._filter.counts, self._filter.faults)


class Reconciliation(NamedTuple):
    """`counts` has the records that `disagree` and, among those, each likely cause."""

    summary: Summary
    counts: Counter[str]
    faults: dict[str, str]

    @classmethod
    def of(cls, shares: Sequence[Share["Reconciliation"]]) -> "Reconciliation":
        summary = Summary.of((result.summary, blank_rows) for result, blank_rows in shares)
        faults = {fault: cell for result, _ in reversed(shares) for fault, cell in result.faults.items()}
        return cls(summary, sum((result.counts for result, _ in shares), Counter()), faults)
