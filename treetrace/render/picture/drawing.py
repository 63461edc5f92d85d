"""A diagram as a scene.

Positions are worked out `across` the tree and `along` it, and turned into x and y last. Each level has a band
for its edges' curves, one for their labels and one for its cards, so nothing can cross a label or a card.
"""

from itertools import accumulate

from treetrace.render.picture.colours import INK, WIRE
from treetrace.render.picture.diagram import Card, Diagram
from treetrace.render.picture.fonts import Lettering
from treetrace.render.picture.layout import spread
from treetrace.render.picture.panels import Panel, Panels
from treetrace.render.picture.scene import XY, Group, Scene, Wire

_MARGIN = 20
_STUB = 9  # between a label and its card
_THINNEST, _THICKEST = 1.4, 13
_WIDEST_DOWNWARD = 1700
_FADED = 0.62
_NO_LABEL = Panel(0, 0, [])


def draw(diagram: Diagram, spell: Lettering, title: str | None = None, direction: str | None = None) -> Scene:
    """Unless `direction` is `down` or `right`, the tree grows down if that fits a screen or is the narrower way."""
    panels = Panels(diagram, spell)
    cards = {card: panels.card(card) for card in diagram.cards}
    labels = {card: panels.label(card.edge, card.is_lit) if card.edge else _NO_LABEL for card in diagram.cards}
    plan = _Plan(diagram, cards, labels, is_down=direction != "right")
    if direction is None and plan.size[0] > _WIDEST_DOWNWARD:
        plan = min(plan, _Plan(diagram, cards, labels, is_down=False), key=lambda option: option.size[0])
    heading = panels.heading(title, plan.size[0])
    width, top = max(plan.size[0], heading.width), _MARGIN + heading.height + 14
    left = _MARGIN + (width - plan.size[0]) / 2
    groups = [group._replace(origin=(left + group.origin[0], top + group.origin[1])) for group in plan.groups()]
    groups.insert(0, Group("heading", (_MARGIN, _MARGIN), heading.shapes))
    return Scene(spell(title or "Decision tree"), width + 2 * _MARGIN, top + plan.size[1] + _MARGIN, groups)


class _Plan:
    def __init__(self, diagram: Diagram, cards: dict[Card, Panel], labels: dict[Card, Panel], is_down: bool) -> None:
        self._diagram, self._cards, self._labels, self._is_down = diagram, cards, labels, is_down
        breadths = {card: max(self._extent(cards[card])[0], self._extent(labels[card])[0]) for card in cards}
        self._centres = spread(diagram.cards, breadths, gap=16 if is_down else 9)
        levels: dict[int, list[Card]] = {}
        for card in diagram.cards:
            levels.setdefault(card.level, []).append(card)
        self._bands = [self._band(level) for level in levels.values()]
        self._starts = [0, *accumulate(map(sum, self._bands))]
        self.size = self._xy(max(self._centres[card] + breadths[card] / 2 for card in cards), self._starts[-1])

    def groups(self) -> list[Group]:
        wires, panels = [], []
        for card in self._diagram.cards:
            opacity = _FADED if self._diagram.record and not card.is_lit else 1
            panels.append(self._place(f"n{card.number}", card, self._cards[card], self._card_start(card), opacity))
            if card.edge:
                label = self._place(f"l{card.number}", card, self._labels[card], self._label_start(card), opacity)
                panels.append(label)
            wires += self._wires(card)
        return sorted(wires, key=lambda group: group.opacity) + panels

    def _extent(self, panel: Panel) -> XY:
        """Across the tree, and along it."""
        return self._xy(panel.width, panel.height)

    def _xy(self, across: float, along: float) -> XY:
        return (across, along) if self._is_down else (along, across)

    def _band(self, level: list[Card]) -> tuple[float, float, float]:
        """The room for a level's labels, its cards and the curves that leave them. Longer curves get more."""
        labels = max(self._extent(self._labels[card])[1] + _STUB if card.edge else 0 for card in level)
        cards = max(self._extent(self._cards[card])[1] for card in level)
        reaches = [abs(self._centres[child] - self._centres[card]) for card in level for child in card.children]
        return labels, cards, min(30 + max(reaches) / 9, 130) if reaches else 0

    def _card_start(self, card: Card) -> float:
        return self._starts[card.level] + self._bands[card.level][0]

    def _label_start(self, card: Card) -> float:
        return self._card_start(card) - _STUB - self._extent(self._labels[card])[1]

    def _place(self, name: str, card: Card, panel: Panel, along: float, opacity: float) -> Group:
        return Group(name, self._xy(self._centres[card] - self._extent(panel)[0] / 2, along), panel.shapes, opacity)

    def _wires(self, parent: Card) -> list[Group]:
        """They leave the card side by side, like a river that divides."""
        flows = [child.edge.flow if child.edge else None for child in parent.children]
        sizes = [2 if flow is None else _THINNEST + min(flow, 1) * (_THICKEST - _THINNEST) for flow in flows]
        breadth, length = self._extent(self._cards[parent])
        squeeze = min(1, (breadth - 14) / (sum(sizes) or 1))
        groups, taken = [], -sum(sizes) / 2
        for child, size in zip(parent.children, sizes, strict=True):
            source = self._centres[parent] + (taken + size / 2) * squeeze
            taken += size
            strokes = self._strokes(parent, child, source, self._card_start(parent) + length)
            dashed = bool(child.edge and child.edge.by_fallback)
            wire = (
                Wire(strokes, INK, 3 if dashed else max(size, 3), dashed) if child.is_lit else Wire(strokes, WIRE, size)
            )
            opacity = _FADED if self._diagram.record and not child.is_lit else 1
            groups.append(Group(f"e{child.number}", (0, 0), [wire], opacity))
        return groups

    def _strokes(self, parent: Card, child: Card, source: float, start: float) -> list[tuple[XY, ...]]:
        target, arrival = self._centres[child], self._starts[child.level]
        bend = arrival - self._bands[parent.level][2]
        middle, end = (bend + arrival) / 2, self._card_start(child)
        strokes = [
            [(source, start), (source, bend)],
            [(source, bend), (source, middle), (target, middle), (target, arrival)],
            [(target, arrival), (target, self._label_start(child))],
            [(target, end - _STUB), (target, end)],
        ]
        return [
            tuple(self._xy(*point) for point in points)
            for points in strokes
            if abs(points[0][1] - points[-1][1]) > 0.01
        ]
