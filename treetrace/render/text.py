"""What all text output shares: escaping, colour, wrapping and alignment."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple
from unicodedata import category

WIDTH = 80
_JOINERS = "\u200c\u200d"  # part of the spelling of several scripts


def safe(text: str) -> str:
    """Users' text with anything that a terminal would obey, or that would reorder it, written as an escape."""
    if text.isprintable():
        return text
    return "".join(char if _is_harmless(char) else ascii(char)[1:-1] for char in text)


def _is_harmless(char: str) -> bool:
    return char.isprintable() or char in _JOINERS or category(char) in ("Zs", "Cn")


def width_of(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def pad(text: str, width: int) -> str:
    return text + " " * (width - width_of(text))


def plural(count: float, noun: str, many: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else many or noun + 's'}"


class Palette(NamedTuple):
    """`palette(text, "bold")` colours text, with a rich style, if colour is on."""

    colour: bool = False

    def __call__(self, text: str, style: str) -> str:
        if not self.colour or not text:
            return text
        before, after = _codes(style)
        return before + text + after


@cache
def _codes(style: str) -> list[str]:
    from rich.color import ColorSystem
    from rich.style import Style

    return Style.parse(style).render("\0", color_system=ColorSystem.STANDARD).split("\0")


def wrap(phrases: str | Iterable[str], width: int) -> list[str]:
    """Lines of safe text. A phrase is broken only if it cannot fit on a line of its own, and a word never."""
    lines: list[str] = []
    room = -1
    for phrase in map(safe, [phrases] if isinstance(phrases, str) else phrases):
        for piece in [phrase] if width_of(phrase) <= width else phrase.split(" "):
            size = width_of(piece)
            if size < room:
                lines[-1] += " " + piece
                room -= size + 1
            else:
                lines.append(piece)
                room = width - size
    return lines


def labelled(label: str, phrases: str | Iterable[str], indent: str, label_width: int, paint: Palette) -> str:
    """A dim label, and text that wraps beside it."""
    lines = wrap(phrases, max(40, WIDTH - len(indent) - label_width))
    start = indent + paint(label, "dim") + " " * (label_width - len(label))
    return start + f"\n{indent}{' ' * label_width}".join(lines) + "\n"


def paragraph(text: str, indent: str = "") -> str:
    return "".join(f"{indent}{line}\n" for line in wrap(text, WIDTH - len(indent)))


def table(rows: Sequence[Sequence[str]], align: str, paint: Palette, indent: str = "") -> str:
    """Columns under a dim first row. `align` has `<` or `>` for each."""
    cells = [[safe(cell) for cell in row] for row in rows]
    widths = [max(map(width_of, column)) for column in zip(*cells, strict=True)]
    lines = []
    for row in cells:
        gaps = [" " * (width - width_of(cell)) for cell, width in zip(row, widths, strict=True)]
        parts = (cell + gap if side == "<" else gap + cell for cell, gap, side in zip(row, gaps, align, strict=True))
        lines.append(indent + "  ".join(parts).rstrip())
    return "".join(f"{line if index else paint(line, 'dim')}\n" for index, line in enumerate(lines))
