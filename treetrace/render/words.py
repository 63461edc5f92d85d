"""Conditions in plain English."""

from collections.abc import Mapping, Sequence

from treetrace.engine.notes import listed
from treetrace.model.conditions import Condition, Junction, Test
from treetrace.model.features import Feature
from treetrace.model.notation import is_range, show_literal, show_subject

_AMOUNTS = {"<": "less than", "<=": "at most", ">": "more than", ">=": "at least"}
_DATES = {"<": "before", "<=": "on or before", ">": "after", ">=": "on or after"}
_RANKS = {"<": "below", "<=": "at most", ">": "above", ">=": "at least"}


def clause_words(clauses: Sequence[Condition], features: Mapping[str, Feature]) -> list[str]:
    """A rule in phrases."""
    texts = [_words(clause, features, nested=len(clauses) > 1) for clause in clauses] or ["always"]
    return [texts[0], *(f"and {text}" for text in texts[1:])]


def _words(condition: Condition, features: Mapping[str, Feature], nested: bool) -> str:
    if isinstance(condition, Test):
        feature = _feature(condition, features)
        return f"{feature.label or feature.name} is {_predicate(condition, feature)}"
    if not condition.parts:
        return "always" if condition.operator == "and" else "never"
    if _is_range(condition) and isinstance(high := condition.parts[1], Test):
        return f"{_words(condition.parts[0], features, False)} but {_predicate(high, _feature(high, features))}"
    text = f" {condition.operator} ".join(
        f"({_words(part, features, False)})" if isinstance(part, Junction) and not _is_range(part)
        else _words(part, features, False)
        for part in condition.parts
    )  # fmt: skip
    return f"({text})" if nested and condition.operator == "or" else text


def _is_range(condition: Junction) -> bool:
    return condition.operator == "and" and len(condition.parts) == 2 and is_range(*condition.parts)


def _feature(test: Test, features: Mapping[str, Feature]) -> Feature:
    return features[test.subject] if isinstance(test.subject, str) else Feature(show_subject(test.subject))


def _predicate(test: Test, feature: Feature) -> str:
    if not test.literals:
        return test.operator.removeprefix("is ")
    values = [show_literal(literal) for literal in test.literals]
    unit = f" {feature.unit}" if feature.unit else ""
    if test.operator in _AMOUNTS:
        words = {"date": _DATES, "category": _RANKS}.get(feature.type, _AMOUNTS)
        return f"{words[test.operator]} {values[0]}{unit}"
    if test.operator in ("=", "in"):
        return listed(values, "or") + unit
    return (f"not {values[0]}" if len(values) == 1 else f"none of {listed(values, 'or')}") + unit
