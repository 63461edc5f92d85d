"""What happens at one split: the steps of "A route" in docs/spec.md, on the sets that the proof used."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from operator import itemgetter
from typing import Any, NamedTuple

from treetrace.engine.crossings import Crossing, CrossingFinder
from treetrace.logic.regions import normalised
from treetrace.model.axes import Value
from treetrace.model.conditions import Condition, Formula, Literal, Subject, Test, features_in, tests_in
from treetrace.model.notation import show_subject
from treetrace.model.space import Space, compute
from treetrace.model.tree import STOP, Node
from treetrace.records.cells import Cell, Row, RowReader
from treetrace.records.faults import CellError

HALT = -1


class Invalid(NamedTuple):
    name: str
    cell: Cell
    reason: str
    cure: str


class Findings(NamedTuple):
    """All that is worth telling about a decision. The default is that a branch was simply true."""

    entry: int | None = None
    """The fallback entry that decided."""
    undecided: bool = False
    missing: tuple[str, ...] = ()
    invalid: tuple[Invalid, ...] = ()
    crossings: tuple[Crossing, ...] = ()
    respelt: tuple[tuple[str, Cell, str], ...] = ()
    """Each feature matched loosely, with its cell and the level."""


@dataclass(frozen=True, eq=False, slots=True)
class Decision:
    """`branch` is the index of the child taken, or HALT. Equal decisions are one object."""

    node: Node
    branch: int
    findings: Findings | None
    trials: tuple[tuple[Subject, Value], ...]
    """For each crossing with a value across, that value: the record is routed again with it."""

    @classmethod
    def of(cls, key: tuple[Node, int, Findings]) -> "Decision":
        node, branch, findings = key
        trials = tuple((c.test.subject, c.other.value) for c in findings.crossings if c.other)
        return cls(node, branch, findings if branch == HALT or findings != Findings() else None, trials)


class AlteredRow(list[Cell]):
    """A row that asks what would happen if only a formula's value were different."""

    alteration: tuple[Formula, Fraction]


class _InvalidError(Exception):
    pass


class SplitDecider:
    """Decides from a key, which holds just the cells that the split can read, so that answers can be kept."""

    def __init__(self, node: Node, space: Space, rows: RowReader, finder: CrossingFinder | None) -> None:
        assert node.split is not None
        self.node, self.split, self.space, self.rows, self.finder = node, node.split, space, rows, finder
        self.tests = [test for condition in self.split.conditions() for test in tests_in(condition)]
        self.subjects = list(dict.fromkeys(test.subject for test in self.tests))
        self.needed = features_in(*self.split.conditions())
        self.names = [name for name in features_in(*self.split.all_conditions()) if name in rows.columns]
        self.key = self._key_function()

    def _key_function(self) -> Callable[[Row], Any]:
        columns = [self.rows.columns[name] for name in self.names]
        tests = (test for condition in self.split.all_conditions() for test in tests_in(condition))
        if columns and not any(isinstance(test.subject, Formula) for test in tests):
            return itemgetter(*columns)
        return lambda row: (*(row[column] for column in columns), getattr(row, "alteration", None))

    def decide(self, key: Any) -> tuple[int, Findings]:
        cells = key if isinstance(key, tuple) else (key,)
        record = _Record(self.rows, dict(zip(self.names, cells, strict=False)))
        record.alteration = cells[-1] if len(cells) > len(self.names) else None
        try:
            record.read(self.needed, self.subjects)
            undecided = self.split.undecided is not None and self.space.holds(self.split.undecided, record.values)
            for index, child in enumerate(() if undecided else self.split.children):
                if self.space.holds(child.when, record.values):
                    return index, self._findings(record, child.when, self.tests)
            return self._fall_back(record, undecided)
        except _InvalidError:
            return HALT, Findings(invalid=tuple(record.invalid))

    def _fall_back(self, record: "_Record", undecided: bool) -> tuple[int, Findings]:
        tests, branch, chosen, taken = list(self.tests), HALT, None, None
        for position, entry in enumerate(self.split.fallback):
            own = tests_in(entry.when)
            record.read(features_in(entry.when), [test.subject for test in own])
            tests += own
            if self.space.holds(entry.when, record.values):
                ids = [child.id for child in self.split.children]
                branch, chosen, taken = (
                    HALT if entry.go == STOP else ids.index(entry.go),
                    position,
                    entry.when,
                )
                break
        missing = tuple(name for name, value in record.values.items() if value is None and isinstance(name, str))
        findings = self._findings(record, taken, tests)
        return branch, findings._replace(entry=chosen, undecided=undecided, missing=missing)

    def _findings(self, record: "_Record", taken: Condition | None, tests: list[Test]) -> Findings:
        if self.finder is None:
            return Findings()
        crossings = self.finder.find(self.node, [*tests_in(taken), *tests] if taken else tests, record.values)
        return Findings(crossings=crossings, respelt=tuple(record.respelt))


class _Record:
    """The values read so far at a split."""

    def __init__(self, rows: RowReader, cells: dict[str, Cell]) -> None:
        self.rows = rows
        self.cells = cells
        self.alteration: tuple[Formula, Fraction] | None = None
        self.values: dict[Subject, Value] = {}
        self.invalid: list[Invalid] = []
        self.respelt: list[tuple[str, Cell, str]] = []

    def read(self, names: Sequence[str], subjects: Sequence[Subject]) -> None:
        for name in names:
            if name not in self.values:
                cell = self.cells.get(name)
                self.values[name], fault, respelt = self.rows.readers[name].read(cell)
                if fault:
                    self._reject(name, cell, fault)
                elif respelt:
                    self.respelt.append((name, cell, self.values[name]))
        for subject in () if self.invalid else subjects:
            if isinstance(subject, Formula):
                self._compute(subject)
        if self.invalid:
            raise _InvalidError

    def _compute(self, formula: Formula) -> None:
        try:
            self.values[formula] = compute(formula, self.values)
        except ZeroDivisionError:
            divisor = formula.divisor or ""
            self._reject(divisor, self.cells[divisor], CellError(f"makes {show_subject(formula)} divide by zero"))
        if self.alteration:
            altered, value = self.alteration
            own, other = (normalised(Test(f, "=", (Literal("1"),))) for f in (formula, altered))
            if own.subject == other.subject:
                self.values[formula] = value if own.literals == other.literals else -value

    def _reject(self, name: str, cell: Cell, fault: CellError) -> None:
        self.invalid.append(Invalid(name, cell, fault.reason, fault.cure))
