"""The errors that treetrace raises on purpose, and the problems that a spec can have."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

WARNING_KINDS = frozenset({"unreachable", "summary", "unused"})


class TreetraceError(Exception):
    """A job that cannot be done. The message names the place, the cause and the cure."""


class LimitError(TreetraceError):
    """Input past one of the stated limits."""


class Position(NamedTuple):
    """A place in a spec's text, counted from 1."""

    line: int
    column: int


@dataclass(frozen=True)
class Problem:
    """One finding about a spec. `example` maps features to the cells of a record that shows it."""

    kind: str
    message: str
    position: Position | None = None
    node: str | None = None
    example: Mapping[str, str] | None = None

    @property
    def severity(self) -> str:
        return "warning" if self.kind in WARNING_KINDS else "error"

    @property
    def line(self) -> int | None:
        return self.position.line if self.position else None

    @property
    def column(self) -> int | None:
        return self.position.column if self.position else None

    def place(self, file: str) -> str:
        if self.position:
            return f"{file}:{self.line}:{self.column}"
        return f"{file}, node {self.node}" if self.node else file


class SpecError(TreetraceError):
    """A spec with errors. `source` is its text, for showing the offending lines."""

    def __init__(self, problems: Sequence[Problem], file: str = "spec", source: str = "") -> None:
        super().__init__(problems, file, source)
        self.problems = problems
        self.file = file
        self.source = source

    def __str__(self) -> str:
        return "\n".join(f"{p.place(self.file)}: {p.kind}: {p.message}" for p in self.problems)


def nearest(word: str, choices: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The choice most like a mistyped word. For messages only: nothing is ever matched this way."""
    from difflib import get_close_matches

    folded = {choice.casefold()[:200]: choice for choice in choices}
    matches = get_close_matches(word.casefold()[:200], folded, n=1, cutoff=cutoff)
    return folded[matches[0]] if matches else None


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    match = nearest(word, choices)
    return f' Did you mean "{match}"?' if match else ""
