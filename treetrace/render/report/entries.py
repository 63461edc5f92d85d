"""The report's two lists: rules and records. Each entry names the card where its path ends."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from markupsafe import Markup

from treetrace.analysis.evaluation import Evaluation, LeafFigures
from treetrace.analysis.samples import KINDS, TracedRecord, kind_of
from treetrace.engine.routes import Step
from treetrace.logic.rules import Rule, RuleBook
from treetrace.model.conditions import Condition, features_in
from treetrace.model.notation import show, show_subject
from treetrace.model.tree import Node
from treetrace.render.evaluation_text import leaf_cells, percent_text
from treetrace.render.picture.diagram import Card, Diagram
from treetrace.render.picture.wording import amount, record_outcome
from treetrace.render.results import clause_phrases, figures, result_text
from treetrace.render.text import plural

_LONG_RECORD = 50_000  # bytes: one of these must not keep all the others out


class Place(NamedTuple):
    """The number of the last card on a path. The path goes on below it, if it `is_folded`."""

    card: int
    is_folded: bool


class RuleEntry(NamedTuple):
    place: Place
    leaf: str
    result: str
    colour: str
    rule: list[str]
    facts: list[tuple[str, str]]
    boundaries: list[str]


class StepEntry(NamedTuple):
    condition: str
    values: str
    remarks: list[str]


class RecordEntry(NamedTuple):
    place: Place | None
    fallbacks: list[int]
    """The cards that it reached by fallback."""
    record: TracedRecord
    kinds: list[str]
    outcome: str
    steps: list[StepEntry]
    rule: list[str]
    unused: str
    """The values that no step shows."""


class Entries:
    def __init__(self, diagram: Diagram, evaluation: Evaluation | None) -> None:
        self._diagram, self._tree, self._evaluation = diagram, diagram.tree, evaluation
        self._shown = {card.node: card for card in diagram.cards}
        self._cards: dict[Node, Card] = {}
        for node in self._tree.nodes:
            self._cards[node] = self._shown.get(node) or self._cards[self._tree.parents[node]]

    def rules(self) -> Iterator[RuleEntry]:
        observed = {leaf.node: leaf for leaf in self._evaluation.leaves} if self._evaluation else {}
        for rule in RuleBook(self._tree).rules(self._tree.leaves):
            node = rule.node
            result, colour = result_text(self._tree.target, node.result), self._diagram.colours.swatch(node)
            facts = [*self._cover(rule, observed.get(node)), *_facts(rule)]
            phrases = clause_phrases(rule.clauses)
            yield RuleEntry(self._place(node), node.id, result, colour, phrases, facts, _boundaries(rule))

    def record(self, record: TracedRecord) -> RecordEntry:
        route = record.route
        fallbacks = [step.to for step in route.steps if step.by_fallback and step.to is not step.node]
        read = features_in(*(step.condition for step in route.steps))
        return RecordEntry(
            self._place(route.end) if route.leaf or route.decisions else None,
            [self._shown[node].number for node in fallbacks if node in self._shown],
            record,
            _kinds(record),
            record_outcome(self._tree, record),
            [StepEntry(show(s.condition), _values(record, s.condition), _remarks(s)) for s in route.steps],
            clause_phrases(route.conjunction.clauses),
            _pairs(record, [name for name in record.cells if name not in read]),
        )

    def _place(self, node: Node) -> Place:
        return Place(self._cards[node].number, node not in self._shown)

    def _cover(self, rule: Rule, leaf: LeafFigures | None) -> Iterator[tuple[str, str]]:
        cover, total = rule.node.result.cover(), self._diagram.covers[self._tree.root]
        if cover is not None:
            share = f" ({percent_text(cover / total)})" if total else ""
            passing = ", counting those that go on below" * bool(rule.node.split)
            yield "Cover", f"{amount(cover)} in training{share}{passing}"
        if leaf and self._evaluation:
            share = f" ({percent_text(leaf.share)})" * bool(leaf.records)
            yield "Reached by", plural(leaf.records, "record") + share
            if leaf.scored:
                cells = leaf_cells(self._evaluation, leaf)
                about = f"rate of {self._evaluation.positive or rule.prediction}" if leaf.counts else "mean"
                yield "Observed", f"{about}: {cells['Observed' if leaf.counts else 'Observed mean']}"


class Listed(NamedTuple):
    kind: str
    html: Markup


def listed_records(records: Sequence[TracedRecord], html: Callable[[TracedRecord], str], room: int) -> list[Listed]:
    """As many of the most deserving as fit in so many bytes, by kind and then by row."""
    listed = []
    for record in records:
        text = html(record)
        if (size := len(text.encode())) > room:
            if size < _LONG_RECORD:
                break
            continue
        room -= size
        listed.append((KINDS.index(kind_of(record.route)), record.row, Markup(text)))
    return [Listed(KINDS[rank], text) for rank, _, text in sorted(listed)]


def _facts(rule: Rule) -> Iterator[tuple[str, str]]:
    yield from ((label, " ".join(phrases)) for label, phrases in figures(rule.node.result) if label != "n")
    if rule.fallback:
        yield "Fallback", "records stop here" if rule.node.split else "can also bring records here"
    if rule.node.note:
        yield "About", " ".join(rule.node.note.split())


def _boundaries(rule: Rule) -> list[str]:
    sides: dict[str, list[str]] = {"included": [], "excluded": []}
    for boundary in rule.boundaries:
        sides["included" if boundary.included else "excluded"].append(f"{boundary.feature} = {boundary.threshold}")
    return [f"{side}: {', '.join(values)}" for side, values in sides.items() if values]


def _kinds(record: TracedRecord) -> list[str]:
    """Its status, and `boundary` if it is on one."""
    is_on_boundary = any(note.kind == "boundary" for note in record.route.notes)
    return [record.route.status] + ["boundary"] * is_on_boundary


def _remarks(step: Step) -> list[str]:
    return sorted({kind for _, kind in step.remarks}) + ["fallback"] * step.by_fallback


def _values(record: TracedRecord, condition: Condition) -> str:
    return _pairs(record, features_in(condition))


def _pairs(record: TracedRecord, names: Sequence[str]) -> str:
    return ", ".join(f"{show_subject(name)} = {record.value(name)}" for name in names)
