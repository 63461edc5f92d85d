"""Filling a route's prepared text with each record's own values, a batch at a time."""

from collections.abc import Callable, Iterable, Sequence
from operator import itemgetter
from typing import Any


class Template:
    """Fixed text with slots. In `parts`, an int is a slot: an index into a record's tuple of texts."""

    __slots__ = ("pick", "pieces")

    def __init__(self, parts: Iterable[str | int]) -> None:
        runs: list[list[str]] = [[]]
        slots: list[int] = []
        for part in parts:
            if isinstance(part, int):
                slots.append(part)
                runs.append([])
            else:
                runs[-1].append(part)
        self.pieces = [""] * (2 * len(slots) + 1)
        self.pieces[::2] = map("".join, runs)
        # With one index, itemgetter would give the text rather than a tuple of it.
        self.pick: Callable[[Sequence[str]], Any] = (
            itemgetter(*slots) if len(slots) > 1 else itemgetter(slice(slots[0], slots[0] + 1))
        )


def fill(templates: Iterable[Template], columns: Iterable[Iterable[str]]) -> str:
    """Each record's template, filled from its place in the columns of texts."""
    output: list[str] = []
    for template, texts in zip(templates, zip(*columns, strict=False), strict=False):
        pieces = template.pieces
        pieces[1::2] = template.pick(texts)
        output += pieces
    return "".join(output)
