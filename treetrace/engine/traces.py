"""One record's route with its values: what the Python API returns."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from treetrace.engine.nearness import Nearness
from treetrace.engine.notes import Note
from treetrace.engine.router import Router
from treetrace.engine.routes import Route
from treetrace.model.conditions import features_in
from treetrace.model.memo import Memo
from treetrace.model.notation import show
from treetrace.model.tree import Tree
from treetrace.records.cells import Cell, Row, RowReader, to_cell
from treetrace.records.columns import explain_mismatch, match_columns
from treetrace.records.options import ReadOptions


class PathStep(NamedTuple):
    """A split passed: its id, what held there, the values read, and the id of the node that it led to."""

    node: str
    condition: str
    values: dict[str, float | str | bool | None]
    to: str


class Trace:
    """Its attributes are the keys of `route --format jsonl`."""

    __slots__ = ("_cells", "_route", "_rows", "row")

    def __init__(self, row: int, route: Route, cells: Row, rows: RowReader) -> None:
        self.row = row
        self._route = route
        self._cells = cells
        self._rows = rows

    @property
    def status(self) -> str:
        """ok, fallback or undetermined."""
        return self._route.status

    @property
    def leaf(self) -> str | None:
        return self._route.leaf.id if self._route.leaf else None

    @property
    def prediction(self) -> float | str | None:
        return self._route.prediction

    @property
    def probabilities(self) -> dict[str, float] | None:
        return self._route.probabilities

    @property
    def rule(self) -> str:
        return self._route.rule

    @property
    def path(self) -> list[PathStep]:
        return [
            PathStep(
                step.node.id,
                show(step.condition),
                {name: self._native(name) for name in features_in(step.condition)},
                step.to.id,
            )
            for step in self._route.steps
        ]

    @property
    def notes(self) -> list[Note]:
        return list(self._route.notes)

    def to_dict(self) -> dict[str, Any]:
        """Plain data, equal to the record's line of JSON."""
        keys = ("row", "status", "leaf", "prediction", "probabilities", "rule")
        lists = {
            "path": [step._asdict() for step in self.path],
            "notes": [note._asdict() for note in self.notes],
        }
        return {key: getattr(self, key) for key in keys} | lists

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Trace) and self.to_dict() == other.to_dict()

    def __repr__(self) -> str:
        keys = ("row", "status", "leaf", "prediction", "rule")
        return f"Trace({', '.join(f'{key}={getattr(self, key)!r}' for key in keys)})"

    def _native(self, name: str) -> float | str | bool | None:
        return self._rows.readers[name].native(self._rows.cell(self._cells, name))


class Tracer:
    """Routes mappings. Their keys match features as a file's headers do."""

    def __init__(self, tree: Tree, options: ReadOptions, nearness: Nearness) -> None:
        self._names = tree.used_features
        self._rows = RowReader(tree, {name: index for index, name in enumerate(self._names)}, options)
        self._router: Router[Route] = Router(tree, self._rows, lambda route: route, nearness)
        self._keys: Memo[tuple[object, ...], list[object]] = Memo(self._match_keys, size=100)

    def trace(self, record: Mapping[Any, object], row: int = 1) -> Trace:
        values: Iterable[Any] = map(record.get, self._keys[tuple(record.keys())])
        cells: list[Cell] = [
            value if type(value) is str or (type(value) is float and value == value) else to_cell(value)
            for value in values
        ]
        return Trace(row, self._router.route((cells,), 1)[0], cells, self._rows)

    def trace_all(self, records: Iterable[Mapping[Any, object]]) -> Iterator[Trace]:
        return (self.trace(record, row) for row, record in enumerate(records, 1))

    def _match_keys(self, keys: tuple[object, ...]) -> list[object]:
        header, sought = list(map(str, keys)), {name: name for name in self._names}
        match = match_columns(header, sought, set())
        if match.doubled:
            raise explain_mismatch("The record", header, sought, match)
        return [keys[match.columns[name]] if name in match.columns else name for name in self._names]
