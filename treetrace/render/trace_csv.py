"""Traces as CSV or TSV: the input's own cells, then the tree's columns."""

from collections.abc import Callable, Iterable, Sequence

from treetrace.engine.routes import Route
from treetrace.model.errors import TreetraceError, did_you_mean
from treetrace.model.numbers import is_number
from treetrace.model.tree import Tree
from treetrace.records.cells import RowReader
from treetrace.records.header import Layout
from treetrace.records.numbers import write_number
from treetrace.records.rows import Batch, join_cells
from treetrace.render.json_text import to_json

DEFAULT_COLUMNS = ("leaf", "prediction", "status", "rule", "notes")
COLUMNS: dict[str, Callable[[Route], str]] = {
    "leaf": lambda route: route.leaf.id if route.leaf else "",
    "prediction": lambda route: route.prediction_text or "",
    "status": lambda route: route.status,
    "rule": lambda route: route.rule,
    "notes": lambda route: " | ".join(f"{note.kind}: {note.text}" for note in route.notes),
    "path": lambda route: " > ".join(node.id for node in route.tree.path_to(route.end)),
    "probabilities": lambda route: to_json(route.probabilities) if route.probabilities else "",
}


def guard_formula(text: str) -> str:
    """A composed cell, with an apostrophe if a spreadsheet would run it."""
    is_formula = text.startswith(("\t", "\r")) or text.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{text}" if is_formula and not is_number(text) else text


def csv_line(cells: Iterable[str], delimiter: str = ",") -> str:
    """A line of cells that treetrace composed."""
    return join_cells(map(guard_formula, cells), delimiter) + "\n"


def parse_columns(text: str | None, choices: Sequence[str] = tuple(COLUMNS)) -> tuple[str, ...]:
    """The value of --columns."""
    names = DEFAULT_COLUMNS if text is None else tuple(dict.fromkeys(name.strip() for name in text.split(",")))
    for name in names:
        if name not in choices and text is not None:
            advice = did_you_mean(name, choices)
            raise TreetraceError(f'--columns has no "{name}". Choose from {", ".join(choices)}.{advice}')
    return tuple(name for name in names if name in choices)


class CsvFormatter:
    """See `engine.jobs.Formatter`. Without a `delimiter`, it writes the input's."""

    numbered = reads_cells = False

    def __init__(
        self,
        columns: Sequence[str],
        prefix: str,
        delimiter: str | None,
        tree: Tree,
        layout: Layout,
        rows: RowReader,
    ) -> None:
        self._layout = layout
        self._columns = columns
        self._decimal = rows.number.decimal
        self._delimiter = delimiter or layout.delimiter
        self._titles = [prefix + name for name in columns]

    def header(self) -> str:
        layout = self._layout
        taken = {title.strip().casefold() for title in layout.header}
        for title in self._titles:
            if title.casefold() in taken:
                raise TreetraceError(
                    f'{layout.name} already has a column "{title}", which would clash with the one to be '
                    "written. Name the new columns with --prefix, such as --prefix second_."
                )
        own = layout.header_text if self._delimiter == layout.delimiter else join_cells(layout.header, self._delimiter)
        return own + self._delimiter + csv_line(self._titles, self._delimiter)

    def present(self, route: Route) -> str:
        cells = {name: guard_formula(COLUMNS[name](route)) for name in self._columns}
        if "prediction" in cells and route.tree.target.type == "number":
            cells["prediction"] = write_number(cells["prediction"], self._decimal, self._delimiter)
        return self._delimiter + join_cells(cells.values(), self._delimiter) + "\n"

    def format(self, batch: Batch, rows: list[list[str]], routed: list[str], numbers: Iterable[int]) -> str:
        delimiter = self._delimiter
        lines = batch.lines if delimiter == batch.delimiter else [join_cells(row, delimiter) for row in batch.rows()]
        left_over = (batch.malformed or [])[len(self._layout.header) :]
        if left_over and "notes" not in self._columns:  # else the note has them
            return f"{lines[0]}{routed[0][:-1]}{delimiter}{join_cells(left_over, delimiter)}\n"
        pieces = [""] * (2 * len(lines))
        pieces[::2] = lines
        pieces[1::2] = routed
        return "".join(pieces)
