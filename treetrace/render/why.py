"""The answers of `why`, as text and as JSON Lines."""

from collections import Counter
from collections.abc import Iterator

from treetrace.analysis.why import Answer, Question, Verdict
from treetrace.engine.notes import listed
from treetrace.model.conditions import Condition, features_in
from treetrace.model.memo import Memo
from treetrace.model.notation import show, show_subject
from treetrace.model.tree import Node
from treetrace.records.cells import RowReader
from treetrace.records.header import Layout
from treetrace.render.json_text import to_json
from treetrace.render.results import result_text
from treetrace.render.text import WIDTH, Palette, labelled, pad, paragraph, plural, safe, width_of, wrap
from treetrace.render.trace_text import value_text

_STYLES = {"held": "green", "failed": "bold red", "unknown": "yellow"}
_WIDEST_CONDITION = 36
_LABEL = len("unknown  ")
_OBSTACLES = {
    "keep": "Nothing gets there without changing {}.",
    "formula": "Nothing gets there without changing a weighted sum or a ratio, and no change to one is proposed.",
    "unreachable": "Nothing gets there: no valid record reaches this leaf.",
    "malformed": "Nothing can be proposed for a malformed record.",
    "limit": "The search for a change stopped at its limit: fallbacks leave too many routes to try.",
}
_REMEMBERED = 20_000


def obstacle_text(question: Question, answer: Answer) -> str | None:
    return answer.obstacle and _OBSTACLES[answer.obstacle].format(listed(sorted(question.kept), "or"))


def why_summary(counts: Counter[str]) -> str:
    return paragraph(
        f"{plural(counts.total(), 'record')}: {counts['satisfied']:,} already there, "
        f"{counts['changeable']:,} with a change that gets there, {counts['stuck']:,} with none."
    )


def _text_and_features(condition: Condition) -> tuple[str, tuple[str, ...]]:
    return show(condition), features_in(condition)


class WhyJson:
    def __init__(self, question: Question, layout: Layout, rows: RowReader) -> None:
        self._question = question
        self._rows = rows
        self._conditions = Memo(_text_and_features, _REMEMBERED)

    def __call__(self, number: int, row: list[str], answer: Answer) -> str:
        rows, conditions = self._rows, []
        for condition, status in answer.verdicts:
            text, names = self._conditions[condition]
            values = {name: rows.readers[name].native(rows.cell(row, name)) for name in names}
            conditions.append({"condition": text, "status": status, "values": values})
        line = {
            "row": number,
            "satisfied": answer.satisfied,
            "leaf": answer.leaf.id,
            "failed": [item["condition"] for item in conditions if item["status"] != "held"],
            "changes": answer.changes,
            "prediction": self._question.tree.target.prediction(answer.leaf.result),
            "reached": answer.route.leaf and answer.route.leaf.id,
            "conditions": conditions,
            "reason": obstacle_text(self._question, answer),
        }
        return to_json(line) + "\n"


class WhyText:
    def __init__(self, paint: Palette, question: Question, layout: Layout, rows: RowReader) -> None:
        self._paint = paint
        self._question = question
        self._rows = rows
        self._has_label = layout.has_label
        self._conditions = Memo(_text_and_features, _REMEMBERED)

    def __call__(self, number: int, row: list[str], answer: Answer) -> str:
        label = f"  {safe(row[0])}" if self._has_label and row[0] else ""
        title = f"{self._paint(f'Record {number}', 'bold')}{label}\n"
        return "".join([title, paragraph(self._headline(answer)), *self._lines(row, answer), "\n"])

    def _headline(self, answer: Answer) -> str:
        aim, reached = self._leaf_text(answer.leaf), answer.route.leaf
        if answer.satisfied:
            return f"Reaches {aim}{' by a fallback' * (answer.route.status == 'fallback')}."
        return f"Does not reach {aim}. It {f'reaches {self._leaf_text(reached)}' if reached else 'is undetermined'}."

    def _leaf_text(self, leaf: Node) -> str:
        return f"leaf {leaf.id} ({result_text(self._question.tree.target, leaf.result)})"

    def _lines(self, row: list[str], answer: Answer) -> Iterator[str]:
        widths = (width_of(safe(self._conditions[verdict.condition][0])) for verdict in answer.verdicts)
        column = max((width for width in widths if width <= _WIDEST_CONDITION), default=0)
        yield from (self._verdict(row, verdict, column) for verdict in answer.verdicts)
        for note in answer.route.notes if answer.route.status != "ok" else ():
            yield labelled("Note", note.text, "  ", _LABEL, self._paint)
        for index, (name, cell) in enumerate((answer.changes or {}).items()):
            new = value_text(self._rows.readers[name], cell)
            change = f"{show_subject(name)} from {self._value(row, name)} to {new}"
            yield labelled("and" if index else "Change", change, "  ", _LABEL, self._paint)
        if obstacle := obstacle_text(self._question, answer):
            yield paragraph(obstacle, "  ")

    def _verdict(self, row: list[str], verdict: Verdict, column: int) -> str:
        """The condition, and its values beside it or, if it is long, below it."""
        text, names = self._conditions[verdict.condition]
        start = f"  {self._paint(verdict.status, _STYLES[verdict.status])}{' ' * (_LABEL - len(verdict.status))}"
        margin = "\n" + " " * (2 + _LABEL)
        below = margin + " " * (column + 3)
        values = below.join(f"{safe(show_subject(name))} = {self._value(row, name)}" for name in names)
        if width_of(safe(text)) <= column:
            return f"{start}{pad(safe(text), column)}   {values}".rstrip() + "\n"
        return f"{start}{margin.join(wrap(text, WIDTH - 2 - _LABEL))}{below}{values}\n"

    def _value(self, row: list[str], name: str) -> str:
        columns = self._rows.columns
        return value_text(self._rows.readers[name], row[columns[name]]) if name in columns else "(missing)"
