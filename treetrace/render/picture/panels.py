"""The parts of a picture that hold text: a node's card, an edge's label, and the heading with its legend."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from treetrace.render.picture import wording
from treetrace.render.picture.colours import ALERT, INK, MUTED, RULE, WHITE, mix, ramp
from treetrace.render.picture.diagram import Card, Diagram, Edge, Remark, Slice
from treetrace.render.picture.fonts import Lettering, text_width
from treetrace.render.picture.scene import Box, Shape, Text
from treetrace.render.text import wrap

_SMALL, _CONDITION, _HEADLINE, _TITLE = 10.5, 12.5, 14, 18
_LEADING = 1.36
_PAD = 9
_STACK = 4  # how far the sheets behind a folded card stick out
_MANY_CARDS = 24
_JOINTS = re.compile(r" (?=and |or )|(?<=[:,]) |(?<=\d) (?=\()")  # where a line had best be broken


class Panel(NamedTuple):
    width: float
    height: float
    shapes: list[Shape]


class _Line(NamedTuple):
    """Text that is centred, or with an `end` set left and right. A `swatch` stands before it."""

    text: str
    size: float = _SMALL
    fill: str = MUTED
    bold: bool = False
    end: str | None = None
    swatch: str | None = None

    @property
    def width(self) -> float:
        end = 12 + text_width(self.end, self.size) if self.end else 0
        return text_width(self.text, self.size, self.bold) + end + (12 if self.swatch else 0)


class _Column:
    """Lines and bars, set one under another."""

    def __init__(self, left: float, top: float, width: float) -> None:
        self.left, self.bottom, self.width = left, top, width
        self.shapes: list[Shape] = []

    def write(self, lines: Sequence[_Line]) -> None:
        for line in lines:
            y, left = self.bottom + line.size * 1.03, self.left
            if line.swatch:
                self.shapes.append(Box(left, y - 8, 8, 8, line.swatch, radius=2))
                left += 12
            x, anchor = (left + self.width / 2, 0.5) if line.end is None else (left, 0)
            self.shapes.append(Text(x, y, line.text, line.size, line.fill, line.bold, anchor))
            if line.end:
                self.shapes.append(Text(self.left + self.width, y, line.end, line.size, line.fill, anchor=1))
            self.bottom += line.size * _LEADING

    def bar(self, slices: Sequence[Slice]) -> None:
        x, y = self.left, self.bottom + 3
        whole = max(1, sum(part.share for part in slices))
        self.shapes.append(Box(x, y, self.width, 9, mix(RULE, WHITE, 0.5)))
        for part in (part for part in slices if part.share):
            self.shapes.append(Box(x, y, part.share / whole * self.width, 9, part.colour))
            x += part.share / whole * self.width
        self.bottom += 16


class Panels:
    def __init__(self, diagram: Diagram, spell: Lettering) -> None:
        self._diagram = diagram
        self._spell = spell
        # In a large tree, a few classes' counts share one line, in the legend's order.
        self.is_compact = len(diagram.cards) > _MANY_CARDS and 0 < len(diagram.colours.classes) <= 4

    def card(self, card: Card) -> Panel:
        above = [_Line(self._spell(card.name), end=card.cover or None)]
        is_result = self._diagram.tree.target.text(card.node.result) is not None
        above += [_Line(text, _HEADLINE, INK, is_result) for text in self._wrap(card.headline, 18)]
        below = [*self._counts(card), *self._remarks(card.remarks)]
        column = _Column(_PAD, 6, max(64, *(line.width for line in above + below)))
        column.write(above)
        if card.slices:
            column.bar(card.slices)
        column.write(below)
        width, height = column.width + 2 * _PAD, column.bottom + 6
        fill, stroke = self._diagram.colours.of_node(card.node)
        if card.children:
            fill, stroke = mix(fill, WHITE, 0.7 if self._diagram.colours.extremes else 1), RULE
        thickness = 2.4 if card.is_lit else 1.1 if card.children else 1.5
        frame = Box(0, 0, width, height, fill, INK if card.is_lit else stroke, thickness, 7)
        shifts = (2 * _STACK, _STACK) if card.is_folded else ()
        sheets = [Box(shift, shift, width, height, fill, stroke, 1, 7) for shift in shifts]
        extra = max(shifts, default=0)
        return Panel(width + extra, height + extra, [*sheets, frame, *column.shapes])

    def label(self, edge: Edge, is_lit: bool) -> Panel:
        lines = [_Line(text, _CONDITION, INK) for text in self._wrap(edge.condition, 34)] + self._remarks(edge.remarks)
        column = _Column(7, 3, max(line.width for line in lines))
        column.write(lines)
        width, height = column.width + 14, column.bottom + 3
        frame = Box(0, 0, width, height, "#eef1f5", INK if is_lit else None, 1.4, 5)
        return Panel(width, height, [frame, *column.shapes])

    def heading(self, title: str | None, width: float) -> Panel:
        """It wraps to about the width of the tree under it."""
        diagram, width = self._diagram, min(max(width, 440), 1000)
        column = _Column(0, 0, width)
        column.write([_Line(text, _TITLE, INK, True, "") for text in self._fit(title, width, _TITLE * 1.15)])
        column.bottom += 4 * bool(title)
        self._legend(column)
        captions = [(text, 11, MUTED) for text in diagram.captions()]
        if self.is_compact and any(card.slices for card in diagram.cards):
            captions.append(("The figures under each bar are in the legend's order.", 11, MUTED))
        if diagram.record:
            outcome, *notes = wording.record_caption(diagram.tree, diagram.record)
            captions += [(outcome, 12, INK), *((note, 11, ALERT) for note in notes)]
        for caption, size, fill in captions:
            column.write([_Line(text, size, fill, end="") for text in self._fit(caption, width, size)])
            column.bottom += 2
        ends = [s.x + text_width(s.text, s.size, s.bold) for s in column.shapes if isinstance(s, Text)]
        return Panel(max(ends, default=0), column.bottom, column.shapes)

    def _legend(self, column: _Column) -> None:
        colours, target = self._diagram.colours, self._diagram.tree.target
        entries: list[tuple[list[str], str]] = [([], f"{target.name}:")] if target.name else []
        entries += [([colour], name) for name, colour in colours.legend()]
        if colours.extremes:
            low, high = (self._diagram.results[node] for node in colours.extremes)
            entries += [([], low), ([ramp(step / 7) for step in range(8)], high)] if low != high else [([], low)]
        x = 0.0
        for swatches, name in entries:
            text, lead = self._spell(name), 12 * len(swatches) + (9 if len(swatches) > 1 else 5 * len(swatches))
            if x and x + lead + text_width(text, 12) > column.width:
                x, column.bottom = 0, column.bottom + 19
            column.shapes += [Box(x + 12 * i, column.bottom + 2, 12, 12, fill) for i, fill in enumerate(swatches)]
            column.shapes.append(Text(x + lead, column.bottom + 12.5, text, 12))
            x += lead + text_width(text, 12) + 10
        column.bottom += 21

    def _counts(self, card: Card) -> list[_Line]:
        if self.is_compact and card.slices:
            figures = {part.name: part.amount or wording.percent(part.share) for part in card.slices}
            return [_Line(" / ".join(figures.get(name, "–") for name in self._diagram.colours.classes))]
        return [
            _Line(self._spell(part.name), end=wording.slice_figures(part.amount, part.share), swatch=part.colour)
            for part in card.listed_slices()
        ]

    def _remarks(self, remarks: Sequence[Remark]) -> list[_Line]:
        return [
            _Line(text, fill=ALERT if remark.is_alert else MUTED)
            for remark in remarks
            for text in self._wrap(remark.text, 30)
        ]

    def _wrap(self, text: str, letters: int) -> list[str]:
        """Very long text gets longer lines, so that it makes a block and not a ribbon."""
        phrases = _JOINTS.split(self._spell(text)) if text else []
        return wrap(phrases, max(letters, round(math.sqrt(5 * len(text)))))

    def _fit(self, text: str | None, width: float, size: float) -> list[str]:
        return wrap(self._spell(text), int(width / size / 0.55)) if text else []
