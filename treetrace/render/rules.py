"""A tree's rules as text, JSON, CSV or Markdown."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from treetrace.logic.rules import Rule
from treetrace.model.numbers import number_text
from treetrace.model.tree import Tree
from treetrace.render.json_text import json_list, to_json
from treetrace.render.results import clause_phrases, figures, if_then, result_text, with_commas
from treetrace.render.text import WIDTH, Palette, labelled, paragraph, plural, safe, wrap
from treetrace.render.trace_csv import csv_line
from treetrace.render.words import clause_words


@dataclass(frozen=True)
class RuleViews:
    """With `words`, rules are in plain English."""

    tree: Tree
    rules: Sequence[Rule]
    words: bool = False

    def text(self, paint: Palette) -> Iterator[str]:
        tree = self.tree
        if len(self.rules) == len(tree.leaves):
            about = f" for {tree.target.name}" if tree.target.name else ""
            yield paragraph(f"{tree.name or 'The tree'}: {plural(len(self.rules), 'rule')}{about}") + "\n"
        details = [self._details(rule) for rule in self.rules]
        label_width = 2 + max(len(label) for entries in details for label, _ in entries)
        for index, (rule, entries) in enumerate(zip(self.rules, details, strict=True)):
            title = wrap(f"Leaf {rule.leaf}: {result_text(tree.target, rule.node.result)}", WIDTH)
            yield "\n" * (index > 0) + "".join(paint(line, "bold green") + "\n" for line in title)
            yield from (labelled(label, phrases, "   ", label_width, paint) for label, phrases in entries)

    def json(self) -> Iterator[str]:
        yield json_list([self._data(rule) for rule in self.rules]) + "\n"

    def csv(self) -> Iterator[str]:
        yield csv_line(["leaf", "rule", "prediction", "n", "probabilities", "boundaries", "fallback"])
        for rule in self.rules:
            prediction = self.tree.target.text(rule.node.result) or ""
            n = "" if rule.n is None else str(rule.n)
            shares = to_json(rule.probabilities) if rule.probabilities else ""
            fallback = "yes" if rule.fallback else "no"
            yield csv_line([rule.leaf, self._rule(rule), prediction, n, shares, " ".join(boundaries(rule)), fallback])

    def markdown(self) -> Iterator[str]:
        details = [dict(self._details(rule)[1:]) for rule in self.rules]
        labels = list(dict.fromkeys(label for entries in details for label in entries))
        yield _markdown_row(["Leaf", "Rule", "Prediction", *labels])
        yield _markdown_row(["---"] * (3 + len(labels)))
        for rule, entries in zip(self.rules, details, strict=True):
            texts = [
                result_text(self.tree.target, rule.node.result),
                *(" ".join(entries.get(k, ())) for k in labels),
            ]
            yield _markdown_row([rule.leaf, self._rule(rule), *texts])

    def _phrases(self, rule: Rule) -> list[str]:
        return clause_words(rule.clauses, self.tree.features) if self.words else clause_phrases(rule.clauses)

    def _rule(self, rule: Rule) -> str:
        return " ".join(self._phrases(rule)) if self.words else rule.rule

    def _details(self, rule: Rule) -> list[tuple[str, Sequence[str]]]:
        node, target = rule.node, self.tree.target
        outcome = target.text(node.result)
        if self.words:
            outcome = f"{target.name or 'the result'} is {result_text(target, node.result)}"
        details: list[tuple[str, Sequence[str]]] = [("Rule", if_then(self._phrases(rule), outcome))]
        cover, total = node.result.cover(), self.tree.root.result.cover()
        if cover is not None and total:
            details.append(("Cover", [f"{number_text(cover)} of {number_text(total)} training records"]))
        details += figures(node.result)
        if rule.boundaries:
            details.append(("Boundaries", boundaries(rule)))
        if rule.fallback:
            details.append(("Fallback", ["records stop here" if node.split else "can also bring records here"]))
        return details + ([("About", [node.note])] if node.note else [])

    def _data(self, rule: Rule) -> dict[str, object]:
        return {
            "leaf": rule.leaf,
            "rule": rule.rule,
            "prediction": rule.prediction,
            "n": rule.n,
            "probabilities": rule.probabilities,
            "boundaries": [boundary._asdict() for boundary in rule.boundaries],
            "counts": rule.counts,
            "fallback": rule.fallback,
        } | ({"words": self._rule(rule)} if self.words else {})


def boundaries(rule: Rule) -> list[str]:
    """Which side owns each threshold, in phrases."""
    sides = (f"{b.feature} = {b.threshold} is {'included' if b.included else 'excluded'}" for b in rule.boundaries)
    return with_commas(list(sides))


def _markdown_row(cells: Sequence[str]) -> str:
    """Only what Markdown would act on is escaped, so that the source stays readable."""
    active = r"[\\`*|~$]|\](?=[(\[])|<(?![ =])|&(?=[#\w]+;)|(?<![^\W_])_|_(?![^\W_])"
    return "| " + " | ".join(re.sub(active, r"\\\g<0>", safe(cell)) for cell in cells) + " |\n"
