"""Counting where records end and what was true of them, in constant memory.

Each process feeds an `Evaluator` with routed batches. Their tallies pickle and add up, and
`evaluation.Evaluation` turns the total into figures.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from operator import attrgetter, itemgetter, mul
from typing import NamedTuple

from treetrace.engine.jobs import BatchRouter
from treetrace.engine.router import Router
from treetrace.engine.summary import Summary
from treetrace.model.axes import axis_for
from treetrace.model.errors import LimitError
from treetrace.model.features import Feature
from treetrace.model.memo import Memo
from treetrace.model.tree import Node, Tree
from treetrace.records.cells import CellReader, Reading
from treetrace.records.header import Layout
from treetrace.records.options import ReadOptions
from treetrace.records.rows import Batch
from treetrace.records.table import row_reader

MAX_FOREIGN_CLASSES = 1000
_HELD = 2**16  # records are summed this many at a time, so that the work for each leaf is shared


class Moments(NamedTuple):
    """Of some true numbers. Squares are taken about the mean, so a large offset costs no precision."""

    n: int = 0
    mean: float = 0.0
    squares: float = 0.0
    absolute_error: float = 0.0

    @classmethod
    def of(cls, values: Sequence[float], prediction: float) -> "Moments":
        first = values[0]
        mean = first + sum([value - first for value in values]) / len(values)
        deviations = [value - mean for value in values]
        error = sum([abs(value - prediction) for value in values])
        return cls(len(values), mean, sum(map(mul, deviations, deviations)), error)

    def merged(self, other: "Moments") -> "Moments":
        if not self.n or not other.n:
            return self if self.n else other
        n, shift = self.n + other.n, other.mean - self.mean
        squares = self.squares + other.squares + shift * shift * self.n * other.n / n
        return Moments(n, self.mean + shift * other.n / n, squares, self.absolute_error + other.absolute_error)


@dataclass
class Tally:
    """By leaf id. Undetermined records are not here: the router's `Summary` counts them."""

    records: Counter[str] = field(default_factory=Counter)
    classes: Counter[tuple[str, str]] = field(default_factory=Counter)
    """Records by leaf and true class."""
    numbers: dict[str, Moments] = field(default_factory=dict)
    missing: int = 0
    invalid: Counter[tuple[str, str]] = field(default_factory=Counter)
    """Records whose truth cannot be read, by reason and cure."""
    examples: dict[tuple[str, str], str] = field(default_factory=dict)

    @classmethod
    def of(cls, tallies: Iterable["Tally"]) -> "Tally":
        total = cls()
        for tally in tallies:
            total.add(tally)
        return total

    def add(self, other: "Tally") -> None:
        self.records += other.records
        self.classes += other.classes
        for leaf, moments in other.numbers.items():
            self.add_numbers(leaf, moments)
        self.missing += other.missing
        self.invalid += other.invalid
        self.examples = other.examples | self.examples

    def add_numbers(self, leaf: str, moments: Moments) -> None:
        self.numbers[leaf] = self.numbers.get(leaf, Moments()).merged(moments)

    def add_unread(self, cell: str, reading: Reading, records: int) -> None:
        if reading.fault is None:
            self.missing += records
        else:
            cause = reading.fault.reason, reading.fault.cure
            self.invalid[cause] += records
            self.examples.setdefault(cause, cell)


def classes_of(tree: Tree) -> tuple[str, ...]:
    """The declared classes in their order, or else those that the nodes name, sorted."""
    if tree.target.classes or tree.target.type != "class":
        return tree.target.classes or ()
    results = [node.result for node in tree.nodes]
    named = {name for result in results for name in (*(result.counts or ()), *(result.probabilities or ()))}
    return tuple(sorted(named | {result.predict for result in results if result.predict is not None}))


class Evaluator:
    """`truth` names the column of true outcomes. Open the table with `wanted_by(tree, also=(truth,))`."""

    def __init__(self, tree: Tree, layout: Layout, options: ReadOptions, truth: str | None = None) -> None:
        self._tally = Tally()
        self._reached: Counter[Node | None] = Counter()
        self._column = None if truth is None else layout.columns.get(truth)
        self._has_truth = truth is not None
        kind = _TrueClasses if tree.target.type == "class" else _TrueNumbers
        self._truths = kind(tree, truth or "", layout, options, self._tally)
        self._held = 0

    @property
    def reads_cells(self) -> bool:
        """Whether `add` needs the rows."""
        return self._column is not None

    def add(self, batch: Batch, rows: Iterable[Sequence[str]], leaves: Sequence[Node | None]) -> None:
        """Count a batch, given its rows and each one's `Route.leaf`."""
        self._reached.update(leaves)
        if self._has_truth:
            cells = [""] * len(leaves) if self._column is None else map(itemgetter(self._column), rows)
            self._truths.add(leaves, cells, batch.float_safe)
            self._held += len(leaves)
            if self._held >= _HELD:
                self._truths.settle()
                self._held = 0

    def tally(self) -> Tally:
        """Of all the batches so far."""
        self._truths.settle()
        self._tally.records = Counter({leaf.id: records for leaf, records in self._reached.items() if leaf})
        return self._tally


class _TrueClasses:
    """A cell matches a class as it would a level. Any other text is a class that the tree never predicts."""

    def __init__(self, tree: Tree, name: str, layout: Layout, options: ReadOptions, tally: Tally) -> None:
        classes = classes_of(tree)
        reader = CellReader(axis_for(Feature(name, "category", levels=classes)), classes, options, layout.delimiter)
        self._readings: Memo[str, Reading] = Memo(reader.read, _HELD)
        self._pairs: Counter[tuple[Node | None, str]] = Counter()
        self._foreign: set[str] = set()
        self._name, self._file, self._tally = name, layout.name, tally

    def add(self, leaves: Sequence[Node | None], cells: Iterable[str], float_safe: bool) -> None:
        self._pairs.update(zip(leaves, cells, strict=True))

    def settle(self) -> None:
        for (leaf, cell), records in self._pairs.items():
            if leaf is None:
                continue
            reading = self._readings[cell]
            if reading.value is None and reading.fault is None:
                self._tally.missing += records
            else:
                self._tally.classes[leaf.id, reading.value or self._foreign_class(cell.strip())] += records
        self._pairs.clear()

    def _foreign_class(self, text: str) -> str:
        self._foreign.add(text)
        if len(self._foreign) > MAX_FOREIGN_CLASSES:
            raise LimitError(
                f'{self._file}: the column "{self._name}" is past the limit of {MAX_FOREIGN_CLASSES:,} values that '
                f'are not classes of the tree, such as "{text[:60]}". Give --truth the column of true classes.'
            )
        return text


class _TrueNumbers:
    def __init__(self, tree: Tree, name: str, layout: Layout, options: ReadOptions, tally: Tally) -> None:
        reader = CellReader(axis_for(Feature(name)), (), options, layout.delimiter)
        self._reader = reader
        self._readings: Memo[str, Reading] = Memo(reader.read, _HELD)
        self._values: defaultdict[Node | None, list[float]] = defaultdict(list)
        self._target, self._tally = tree.target, tally

    def add(self, leaves: Sequence[Node | None], cells: Iterable[str], float_safe: bool) -> None:
        number = self._reader.number.reader(float_safe)
        values, is_quick, isfinite = self._values, self._reader.reads_quickly, math.isfinite
        for leaf, cell in zip(leaves, cells, strict=True):
            try:
                if is_quick and isfinite(value := number(cell)):
                    values[leaf].append(value)
                    continue
            except ValueError:
                pass
            reading = self._readings[cell]
            if reading.value is not None:
                values[leaf].append(reading.value)
            elif leaf:
                self._tally.add_unread(cell, reading, 1)

    def settle(self) -> None:
        for leaf, values in self._values.items():
            if leaf:
                self._tally.add_numbers(leaf.id, Moments.of(values, float(self._target.text(leaf.result) or 0)))
        self._values.clear()


class EvaluateJob:
    """See `stream.Job`. It writes nothing; give the shares of a run to `Evaluation.of`."""

    numbered = False

    def __init__(self, tree: Tree, layout: Layout, options: ReadOptions, truth: str | None) -> None:
        router: Router[Node | None] = Router(tree, row_reader(tree, layout, options), attrgetter("leaf"))
        self._batches = BatchRouter(router, layout)
        self._evaluator = Evaluator(tree, layout, options, truth)

    def prepare(self, records: int) -> None:
        self._batches.router.prepare(records)

    def process(self, batch: Batch, first_row: int = 0) -> str:
        rows = list(batch.rows(self._batches.last_column)) if self._evaluator.reads_cells else None
        self._evaluator.add(batch, rows or (), self._batches.route(batch, rows))
        return ""

    def result(self) -> tuple[Summary, Tally]:
        return self._batches.summary(), self._evaluator.tally()
