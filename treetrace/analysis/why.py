"""Why a record does or does not reach a leaf, and the change that would take it there."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from treetrace.analysis.changes import INVALID, ChangeFinder, RecordValues
from treetrace.analysis.writing import CellWriter
from treetrace.engine.jobs import BatchRouter
from treetrace.engine.router import Router
from treetrace.engine.routes import Route
from treetrace.engine.summary import Summary
from treetrace.logic.rules import RuleBook, stop_condition
from treetrace.model.conditions import ALWAYS, PRESENT, Condition, Test, negate, not_true, tests_in
from treetrace.model.errors import LimitError, TreetraceError, did_you_mean
from treetrace.model.memo import Memo
from treetrace.model.numbers import is_number
from treetrace.model.tree import Node, Tree
from treetrace.records.cells import Row, RowReader
from treetrace.records.columns import loose
from treetrace.records.header import Layout
from treetrace.records.options import ReadOptions
from treetrace.records.rows import Batch
from treetrace.records.table import row_reader

_LISTED = 12


class Question(NamedTuple):
    """Any of the `goals` will do. The `kept` features may not change."""

    tree: Tree
    goals: Sequence[Node]
    kept: frozenset[str] = frozenset()


class Verdict(NamedTuple):
    condition: Condition
    status: str
    """held, failed or unknown."""


class Answer(NamedTuple):
    """`leaf` is the goal that the record reaches, or that it comes nearest to."""

    route: Route
    leaf: Node
    verdicts: list[Verdict]
    changes: dict[str, str] | None
    """New cells by feature: none for a record that is there already, and None if nothing gets there."""
    obstacle: str | None = None
    """Why nothing does: keep, formula, unreachable, malformed or limit."""

    @property
    def satisfied(self) -> bool:
        return self.route.leaf is self.leaf


def leaves_predicting(tree: Tree, wanted: str) -> list[Node]:
    """A number matches by value, and a class exactly or, where just one fits, in any letter case."""
    by_prediction: dict[float | str | None, list[Node]] = {}
    for leaf in tree.leaves:
        by_prediction.setdefault(tree.target.prediction(leaf.result), []).append(leaf)
    key = float(wanted) if tree.target.type == "number" and is_number(wanted.strip()) else wanted
    fits = (
        [key] if key in by_prediction else [p for p in by_prediction if str(p).casefold() == wanted.strip().casefold()]
    )
    if len(fits) == 1:
        return by_prediction[fits[0]]
    texts = [str(tree.target.text(leaves[0].result)) for leaves in by_prediction.values()]
    if isinstance(key, float):
        texts.sort(key=lambda text: abs(float(text) - key))
    more = f" and {len(texts) - _LISTED:,} more" if len(texts) > _LISTED else ""
    raise TreetraceError(f'No leaf predicts "{wanted}". The tree predicts {", ".join(texts[:_LISTED])}{more}.')


def features_named(tree: Tree, names: Iterable[str]) -> frozenset[str]:
    """For --keep. Names match as headers do, and one that is no feature's may be several between commas."""
    found, known = set(), set(map(loose, tree.features))
    for name in (part for text in names for part in ([text] if loose(text) in known else text.split(","))):
        fits = [name] if name in tree.features else [other for other in tree.features if loose(other) == loose(name)]
        if len(fits) != 1:
            advice = did_you_mean(name, tree.features) or f" It reads {', '.join(tree.used_features) or 'nothing'}."
            raise TreetraceError(f'--keep names "{name}", which the tree does not read.{advice}')
        found.add(fits[0])
    return frozenset(found)


class Inquiry:
    """Answers one question for rows of one layout."""

    def __init__(self, question: Question, rows: RowReader, options: ReadOptions) -> None:
        self._tree, goals, self._kept = question
        self._goals = dict.fromkeys(goals)
        self._rows = rows
        self._options = options
        self._writer = CellWriter(rows)
        self._finder = ChangeFinder(self._tree, self._writer, goals)
        self._rules = RuleBook(self._tree)
        self._clauses: Memo[Node, list[Condition]] = Memo(self._rule_of)
        # A change may fill in a feature that the records have no column for.
        columns = {name: column for column, name in enumerate(self._tree.used_features)}
        whole = RowReader(self._tree, columns, options)
        whole.readers = rows.readers
        self._what_if: Router[Node | None] = Router(self._tree, whole, lambda route: route.leaf, remarks=False)

    def answer(self, row: Row, route: Route) -> Answer:
        if route.leaf in self._goals:
            return Answer(route, route.end, [Verdict(clause, "held") for clause in route.conjunction.clauses], {})
        first = next(iter(self._goals))
        if route.leaf is None and not route.decisions:
            return Answer(route, first, [Verdict(c, "unknown") for c in self._clauses[first]], None, "malformed")
        values = RecordValues(self._rows, row)
        leaf, changes, obstacle = self._way_there(row, values)
        return Answer(route, leaf or first, self._verdicts(leaf or first, values, route), changes, obstacle)

    def _way_there(self, row: Row, values: RecordValues) -> tuple[Node | None, dict[str, str] | None, str | None]:
        try:
            if found := self._nearest(row, values, self._kept):
                return *found, None
            if self._kept and (found := self._nearest(row, values, frozenset())):
                return found[0], None, "keep"
        except LimitError:
            return None, None, "limit"
        has_formula = any(not isinstance(subject, str) for subject in values)
        return None, None, "formula" if has_formula else "unreachable"

    def _nearest(self, row: Row, values: RecordValues, kept: frozenset[str]) -> tuple[Node, dict[str, str]] | None:
        """The router has the last word, since a change to a feature also moves any formula that reads it."""
        for leaf, cells in self._finder.proposals(values, kept):
            changes = {
                name: self._writer.blank[name] if cell is None else self._writer.localised(name, cell, self._options)
                for name, cell in cells.items()
            }
            changed = [changes.get(name, self._rows.cell(row, name)) for name in self._tree.used_features]
            if self._what_if.route([changed], 1)[0] is leaf:
                return leaf, changes
        return None

    def _rule_of(self, leaf: Node) -> list[Condition]:
        return self._rules.reaching(leaf).also(stop_condition(leaf.split) if leaf.split else ALWAYS).clauses

    def _verdicts(self, leaf: Node, values: RecordValues, route: Route) -> list[Verdict]:
        verdicts = [Verdict(clause, self._status(clause, values)) for clause in self._clauses[leaf]]
        if all(verdict.status == "held" for verdict in verdicts):
            verdicts += _unstated_conditions(route)
        return verdicts

    def _status(self, condition: Condition, values: RecordValues) -> str:
        if any(values[test.subject] is INVALID for test in tests_in(condition)):
            return "unknown"
        holds = self._tree.space.holds
        return "held" if holds(condition, values) else "failed" if holds(negate(condition), values) else "unknown"


def _unstated_conditions(route: Route) -> list[Verdict]:
    """What stopped a record that satisfies the leaf's rule: a rule is silent on invalid and undecided values."""
    split, findings = route.end.split, route.decisions[-1].findings if route.decisions else None
    if findings and findings.invalid:
        return [Verdict(Test(invalid.name, PRESENT), "unknown") for invalid in findings.invalid]
    return (
        [Verdict(not_true(split.undecided, findings.missing), "failed")]
        if findings and split and split.undecided
        else []
    )


AnswerWriter = Callable[[int, list[str], Answer], str]
"""From a record's number, its cells and its answer."""


class WhyJob:
    """See `stream.Job`. Its result counts the records that are there, can get there and cannot."""

    numbered = True

    def __init__(
        self,
        question: Question,
        layout: Layout,
        options: ReadOptions,
        writer: Callable[[Question, Layout, RowReader], AnswerWriter],
    ) -> None:
        reader = row_reader(question.tree, layout, options)
        self._inquiry = Inquiry(question, reader, options)
        self._write = writer(question, layout, reader)
        self._batches: BatchRouter[Route] = BatchRouter(
            Router(question.tree, reader, lambda r: r, remarks=False), layout
        )
        self._counts: Counter[str] = Counter()

    def prepare(self, records: int) -> None:
        self._batches.router.prepare(records)

    def process(self, batch: Batch, first_row: int) -> str:
        rows = list(batch.rows(self._batches.last_column))
        answers = list(map(self._inquiry.answer, rows, self._batches.route(batch, rows)))
        self._counts.update("satisfied" if a.satisfied else "changeable" if a.changes else "stuck" for a in answers)
        return "".join(map(self._write, range(first_row, first_row + len(rows)), rows, answers))

    def result(self) -> tuple[Summary, Counter[str]]:
        return self._batches.summary(), self._counts
