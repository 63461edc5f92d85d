"""Traces as text for people."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import repeat
from typing import NamedTuple

from treetrace.engine.routes import Route, Step
from treetrace.model.conditions import Condition, Junction, Subject, features_in, subject_features, tests_in
from treetrace.model.features import NUMERIC_TYPES
from treetrace.model.memo import Memo
from treetrace.model.notation import show, show_subject
from treetrace.model.numbers import is_number
from treetrace.model.space import compute
from treetrace.model.tree import Tree
from treetrace.records.cells import CellReader, Row, RowReader
from treetrace.records.header import Layout
from treetrace.records.rows import Batch
from treetrace.render.results import clause_phrases, figures, if_then, result_text
from treetrace.render.templates import Template, fill
from treetrace.render.text import WIDTH, Palette, labelled, pad, safe, width_of, wrap

_REMARKS = {"boundary": "on the boundary", "near": "near the boundary", "float32": "rounded to float32"}
_WIDEST_CONDITION = 36
_WIDEST_START = 50  # of a condition and a name together, which leaves room for a value and a remark
_HOLDS = " ✓"


class _Prepared(NamedTuple):
    template: Template
    route: Route
    alternatives: list[Condition]
    """The parts of each `or` on the path. Which of them hold differs from record to record."""


class TextFormatter:
    """See `engine.jobs.Formatter`. Slot 0 is the row number, 1 the label, and the features' values follow."""

    numbered = reads_cells = True

    def __init__(self, paint: Palette, tree: Tree, layout: Layout, rows: RowReader) -> None:
        self._paint = paint
        self._tree = tree
        self._rows = rows
        self._has_label = layout.has_label
        self._slots = {name: slot for slot, name in enumerate(rows.columns, 2)}
        self._texts = {name: Memo(partial(value_text, rows.readers[name]), size=5_000) for name in rows.columns}
        self._has_alternatives = False
        self._marked: Memo[tuple[Route, frozenset[Condition]], Template] = Memo(
            lambda key: Template(self._parts(*key)), size=5_000
        )

    def header(self) -> str:
        return ""

    def present(self, route: Route) -> _Prepared:
        alternatives = [part for step in route.steps for part in _alternatives(step.condition)]
        self._has_alternatives |= bool(alternatives)
        return _Prepared(Template(self._parts(route, frozenset())), route, alternatives)

    def format(self, batch: Batch, rows: list[list[str]], routed: list[_Prepared], numbers: Iterable[int]) -> str:
        columns = list(zip(*rows, strict=True))
        labels = _labels(columns[0]) if self._has_label else repeat("")
        values = [self._values(name, columns[column]) for name, column in self._rows.columns.items()]
        templates = map(self._template, routed, rows) if self._has_alternatives else (p[0] for p in routed)
        return fill(templates, [map(str, numbers), labels, *values])

    def _values(self, name: str, cells: Sequence[str]) -> Iterable[str]:
        reader = self._rows.readers[name]
        if reader.agrees_with_float and _are_bare_numbers(cells):
            unit = _unit(reader)
            return [cell + unit if cell else "(missing)" for cell in cells] if unit or not all(cells) else cells
        return map(self._texts[name].__getitem__, cells)

    def _template(self, prepared: _Prepared, row: Row) -> Template:
        if not prepared.alternatives:
            return prepared.template
        values: dict[Subject, object] = {n: self._rows.read(row, n).value for n in features_in(*prepared.alternatives)}
        for test in (test for part in prepared.alternatives for test in tests_in(part)):
            if not isinstance(test.subject, str):
                values[test.subject] = compute(test.subject, values)
        held = frozenset(part for part in prepared.alternatives if self._tree.space.holds(part, values))
        return self._marked[prepared.route, held]

    def _parts(self, route: Route, held: frozenset[Condition]) -> Iterator[str | int]:
        start, _, end = self._paint("Record \0", "bold").partition("\0")
        yield from (start, 0, end, 1, "\n")
        texts = [safe(show(step.condition, lambda part: _HOLDS * (part in held))) for step in route.steps]
        column = max((width for width in map(width_of, texts) if width <= _WIDEST_CONDITION), default=0)
        for step, text in zip(route.steps, texts, strict=True):
            yield from self._step(step, text, column)
        yield from self._ending(route)

    def _step(self, step: Step, text: str, column: int) -> Iterator[str | int]:
        """The condition, and its values beside it or, if it is long, below it."""
        branch, stem = self._paint("├─", "dim"), self._paint("│", "dim")
        is_long = width_of(text) > column
        yield f"{branch} " + (f"\n{stem}  ".join(wrap(text, WIDTH - 3)) if is_long else pad(text, column))
        for index, name in enumerate(features_in(step.condition)):
            has_room = column + width_of(name) <= _WIDEST_START
            yield f"\n{stem}  {' ' * column * has_room}" if index or is_long or not has_room else ""
            yield from (f"   {safe(show_subject(name))} = ", self._slots.get(name, "(missing)"))
            kinds = sorted({kind for subject, kind in step.remarks if name in subject_features(subject)})
            remarks = [_REMARKS[kind] for kind in kinds] + ["fallback"] * (step.by_fallback and not index)
            yield f"   {self._paint(', '.join(remarks), 'yellow')}" if remarks else ""
        yield "\n"

    def _ending(self, route: Route) -> Iterator[str]:
        paint, leaf = self._paint, route.leaf
        rule = clause_phrases(route.conjunction.clauses)
        details: list[tuple[str, Sequence[str] | str]]
        if leaf:
            title, style = f"Leaf {leaf.id}: {result_text(self._tree.target, leaf.result)}", "bold green"
            details = [("Rule", if_then(rule, route.prediction_text)), *figures(leaf.result)]
        else:
            title, style = "Undetermined" + f" at node {route.end.id}" * bool(route.decisions), "bold red"
            details = [("So far", rule)] if route.steps else []
        details += [("Note", note.text) for note in route.notes]
        details += [("About", f"node {node.id}: {node.note}") for node in self._tree.path_to(route.end) if node.note]
        yield (f"{paint('└─', 'dim')} " + "\n   ".join(paint(line, style) for line in wrap(title, WIDTH - 3)) + "\n")
        label_width = 2 + max((len(label) for label, _ in details), default=0)
        yield from (labelled(label, phrases, "   ", label_width, paint) for label, phrases in details)
        yield "\n"


def _alternatives(condition: Condition) -> list[Condition]:
    if not isinstance(condition, Junction):
        return []
    own = list(condition.parts) if condition.operator == "or" else []
    return own + [part for inner in condition.parts for part in _alternatives(inner)]


def _labels(cells: Sequence[str]) -> list[str]:
    return [cell and "  " + cell for cell in (cells if "".join(cells).isprintable() else map(safe, cells))]


def _are_bare_numbers(cells: Sequence[str]) -> bool:
    """Whether each cell is empty or would be shown as it stands."""
    return not "".join(cells).encode("ascii", "replace").translate(None, b"0123456789.-") and "." not in cells


def _unit(reader: CellReader) -> str:
    return f" {safe(reader.feature.unit)}" if reader.feature.unit else ""


def value_text(reader: CellReader, cell: str) -> str:
    """A plain number as it was typed, and anything else as it was read."""
    value, fault, _ = reader.read(cell)
    if value is None:
        return safe(cell) if fault else "(missing)"
    if reader.feature.type not in NUMERIC_TYPES:
        return safe(cell.strip() if reader.feature.type == "boolean" else reader.axis.text(value))
    is_as_typed = is_number(cell) and float(cell) == value
    return (cell if is_as_typed else reader.axis.text(value)) + _unit(reader)
