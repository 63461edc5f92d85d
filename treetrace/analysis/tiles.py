"""How a tree on one or two features tiles their line or plane."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from treetrace.logic.regions import Region, divide
from treetrace.model.axes import LineAxis
from treetrace.model.conditions import Formula
from treetrace.model.errors import TreetraceError
from treetrace.model.notation import show_subject
from treetrace.model.sets import Intervals, Point
from treetrace.model.tree import STOP, Node, Tree


class End(NamedTuple):
    """A threshold as typed, its value, and whether that value belongs to the span."""

    text: str
    value: float
    is_closed: bool


class Span(NamedTuple):
    """None where there is no end."""

    low: End | None
    high: End | None


class Tile(NamedTuple):
    """A span for each feature. There is no `leaf` where these features alone decide none."""

    spans: tuple[Span, ...]
    leaf: Node | None


def tiled_features(tree: Tree) -> tuple[str, ...]:
    names = tree.required_features
    formulas = [show_subject(test.subject) for test in tree.tests if isinstance(test.subject, Formula)]
    unordered = [name for name in names if not isinstance(tree.space.axes[name], LineAxis)]
    if formulas:
        reason = f"tests {formulas[0]}"
    elif not 1 <= len(names) <= 2:
        reason = f"splits on {len(names):,}" + f": {', '.join(names[:10])}" * bool(names) + "…" * (len(names) > 10)
    elif unordered:
        reason = f"splits on {unordered[0]}, a {tree.features[unordered[0]].type}"
    else:
        return names
    raise TreetraceError(
        f"--kind partition needs a tree on one or two numeric or date features, but this one {reason}. "
        "Leave out --kind to draw the tree."
    )


def tiles(tree: Tree) -> list[Tile]:
    """Of all valid present values, in the order of the leaves."""
    names = tiled_features(tree)
    ends = [_Ends(tree, name) for name in names]
    return [
        Tile(spans, leaf)
        for leaf, region in _outcomes(tree, names)
        for spans in product(*(end.spans(region[name]) for name, end in zip(names, ends, strict=True)))  # type: ignore[arg-type]
    ]


def _outcomes(tree: Tree, names: tuple[str, ...]) -> Iterator[tuple[Node | None, Region]]:
    whole: Region = {name: tree.space.axes[name].domain.with_missing(False) for name in names}
    stack = [(tree.root, whole)]
    while stack:
        node, region = stack.pop()
        if len(region) > len(names):  # a fallback has consulted some other feature
            yield None, region
        elif node.split is None:
            yield node, region
        else:
            division = divide(tree.space, node.split, region)
            yield from ((None, part) for part in division.undetermined)
            stopped = division.reaching(node.split, STOP)
            yield from ((node if len(part) == len(names) else None, part) for part in stopped)
            for child in reversed(node.children):
                stack += [(child, part) for part in division.reaching(node.split, child.id)]


class _Ends:
    """Finds the threshold behind each edge of a feature's value sets."""

    def __init__(self, tree: Tree, name: str) -> None:
        axis, feature = tree.space.axes[name], tree.features[name]
        assert isinstance(axis, LineAxis)
        texts = [literal.text for test in tree.tests if test.subject == name for literal in test.literals]
        self._lows: dict[Point, End] = {}
        self._highs: dict[Point, End] = {}
        for text in dict.fromkeys([*texts, *filter(None, [feature.min, feature.max])]):
            at, above = axis.edges(text)
            closed, open_ = End(text, float(axis.value(text)), True), End(text, float(axis.value(text)), False)
            self._lows.setdefault(above, open_)
            self._highs.setdefault(at, open_)
            if at != above:  # else it lies between two whole numbers, and belongs to neither side
                self._lows[at] = self._highs[above] = closed

    def spans(self, values: Intervals) -> list[Span]:
        return [Span(self._lows.get(low), self._highs.get(high)) for low, high in values.spans()]
