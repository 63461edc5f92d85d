"""A node's result and figures, and a rule, as words."""

import math
from collections.abc import Sequence
from decimal import Decimal

from treetrace.model.conditions import Condition
from treetrace.model.notation import show, show_conjunct
from treetrace.model.numbers import WIDE, decimal_text, number_text
from treetrace.model.results import Result, Target


def result_text(target: Target, result: Result) -> str:
    """The prediction with its unit: `6200 dollars`, or with a scale `11.3333 (11333.3 dollars)`."""
    text = target.text(result)
    if text is None or target.type != "number":
        return text or ""
    unit = f" {target.unit}" if target.unit else ""
    if target.scale is None:
        return text + unit
    return f"{text} ({decimal_text(WIDE.normalize(WIDE.multiply(Decimal(text), Decimal(target.scale))))}{unit})"


def figures(result: Result) -> list[tuple[str, list[str]]]:
    """Each figure that the node has, under its label, in phrases that should stay whole."""
    found: list[tuple[str, list[str]]] = []
    if result.n is not None:
        found.append(("n", [str(result.n)]))
    if result.weight is not None:
        found.append(("Weight", [number_text(result.weight)]))
    if result.counts:
        found.append(("Counts", with_commas([f"{name} {number_text(n)}" for name, n in result.counts.items()])))
    if shares := result.shares():
        found.append(("Probabilities", with_commas([f"{c} {_share_text(result, c, p)}" for c, p in shares.items()])))
    return found


def _share_text(result: Result, name: str, share: float) -> str:
    """A long share of whole counts is given exactly as their fraction, with a reading aid beside it."""
    text, counts = number_text(share), result.counts or {}
    total = sum(counts.values())
    is_fraction = total and total % 1 == 0 and math.isclose(counts.get(name, 0) / total, share, rel_tol=1e-14)
    if len(text) <= 8 or not is_fraction:
        return text
    return f"{number_text(counts[name])}/{number_text(total)} ≈ {share:.4g}"


def with_commas(phrases: Sequence[str]) -> list[str]:
    return [*(f"{phrase}," for phrase in phrases[:-1]), *phrases[-1:]]


def clause_phrases(clauses: Sequence[Condition]) -> list[str]:
    """A rule in phrases, so that it wraps between its clauses."""
    if len(clauses) < 2:
        return [show(clauses[0]) if clauses else "always"]
    return [show_conjunct(clauses[0]), *(f"and {show_conjunct(clause)}" for clause in clauses[1:])]


def if_then(phrases: Sequence[str], prediction: str | None) -> list[str]:
    return [f"if {phrases[0]}", *phrases[1:], f"then {prediction}"]
