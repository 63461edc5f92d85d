"""Traces as JSON Lines."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from treetrace.engine.routes import Route
from treetrace.model.conditions import Condition, features_in
from treetrace.model.memo import Memo
from treetrace.model.notation import show
from treetrace.model.tree import Node, Tree
from treetrace.records.cells import CellReader, RowReader
from treetrace.records.header import Layout
from treetrace.records.rows import Batch
from treetrace.render.json_text import to_json
from treetrace.render.templates import Template, fill

_NUMBER = r"-?+(?:0|[1-9][0-9]{0,14}+)(?:\.[0-9]++)?+"
_IS_NUMBER = re.compile(_NUMBER).fullmatch
_ARE_NUMBERS = re.compile(f"(?:{_NUMBER},)*+").fullmatch


class JsonFormatter:
    """See `engine.jobs.Formatter`. Slot 0 is the row number, and the features' values follow."""

    numbered = reads_cells = True

    def __init__(self, tree: Tree, layout: Layout, rows: RowReader) -> None:
        self._slots = {name: slot for slot, name in enumerate(rows.columns, 1)}
        self._writers = [(column, _value_writer(rows.readers[name])) for name, column in rows.columns.items()]
        self._steps: Memo[tuple[Node, Node, Condition], list[str | int]] = Memo(self._step, size=20_000)

    def header(self) -> str:
        return ""

    def present(self, route: Route) -> Template:
        return Template(self._parts(route))

    def format(self, batch: Batch, rows: list[list[str]], routed: list[Template], numbers: Iterable[int]) -> str:
        columns = list(zip(*rows, strict=True))
        return fill(routed, [map(str, numbers), *(write(columns[column]) for column, write in self._writers)])

    def _parts(self, route: Route) -> Iterator[str | int]:
        fixed = {
            "status": route.status,
            "leaf": route.leaf.id if route.leaf else None,
            "prediction": route.prediction,
            "probabilities": route.probabilities,
            "rule": route.rule,
        }
        yield from ('{"row": ', 0, f', {to_json(fixed)[1:-1]}, "path": [')
        for index, step in enumerate(route.steps):
            yield ", " * (index > 0)
            yield from self._steps[step.node, step.to, step.condition]
        yield f'], "notes": {to_json([note._asdict() for note in route.notes])}}}\n'

    def _step(self, key: tuple[Node, Node, Condition]) -> list[str | int]:
        node, to, condition = key
        parts: list[str | int] = [
            f'{{"node": {to_json(node.id)}, "condition": {to_json(show(condition))}, "values": {{'
        ]
        for index, name in enumerate(features_in(condition)):
            parts += [f"{', ' * (index > 0)}{to_json(name)}: ", self._slots.get(name, "null")]
        return [*parts, f'}}, "to": {to_json(to.id)}}}']


def _value_writer(reader: CellReader) -> Callable[[Sequence[str]], Iterable[str]]:
    """Gives the JSON for a column of cells. A cell that is a JSON number already is written as it stands."""
    is_plain = reader.agrees_with_float
    texts: Memo[str, str] = Memo(
        lambda cell: cell if is_plain and _IS_NUMBER(cell) else to_json(reader.native(cell)).removesuffix(".0"),
        size=5_000,
    )

    def write(cells: Sequence[str]) -> Iterable[str]:
        if not is_plain:
            return map(texts.__getitem__, cells)
        joined = ",".join(filter(None, cells))
        if joined.count(",") >= len(cells) - cells.count("") or not _ARE_NUMBERS(joined + ","):
            return map(texts.__getitem__, cells)
        return cells if all(cells) else [cell or "null" for cell in cells]

    return write
