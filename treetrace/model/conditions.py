"""Conditions: tests joined by `and` and `or`.

There is no `not`: negation is pushed down to the tests, which three-valued logic allows. A condition
is then true exactly when it comes out true with every test on a missing value counted as false.
"""

from collections.abc import Collection, Iterable
from typing import NamedTuple, TypeAlias

MISSING = "is missing"
PRESENT = "is not missing"
ORDERINGS = frozenset({"<", "<=", ">", ">="})
MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "=": "=", "!=": "!="}
_OPPOSITES = {"<": ">=", "<=": ">", "=": "!=", "in": "not in", MISSING: PRESENT, "and": "or"}
NEGATED = _OPPOSITES | {after: before for before, after in _OPPOSITES.items()}


class Literal(NamedTuple):
    """A threshold or a level as typed. `quote` is the mark that stood around it, if any."""

    text: str
    quote: str = ""


class Term(NamedTuple):
    coefficient: str
    feature: str


class Formula(NamedTuple):
    """A weighted sum of its terms or, with a `divisor`, the ratio of its one term to that feature."""

    terms: tuple[Term, ...]
    divisor: str | None = None


Subject: TypeAlias = str | Formula
"""What a test is about: a feature's name, or a formula."""


class Test(NamedTuple):
    subject: Subject
    operator: str
    literals: tuple[Literal, ...] = ()


class Junction(NamedTuple):
    """Parts joined by `and` or `or`. Build one with `all_of` or `any_of`."""

    operator: str
    parts: tuple["Test | Junction", ...]


Condition: TypeAlias = Test | Junction
ALWAYS = Junction("and", ())
NEVER = Junction("or", ())


def join(operator: str, conditions: Iterable[Condition]) -> Condition:
    parts: dict[Condition, None] = {}
    for condition in conditions:
        if isinstance(condition, Test):
            parts[condition] = None
        elif condition.operator == operator:
            parts.update(dict.fromkeys(condition.parts))
        elif condition.parts:
            parts[condition] = None
        else:
            return condition
    return next(iter(parts)) if len(parts) == 1 else Junction(operator, tuple(parts))


def all_of(conditions: Iterable[Condition]) -> Condition:
    return join("and", conditions)


def any_of(conditions: Iterable[Condition]) -> Condition:
    return join("or", conditions)


def conjuncts(condition: Condition) -> tuple[Condition, ...]:
    return condition.parts if isinstance(condition, Junction) and condition.operator == "and" else (condition,)


def negate(condition: Condition) -> Condition:
    """True where the condition is false, and unknown where it is unknown."""
    if isinstance(condition, Test):
        return Test(condition.subject, NEGATED[condition.operator], condition.literals)
    return join(NEGATED[condition.operator], map(negate, condition.parts))


def not_true(condition: Condition, missing: Collection[str] | None = None) -> Condition:
    """True where the condition is false or unknown.

    Given the features that a record is `missing`, the result holds only what remains to be said of it.
    """
    if isinstance(condition, Junction):
        return join(NEGATED[condition.operator], (not_true(part, missing) for part in condition.parts))
    names = subject_features(condition.subject)
    if missing is not None and any(name in missing for name in names):
        return NEVER if condition.operator == MISSING else ALWAYS
    if missing is not None or not condition.literals:
        return negate(condition)
    return any_of([negate(condition), *(Test(name, MISSING) for name in names)])


def tests_in(condition: Condition) -> list[Test]:
    if isinstance(condition, Test):
        return [condition]
    return [test for part in condition.parts for test in tests_in(part)]


def subject_features(subject: Subject) -> tuple[str, ...]:
    if isinstance(subject, str):
        return (subject,)
    names = [term.feature for term in subject.terms]
    return tuple(dict.fromkeys(names if subject.divisor is None else [*names, subject.divisor]))


def features_in(*conditions: Condition) -> tuple[str, ...]:
    """The features named, in order of first appearance."""
    tests = (test for condition in conditions for test in tests_in(condition))
    return tuple(dict.fromkeys(name for test in tests for name in subject_features(test.subject)))


def sole_subject(condition: Condition) -> Subject | None:
    """The subject, where all the condition's tests have the same one."""
    if isinstance(condition, Test):
        return condition.subject
    subjects = {test.subject for test in tests_in(condition)}
    return subjects.pop() if len(subjects) == 1 else None
