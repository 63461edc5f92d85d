"""A tidy layout: each parent is centred on its children, and subtrees are as close as their outlines allow."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from treetrace.render.picture.diagram import Card


class _Outline(NamedTuple):
    """A subtree's two sides at each of its levels, measured from its root."""

    low: list[float]
    high: list[float]


def spread(cards: Sequence[Card], breadths: Mapping[Card, float], gap: float) -> dict[Card, float]:
    """The centre of each card across the tree, whose edge is at 0. `cards` are in pre-order."""
    outlines: dict[Card, _Outline] = {}
    offsets: dict[Card, float] = {}
    for card in reversed(cards):
        below, places = _side_by_side([outlines.pop(child) for child in card.children], gap)
        middle, half = places[-1] / 2 if places else 0, breadths[card] / 2
        offsets.update((child, place - middle) for child, place in zip(card.children, places, strict=True))
        outlines[card] = _Outline([-half, *(x - middle for x in below.low)], [half, *(x - middle for x in below.high)])
    centres = {cards[0]: -min(outlines[cards[0]].low)}
    centres.update((child, centres[card] + offsets[child]) for card in cards for child in card.children)
    return centres


def _side_by_side(outlines: list[_Outline], gap: float) -> tuple[_Outline, list[float]]:
    """The outline of subtrees in a row, and the place of each, measured from the first."""
    joint, places = _Outline([], []), []
    for outline in outlines:
        facing = enumerate(zip(joint.high, outline.low, strict=False))
        # Cousins stand further apart than siblings, so that families can be told apart.
        place = max((high - low + gap * (1.5 if level else 1) for level, (high, low) in facing), default=0)
        joint.low.extend(x + place for x in outline.low[len(joint.low) :])
        joint.high[: len(outline.high)] = [x + place for x in outline.high]
        places.append(place)
    return joint, places
