"""A table held in memory, column by column. Every cell gets its meaning from the reader that `route` uses."""

from array import array
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import count, islice
from math import nan
from operator import itemgetter
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from treetrace.model.axes import axis_for
from treetrace.model.features import Feature
from treetrace.model.memo import Memo
from treetrace.records.cells import CellReader
from treetrace.records.faults import CellError
from treetrace.records.rows import Batch, RowParser
from treetrace.records.table import Table

Array: TypeAlias = NDArray[Any]
_REMEMBERED_CELLS = 5000
_FIRST_ROWS = 500


class Texts(NamedTuple):
    """A column as its distinct cells, in order of appearance, and each record's position among them."""

    cells: list[str]
    codes: Array

    def counts(self) -> list[int]:
        return list(np.bincount(self.codes, minlength=len(self.cells)).tolist())


class HeldTable:
    """It keeps the text, which is far smaller than the cells, and splits it again for each pass."""

    def __init__(self, table: Table) -> None:
        self.layout, self.options = table.layout, table.options
        self._blocks = list(table.blocks)
        self.blank_rows = 0
        self.records = 0
        """Those of the header's width, which are the ones that columns hold."""
        self.malformed: list[int] = []
        """For each of the others, how many records came before it."""

    def batches(self) -> Iterator[Batch]:
        """The records of the header's width. A full pass sets the counts."""
        parser, records = RowParser(self.layout), 0
        malformed: list[int] = []
        for block in self._blocks:
            for batch in parser.batches(block):
                if batch.malformed is None:
                    records += len(batch.lines)
                    yield batch
                else:
                    malformed.append(records)
        self.records, self.malformed, self.blank_rows = records, malformed, parser.blank_rows

    def record_number(self, position: int) -> int:
        """As `route` numbers it, for a position in a column."""
        return position + 1 + bisect_right(self.malformed, position)

    def reader(self, type: str) -> CellReader:
        return CellReader(axis_for(Feature("", type)), (), self.options, self.layout.delimiter)

    def columns(self, indexes: Collection[int], as_text: Collection[int]) -> dict[int, Array | Texts]:
        """Numbers, with NaN where missing, for each column that has nothing else. Others are texts."""
        first = next(self.batches(), None)
        reader = self.reader("number")
        trials = {index: _NumberColumn(reader) for index in indexes if index not in as_text}
        # Most text shows in the first batch, which spares a second pass.
        numbers = {index: _NumberColumn(reader) for index in self._fill(trials, [first] if first else [])}
        columns = self._fill({index: numbers.get(index) or _TextColumn() for index in indexes}, self.batches())
        if late := {index: _TextColumn() for index in indexes if index not in columns}:
            columns |= self._fill(late, self.batches())
        return columns

    @cached_property
    def first_rows(self) -> list[Sequence[str]]:
        """Enough to show how each column is written."""
        last = len(self.layout.header) - 1
        return list(islice((row for batch in self.batches() for row in batch.rows(last)), _FIRST_ROWS))

    def texts(self, index: int) -> Texts:
        column = self._fill({index: _TextColumn()}, self.batches())[index]
        assert isinstance(column, Texts)
        return column

    def _fill(self, builders: dict[int, Any], batches: Iterable[Batch]) -> dict[int, Array | Texts]:
        """The columns whose builders took every cell."""
        last = max(builders, default=0)
        for batch in batches:
            rows = list(batch.rows(last))
            for index, builder in list(builders.items()):
                try:
                    builder.add(list(map(itemgetter(index), rows)), batch.float_safe)
                except CellError:
                    del builders[index]
        return {index: builder.column() for index, builder in builders.items()}


class _NumberColumn:
    def __init__(self, reader: CellReader) -> None:
        self._reader = reader
        self._values: Memo[str, float] = Memo(self._value, _REMEMBERED_CELLS)
        self._parts: list[Array] = []

    def add(self, cells: Sequence[str], float_safe: bool) -> None:
        """Raises CellError."""
        if float_safe and self._reader.agrees_with_float:
            part = _floats(cells)
            for position in np.flatnonzero(~np.isfinite(part)).tolist():
                part[position] = self._values[cells[position]]
        else:
            part = np.fromiter(map(self._values.__getitem__, cells), float, len(cells))
        self._parts.append(part)

    def column(self) -> Array:
        return np.concatenate([np.empty(0), *self._parts])

    def _value(self, cell: str) -> float:
        value, fault, _ = self._reader.read(cell)
        if fault:
            raise fault
        return nan if value is None else float(value)


def _floats(cells: Sequence[str]) -> Array:
    """NaN where `float` cannot read a cell. `extend` keeps what came before it, and then goes on."""
    values: list[float] = []
    converted = map(float, cells)
    while len(values) < len(cells):
        with suppress(ValueError):
            values.extend(converted)
            break
        values.append(nan)
    return np.array(values)


class _TextColumn:
    def __init__(self) -> None:
        self._positions: defaultdict[str, int] = defaultdict(count().__next__)
        self._codes = array("i")

    def add(self, cells: Sequence[str], float_safe: bool) -> None:
        self._codes.extend(map(self._positions.__getitem__, cells))

    def column(self) -> Texts:
        return Texts(list(self._positions), np.asarray(self._codes))
