"""From sets of values back to cells that are readable, and that read back as meant."""

from collections.abc import Iterable
from datetime import date

from treetrace.model.axes import LineAxis
from treetrace.model.memo import Memo
from treetrace.model.numbers import number_text
from treetrace.model.sets import Intervals, Levels, ValueSet
from treetrace.records.cells import MISSING_TEXTS, Cell, CellReader, RowReader
from treetrace.records.options import ReadOptions


class CellWriter:
    def __init__(self, rows: RowReader) -> None:
        self._readers = rows.readers
        self.valid: Memo[str, ValueSet] = Memo(lambda name: valid_values(rows.readers[name]))
        self.blank: Memo[str, str] = Memo(lambda name: blank_cell([rows.readers[name]]))
        self.samples: Memo[tuple[str, ValueSet], str] = Memo(self._sample, size=100_000)
        """A simple member of a feature's set: present, if the set has any that is."""

    def beside(self, name: str, values: ValueSet, threshold: str, upward: bool) -> str:
        """The threshold if the set has it, or else the set's first value above or below it."""
        axis = self._readers[name].axis
        if axis.has(values, threshold):
            return axis.text(axis.value(threshold)) if axis.feature.type == "integer" else threshold
        return axis.beyond(threshold, upward, values) or self.samples[name, values]

    def localised(self, name: str, text: str, options: ReadOptions) -> str:
        """A present value as it must be written among records that have their own decimal mark or dates."""
        reader = self._readers[name]
        value = reader.axis.value(text)
        forms = [text, text.replace(".", ","), text + "0"]  # between semicolons, 1.300 has two meanings
        if reader.feature.type == "date" and options.date_format:
            forms.insert(0, date.fromordinal(value).strftime(options.date_format))
        return next((form for form in forms if reader.read(form).value == value), text)

    def _sample(self, key: tuple[str, ValueSet]) -> str:
        name, values = key
        text = present_cell(self._readers[name], values & self.valid[name])
        return self.blank[name] if text is None else text


def present_cell(reader: CellReader, values: ValueSet) -> str | None:
    """A simple member of the set. The word made up for an open set's other levels must not mean missing."""
    text = reader.axis.sample(values)
    while isinstance(values, Levels) and values.excluded and text is not None and is_missing(reader, text):
        values -= Levels(False, frozenset({text}))
        text = reader.axis.sample(values)
    return text


def valid_values(reader: CellReader) -> ValueSet:
    """What a cell can be read as: within the limits or levels, or missing."""
    markers = marker_values(reader)
    return reader.axis.domain if markers is None else reader.axis.domain - markers


def marker_values(reader: CellReader) -> ValueSet | None:
    """The numbers or dates that mean missing, such as -99 or 1900-01-01."""
    axis, feature = reader.axis, reader.feature
    if not isinstance(axis, LineAxis):
        return None
    markers: ValueSet = Intervals(False)
    for text in map(str.strip, feature.missing) if feature.type == "date" else map(number_text, reader.missing_numbers):
        if axis.has(axis.everything, text):
            markers |= Intervals(False, axis.edges(text))
    return markers or None


def blank_cell(readers: Iterable[CellReader]) -> str:
    """A cell that is missing to all the readers. It is empty, unless a spec names that as a level."""
    levels = {level for reader in readers for level in reader.levels}
    return next((text for text in sorted(MISSING_TEXTS, key=lambda text: (len(text), text)) if text not in levels), " ")


def is_missing(reader: CellReader, cell: Cell) -> bool:
    value, fault, _ = reader.read(cell)
    return value is None and fault is None
