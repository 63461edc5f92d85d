"""Measuring text. DejaVu Sans comes with matplotlib and is wide, so what fits in it fits in a browser's font."""

from functools import cache
from pathlib import Path
from unicodedata import combining

import matplotlib
from matplotlib.ft2font import FT2Font

from treetrace.model.memo import Memo
from treetrace.render.text import safe

FAMILY = "DejaVu Sans"
_UNITS = 100
_FOREIGN_WIDTH = 1.2  # ems: room for any ideograph or emoji


@cache
def _font(bold: bool) -> FT2Font:
    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    font = FT2Font(str(Path(matplotlib.get_data_path(), "fonts", "ttf", name)))
    font.set_size(_UNITS, 72)
    return font


def _advance(char: str, bold: bool) -> float:
    if not _font(bold).get_char_index(ord(char)):
        return 0 if combining(char) else _FOREIGN_WIDTH
    return float(_font(bold).load_char(ord(char)).linearHoriAdvance) / 65536 / _UNITS


_ADVANCES: dict[bool, Memo[str, float]] = {
    False: Memo(lambda char: _advance(char, False)),
    True: Memo(lambda char: _advance(char, True)),
}


def text_width(text: str, size: float, bold: bool = False) -> float:
    return size * sum(map(_ADVANCES[bold].__getitem__, text))


class Lettering:
    """How users' text is spelt in a picture.

    With `embedded`, the file carries its own glyphs. They come from any installed font, and a character
    that none has is written as an escape, because empty boxes would make different levels look alike.
    """

    def __init__(self, embedded: bool = False) -> None:
        self.families = [FAMILY]
        self.escaped: set[str] = set()
        self._embedded = embedded
        self._spellings: Memo[str, str] = Memo(self._spelling)

    def __call__(self, text: str) -> str:
        return safe(text) if text.isascii() else "".join(map(self._spellings.__getitem__, safe(text)))

    def _spelling(self, char: str) -> str:
        is_xml = char not in "\ufffe\uffff"
        if is_xml and (not self._embedded or _font(False).get_char_index(ord(char)) or self._borrow(char)):
            return char
        self.escaped.add(char)
        return ascii(char)[1:-1]

    def _borrow(self, char: str) -> bool:
        family = next((name for name, glyphs in _installed().items() if ord(char) in glyphs), None)
        if family and family not in self.families:
            self.families.append(family)
        return family is not None


@cache
def _installed() -> dict[str, frozenset[int]]:
    """The characters of each upright system font. Of matplotlib's own, some draw symbols or placeholders."""
    from matplotlib.font_manager import fontManager

    own = matplotlib.get_data_path()
    usable = (f for f in fontManager.ttflist if f.style == "normal" and f.weight == 400 and not f.fname.startswith(own))
    files = {font.name: font.fname for font in usable if "Last" not in font.name and Path(font.fname).exists()}
    return {name: frozenset(FT2Font(file).get_charmap()) for name, file in sorted(files.items())}
