"""The router: compiled code for the ordinary record, and a report of whatever was not ordinary."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from treetrace.engine.compiler import Compiler
from treetrace.engine.crossings import CrossingFinder
from treetrace.engine.decisions import HALT, AlteredRow, Decision, Findings, SplitDecider
from treetrace.engine.nearness import Nearness
from treetrace.engine.notes import malformed_note
from treetrace.engine.routes import Explainer, Route
from treetrace.engine.summary import Summary
from treetrace.model.axes import Value
from treetrace.model.conditions import Subject
from treetrace.model.memo import Memo
from treetrace.model.tree import Node, Tree
from treetrace.records.cells import Cell, Row, RowReader

T = TypeVar("T")

# Compiling a split costs as much as routing a few hundred records, so a small job compiles small
# functions, on first use. A large one gains from having the whole tree in one.
_FEW_SPLITS = 7
_MANY_SPLITS = 4096
_RECORDS_PER_SPLIT = 16
_REMEMBERED = 20_000


class _HaltError(Exception):
    """The record ends at a split: it is undetermined, or a fallback stops it."""


@dataclass(slots=True)
class _Known(Generic[T]):
    route: Route
    output: T
    records: int = 0


class Router(Generic[T]):
    """Routes rows of one layout. `present` turns each distinct route, once, into what the caller wants.

    With `remarks` off there are no boundary, near, float32 or spelling notes, which spares their work.
    """

    def __init__(
        self,
        tree: Tree,
        rows: RowReader,
        present: Callable[[Route], T],
        nearness: Nearness | None = None,
        remarks: bool = True,
    ) -> None:
        self.tree = tree
        self.rows = rows
        self._present = present
        self._explainer = Explainer(tree)
        self._compiler = Compiler(tree, rows, nearness or {})
        self._finder = CrossingFinder(tree, rows, nearness or {}) if remarks else None
        self._summary = Summary()
        self._outputs: list[T | None] = [None] * len(tree.nodes)
        self._known: dict[tuple[object, ...], _Known[T]] = {}
        self._known_limit = _REMEMBERED // (1 + len(tree.used_features) // 20)
        self._deciders: Memo[int, SplitDecider] = Memo(self._decider)
        self._decisions: Memo[tuple[int, Any], Decision] = Memo(self._decision, _REMEMBERED)
        self._distinct: Memo[tuple[Node, int, Findings], Decision] = Memo(Decision.of, _REMEMBERED)
        self._subtrees: Memo[int, Callable[..., int]] = Memo(self._compile_subtree)
        self._number = rows.number.reader(float_safe=False)
        self._names: dict[str, Any] = {
            "decide": self._decide,
            "descend": self._subtrees.__getitem__,
            "Halt": _HaltError,
        }
        self._routed = self._splits = self._next_growth = 0
        self._function: Callable[..., Iterator[Any]]

    def route(self, rows: Iterable[Row], count: int, float_safe: bool = False) -> list[T]:
        """What `present` gave for each of `count` rows. `float_safe` says that no cell is None or like `1_0`."""
        self._routed += count
        if self._routed >= self._next_growth:
            self.prepare(self._routed)
        self._number = self.rows.number.reader(float_safe)
        return list(self._function(rows, self._number, self._outputs, self._finish))

    def prepare(self, records: int) -> None:
        """Compile as much at once as pays for so many records."""
        splits = max(_FEW_SPLITS, min(_MANY_SPLITS, records // _RECORDS_PER_SPLIT))
        if splits > self._splits:
            self._function = self._compile(self.tree.root, splits, is_whole=True)
            self._splits = splits
        is_all = self._splits >= min(_MANY_SPLITS, len(self.tree.nodes) // 2)
        self._next_growth = 2**62 if is_all else 32 * self._splits * _RECORDS_PER_SPLIT

    def malformed(self, cells: list[str], width: int) -> T:
        """For a record that does not have the header's width."""
        route = Route(self._explainer, self.tree.root, malformed=malformed_note(cells, width))
        self._routed += 1
        self._summary.count(route, 1)
        return self._present(route)

    def summary(self) -> Summary:
        """Of all the records routed so far."""
        for known in self._known.values():
            if known.records:
                self._summary.count(known.route, known.records)
                known.records = 0
        self._summary.records = self._routed
        return self._summary

    def _compile(self, top: Node, splits: int, is_whole: bool) -> Any:
        code, leaves = self._compiler.compile(top, splits, is_whole)
        for leaf in leaves:
            number = self._compiler.numbers[leaf]
            if self._outputs[number] is None:
                self._outputs[number] = self._present(Route(self._explainer, leaf))
        self._names.update(self._compiler.constants)
        defined: dict[str, Any] = {}
        exec(code, self._names, defined)
        return defined["function"]

    def _compile_subtree(self, number: int) -> Any:
        return self._compile(self.tree.nodes[number], max(_FEW_SPLITS, self._splits // 64), is_whole=False)

    def _decider(self, number: int) -> SplitDecider:
        return SplitDecider(self.tree.nodes[number], self.tree.space, self.rows, self._finder)

    def _decision(self, key: tuple[int, Any]) -> Decision:
        decider = self._deciders[key[0]]
        return self._distinct[decider.node, *decider.decide(key[1])]

    def _decide(self, number: int, row: Row, events: list[Decision]) -> int:
        decision = self._decisions[number, self._deciders[number].key(row)]
        if decision.findings:
            events.append(decision)
        if decision.branch == HALT:
            raise _HaltError
        return decision.branch

    def _finish(self, end: int | None, row: Row, events: list[Decision]) -> T:
        """The output for a record with something to tell. `end` is None if it halted."""
        others: tuple[Node | None, ...] = ()
        for decision in events:
            for subject, value in decision.trials:
                others += (self._leaf_with(row, subject, value),)
        key = (end, *events, *others)
        known = self._known.get(key)
        if known is None:
            if len(self._known) >= self._known_limit:
                self.summary()
                self._known.clear()
            node = events[-1].node if end is None else self.tree.nodes[end]
            route = Route(self._explainer, node, tuple(events), others)
            known = self._known[key] = _Known(route, self._present(route))
        events.clear()
        known.records += 1
        return known.output

    def _leaf_with(self, row: Row, subject: Subject, value: Value) -> Node | None:
        """Where the record would end if only that one value were different."""
        changed: list[Cell]
        if isinstance(subject, str):
            changed = list(row)
            changed[self.rows.columns[subject]] = value
        else:
            changed = AlteredRow(row)
            changed.alteration = (subject, value)
        (leaf,) = self._function((changed,), self._number, self.tree.nodes, self._leaf_reached)
        return leaf  # type: ignore[no-any-return]

    def _leaf_reached(self, end: int | None, row: Row, events: list[Decision]) -> Node | None:
        if end is not None:
            return self.tree.nodes[end]
        last = events[-1]
        return last.node if last.findings and last.findings.entry is not None else None
