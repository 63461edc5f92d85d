"""What a cell means. That depends on the cell, the separator and the options, never on its neighbours."""

import math
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from decimal import Decimal
from typing import NamedTuple, TypeAlias
from unicodedata import normalize

from treetrace.model.axes import Axis, Value
from treetrace.model.features import BOOLEAN_LEVELS
from treetrace.model.memo import Memo
from treetrace.model.numbers import is_number, is_plain_number, number_text
from treetrace.model.tree import Tree
from treetrace.records.dates import read_date
from treetrace.records.faults import CellError
from treetrace.records.numbers import NumberShortcut, read_number
from treetrace.records.options import ReadOptions

Cell: TypeAlias = str | float | None
"""Text from a file, or a number or None from Python."""
Row: TypeAlias = Sequence[Cell]

MISSING_TEXTS = frozenset({"", "na", "n/a", "nan", "null", "#n/a", ".", "?"})


class Reading(NamedTuple):
    """A value; or None, for a cell that is missing or has a `fault`."""

    value: Value = None
    fault: CellError | None = None
    respelt: bool = False
    """The cell matched a level other than exactly."""


_MISSING = Reading()


class CellReader:
    """Reads one feature's cells. `levels` are those that the spec names."""

    def __init__(self, axis: Axis, levels: Iterable[str], options: ReadOptions, delimiter: str = ",") -> None:
        self.axis = axis
        self.feature = axis.feature
        self.levels = frozenset(levels)
        self._options = options
        self._delimiter = delimiter
        self.number = NumberShortcut(options.decimal, delimiter)
        markers = [text.strip() for text in (*self.feature.missing, *options.missing)]
        self._missing = MISSING_TEXTS | {text.casefold() for text in markers}
        self.missing_numbers = frozenset(float(text) for text in markers if is_number(text))
        self._similar: dict[object, list[str]] = {}
        for level in sorted(self.levels):
            self._similar.setdefault(folded_level(level), []).append(level)
            if self.feature.levels is not None and is_plain_number(level):
                self._similar.setdefault(Decimal(level), []).append(level)

    @property
    def reads_quickly(self) -> bool:
        """Whether what the `number` shortcut gives, if it is within the limits, is the cell's value."""
        return self.feature.type in ("number", "float32") and not self.missing_numbers

    @property
    def agrees_with_float(self) -> bool:
        """Whether a cell that looks like a plain number is that number."""
        return self.reads_quickly and self.number.has_point

    def read(self, cell: Cell) -> Reading:
        try:
            if self.feature.type == "category":
                return self._read_level(cell if cell is None or isinstance(cell, str) else number_text(cell))
            if cell is None or (isinstance(cell, str) and self._is_missing(cell.strip().casefold())):
                return _MISSING
            if self.feature.type == "boolean":
                return self._read_boolean(cell)
            value = self._read_date(cell) if self.feature.type == "date" else self._read_number(cell)
            return _MISSING if value is None else Reading(self._within_limits(value))
        except CellError as fault:
            return Reading(fault=fault.with_traceback(None))

    def native(self, cell: Cell) -> float | str | bool | None:
        """The value as JSON gives it. A cell with a fault stays as it is."""
        value, fault, _ = self.read(cell)
        if value is None:
            return cell if fault else None
        if self.feature.type == "boolean":
            return bool(value == "yes")
        if self.feature.type == "integer":
            return int(value)
        return value if isinstance(value, float) else self.axis.text(value)

    def _is_missing(self, folded: str) -> bool:
        return folded in self._missing or folded == "none"

    def _read_number(self, cell: str | float) -> float | None:
        if self.feature.type == "float32" and isinstance(cell, str):
            # scikit-learn takes a column of booleans as 0 and 1, and its model does not record that it did.
            cell = {"true": 1, "false": 0}.get(cell.strip().lower(), cell)
        value = read_number(cell, self._options.decimal, self._delimiter) if isinstance(cell, str) else float(cell)
        if value in self.missing_numbers:
            return None
        if not math.isfinite(self.axis.point(value)):
            raise CellError(f"is not a finite {self.feature.type}")
        if self.feature.type != "integer":
            return value
        if not value.is_integer():
            raise CellError("is not a whole number")
        is_huge = abs(value) >= 2**53 and is_number(str(cell).strip())
        return int(Decimal(str(cell))) if is_huge else value

    def _read_date(self, cell: str | float) -> int:
        return read_date(cell if isinstance(cell, str) else number_text(cell), self._options.date_format)

    def _read_boolean(self, cell: str | float) -> Reading:
        text = (cell.strip().lower() if isinstance(cell, str) else number_text(cell)).removesuffix(".0")
        if text not in BOOLEAN_LEVELS:
            raise CellError("is not yes or no", "Write yes/no, true/false, y/n, t/f or 1/0.")
        return Reading(BOOLEAN_LEVELS[text])

    def _within_limits(self, value: float) -> float:
        point, low = self.axis.point(value), self.feature.min
        if point in self.axis.domain:
            return value
        if low is not None and point < self.axis.point(self.axis.value(low)):
            raise CellError(f"is below the minimum, {low}")
        raise CellError(f"is above the maximum, {self.feature.max}")

    def _read_level(self, cell: str | None) -> Reading:
        if cell is None or cell in self.levels:
            return Reading(cell)
        text = cell.strip()
        if text and text in self.levels:
            return Reading(text, respelt=True)
        if text.casefold() in self._missing or (self.missing_numbers and self._is_missing_number(text)):
            return _MISSING
        fits = self._similar.get(folded_level(text)) or self._numerically_equal(text)
        if len(fits) > 1:
            raise CellError(f"could be the level {' or '.join(fits)}", "Spell it exactly.")
        if not fits and self.feature.levels is not None:
            listed = f" ({', '.join(self.feature.levels)})" if len(self.levels) <= 12 else ""
            raise CellError(f"is not a declared level{listed}", 'Correct it, or add it to "levels".')
        return Reading(fits[0], respelt=True) if fits else Reading(text)

    def _is_missing_number(self, text: str) -> bool:
        return is_number(text) and float(text) in self.missing_numbers

    def _numerically_equal(self, text: str) -> list[str]:
        return self._similar.get(Decimal(text), []) if is_plain_number(text) else []


def folded_level(text: str) -> str:
    """Quotes are dropped too: after `, ` the csv module leaves them in the cell."""
    text = text.strip()
    if len(text) > 2 and text[0] == text[-1] == '"':
        text = text[1:-1]
    return normalize("NFKC", normalize("NFKC", text).casefold())


class RowReader:
    """Where each feature's cell stands in a row, and how to read it. An absent column is missing."""

    def __init__(self, tree: Tree, columns: Mapping[str, int], options: ReadOptions, delimiter: str = ",") -> None:
        self.columns = columns
        self.number = NumberShortcut(options.decimal, delimiter)
        named: dict[object, list[str]] = {}
        for test in tree.tests:
            if isinstance(test.subject, str) and tree.features[test.subject].type == "category":
                named.setdefault(test.subject, []).extend(literal.text for literal in test.literals)

        def reader(name: str) -> CellReader:
            levels = tree.features[name].levels or named.get(name, ())
            return CellReader(tree.space.axes[name], levels, options, delimiter)

        self.readers: Memo[str, CellReader] = Memo(reader)

    def cell(self, row: Row, name: str) -> Cell:
        return row[self.columns[name]] if name in self.columns else None

    def read(self, row: Row, name: str) -> Reading:
        return self.readers[name].read(self.cell(row, name))


def to_cell(value: object) -> Cell:
    """A Python value as a cell. None, NaN and pandas' NA and NaT are missing."""
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return None
    if type(value).__name__ == "datetime64":
        return None if str(value) == "NaT" else str(value)[:10]
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, date):
        return value.isoformat()[:10]
    if isinstance(value, float):
        return None if math.isnan(value) else float(value)
    if isinstance(value, int) and not isinstance(value, bool):
        return int(value) if abs(value) < 2**53 else str(Decimal(value))
    if isinstance(value, Decimal):
        return to_cell(float(value))
    item = getattr(value, "item", None)  # NumPy's scalars
    is_number_like = getattr(getattr(value, "dtype", None), "kind", "") in ("b", "i", "u", "f")
    return to_cell(item()) if item and is_number_like and not getattr(value, "ndim", 0) else str(value)
