"""Conditions written in the syntax that the parser reads back."""

import re
from collections.abc import Callable, Iterator

from treetrace.model.conditions import (
    MIRRORED,
    Condition,
    Junction,
    Literal,
    Subject,
    Term,
    Test,
)

KEYWORDS = frozenset({"and", "or", "not", "in", "is", "missing", "always", "never", "otherwise"})
BARE_NAME = r"[^\W\d][\w.]*"
_BARE_NAME = re.compile(BARE_NAME)
_BARE_LEVEL = re.compile(r"[-+]?[\w.][\w.+-]*")


def quoted(text: str, mark: str = '"') -> str:
    return mark + text.replace(mark, mark * 2) + mark


def level_literal(level: str) -> Literal:
    """A literal for a level, in quotes only where it needs them."""
    is_bare = _BARE_LEVEL.fullmatch(level) and level.lower() not in KEYWORDS
    return Literal(level, "" if is_bare else '"')


def show_literal(literal: Literal) -> str:
    return quoted(literal.text, literal.quote) if literal.quote else literal.text


def show_subject(subject: Subject) -> str:
    if isinstance(subject, str):
        is_bare = _BARE_NAME.fullmatch(subject) and subject.lower() not in KEYWORDS
        return subject if is_bare else quoted(subject, "`")
    first, *others = map(_show_term, subject.terms)
    text = first + "".join(f" - {term[1:]}" if term[0] == "-" else f" + {term}" for term in others)
    return text if subject.divisor is None else f"{text} / {show_subject(subject.divisor)}"


def _show_term(term: Term) -> str:
    factor = {"1": "", "-1": "-"}.get(term.coefficient, f"{term.coefficient}*")
    return factor + show_subject(term.feature)


def show(condition: Condition, mark: Callable[[Condition], str] | None = None) -> str:
    """The condition as text. `mark` gives what to write after each alternative of an `or`."""
    if isinstance(condition, Test):
        return _show_test(condition)
    if not condition.parts:
        return "always" if condition.operator == "and" else "never"
    if condition.operator == "and":
        return " and ".join(_show_conjuncts(condition.parts, mark))
    return " or ".join(_show_alternative(part, mark) for part in condition.parts)


def show_conjunct(condition: Condition, mark: Callable[[Condition], str] | None = None) -> str:
    """The condition as it is written beside an `and`."""
    text = show(condition, mark)
    return f"({text})" if condition.operator == "or" and text != "never" else text


def _show_test(test: Test) -> str:
    start = f"{show_subject(test.subject)} {test.operator}"
    if test.operator.endswith("in"):
        return f"{start} [{', '.join(map(show_literal, test.literals))}]"
    return f"{start} {show_literal(test.literals[0])}" if test.literals else start


def _show_alternative(part: Condition, mark: Callable[[Condition], str] | None) -> str:
    text = show(part, mark)
    if isinstance(part, Junction) and not (len(part.parts) == 2 and is_range(*part.parts)):
        text = f"({text})"
    return text + mark(part) if mark else text


def _show_conjuncts(parts: tuple[Condition, ...], mark: Callable[[Condition], str] | None) -> Iterator[str]:
    index = 0
    while index < len(parts):
        part = parts[index]
        if isinstance(part, Test) and index + 1 < len(parts) and is_range(part, parts[index + 1]):
            yield f"{show_literal(part.literals[0])} {MIRRORED[part.operator]} {show(parts[index + 1])}"
            index += 2
        else:
            yield show_conjunct(part, mark)
            index += 1


def is_range(low: Condition, high: Condition) -> bool:
    """Whether two tests are written as one, like `2 <= kg < 20`."""
    if not (isinstance(low, Test) and isinstance(high, Test)):
        return False
    return low.operator in (">", ">=") and high.operator in ("<", "<=") and low.subject == high.subject
