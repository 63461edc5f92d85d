"""The Python API: `load`, and the tree that it returns."""

import gc
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from treetrace.engine.nearness import parse_nearness
from treetrace.engine.traces import Trace, Tracer
from treetrace.interop.models import is_model, read_model
from treetrace.logic.proof import prove
from treetrace.logic.rules import Rule, RuleBook
from treetrace.model import tree as model
from treetrace.model.errors import Problem, SpecError, TreetraceError
from treetrace.records.options import ReadOptions
from treetrace.spec.reader import Draft, decode, read_bytes, read_spec


class Tree:
    """A proved tree. `warnings` has what the proof found short of an error."""

    def __init__(self, structure: model.Tree, warnings: Sequence[Problem] = ()) -> None:
        self.structure = structure
        self.warnings = list(warnings)
        self._options = ReadOptions()
        self._near: Sequence[str] = ()
        self._tracer: Tracer | None = None

    @property
    def name(self) -> str | None:
        return self.structure.name

    @property
    def features(self) -> tuple[str, ...]:
        """The names of the features that the tree reads."""
        return self.structure.used_features

    def trace(self, record: Mapping[str, Any]) -> Trace:
        """Route one record. Values are text or native; None, NaN and absent keys are missing."""
        return (self._tracer or self._make_tracer()).trace(record)

    def route(self, records: Iterable[Mapping[str, Any]]) -> Iterator[Trace]:
        """Route records lazily, one at a time."""
        return (self._tracer or self._make_tracer()).trace_all(records)

    def rules(self, raw: bool = False) -> list[Rule]:
        """One for each leaf, in pre-order. `raw` leaves the tests unmerged."""
        return RuleBook(self.structure).rules(self.structure.leaves, raw)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the spec: JSON if the name ends in .json, else YAML."""
        from treetrace.render.files import open_sink
        from treetrace.spec.writer import spec_text

        text = spec_text(self.structure, "json" if Path(path).suffix.lower() == ".json" else "yaml")
        with open_sink(Path(path)) as sink:
            sink.write(text)

    def with_options(
        self,
        *,
        near: str | Sequence[str] = (),
        missing: str | Sequence[str] = (),
        decimal: str | None = None,
        date_format: str | None = None,
    ) -> "Tree":
        """The same tree, routing as under the command-line options of these names."""
        if decimal not in (None, ".", ","):
            raise TreetraceError(f'The decimal mark is "." or ",", not "{decimal}".')
        tree = Tree(self.structure, self.warnings)
        tree._near = [near] if isinstance(near, str) else near
        markers = (missing,) if isinstance(missing, str) else tuple(map(str, missing))
        tree._options = ReadOptions(decimal=decimal, date_format=date_format, missing=markers)
        tree._make_tracer()
        return tree

    def _make_tracer(self) -> Tracer:
        self._tracer = Tracer(self.structure, self._options, parse_nearness(self.structure, self._near))
        return self._tracer

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tree) and self.structure == other.structure

    def __hash__(self) -> int:
        return hash(self.structure)

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_tracer": None}  # generated code does not pickle

    def __repr__(self) -> str:
        return f"<Tree {self.name or 'unnamed'!r} with {len(self.structure.leaves)} leaves>"


class Examined(NamedTuple):
    """A file read and proved as far as it goes. `source` is a spec's text, and empty for a model."""

    tree: model.Tree | None
    problems: list[Problem]
    file: str
    source: str = ""
    data: bytes = b""

    @property
    def errors(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.severity == "error"]

    def proved(self) -> Tree:
        if self.tree is None or self.errors:
            raise SpecError(self.errors, self.file, self.source)
        return Tree(self.tree, self.problems)


def load(path: str | os.PathLike[str], *, literal: bool = False) -> Tree:
    """Read a spec or a model file, and prove it. `literal` takes a printed tree's digits as exact.

    Raises SpecError, with all the problems, for an invalid spec, and TreetraceError for any other fault.
    """
    return examine(Path(path), literal).proved()


def from_sklearn(model: object, feature_names: Sequence[str] | None = None) -> Tree:
    """A fitted scikit-learn tree, alone or in a pipeline with one-hot encoding."""
    from treetrace.interop.sklearn import from_sklearn as convert

    with _collector_paused():
        tree = convert(model, feature_names)
        return Examined(tree, prove(tree), "the model").proved()


def examine(path: Path, literal: bool = False) -> Examined:
    file, data, source = str(path), read_bytes(path), ""
    with _collector_paused():
        if is_model(path, data):
            draft = Draft(read_model(data, file, literal), [])
        else:
            source = decode(data, file)
            draft = read_spec(source, file)
        problems = draft.problems + (prove(draft.tree, draft.unsound) if draft.tree else [])
    problems.sort(key=lambda problem: problem.position or (0, 0))
    return Examined(draft.tree, problems, file, source, data)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Loading makes many objects that all stay alive; looking for garbage among them doubles its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
