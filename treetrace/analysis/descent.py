"""Searching down a tree for the records of a region that reach a node, or that end with some prediction."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice, pairwise
from typing import Any

from treetrace.analysis.pieces import UNDETERMINED, Pieces, meet
from treetrace.logic.proof import arrivals
from treetrace.logic.regions import Region
from treetrace.model.tree import Node, Tree

Order = Callable[[Region], Any] | None
"""A sort key: which regions to try first."""

# Surrogates multiply the ways down a tree, so each search is bounded. The bounds exceed the deepest tree.
_ARRIVAL_STEPS = 1_000
_LEAF_STEPS = 1_000
_LEAVES_TRIED = 32
_ANY = -1


class Descent:
    def __init__(self, tree: Tree, pieces: Pieces) -> None:
        self._tree = tree
        self._pieces = pieces
        self._bits: dict[object, int] = {}
        self._below: dict[Node, int] = {UNDETERMINED: 0}
        """The predictions that each node can lead to, as bits."""
        for node in reversed(tree.nodes):
            self._below[node] = self._bit(node) if node.is_leaf else 0
            for child in node.children:
                self._below[node] |= self._below[child]

    @cached_property
    def hulls(self) -> dict[Node, Region]:
        return dict(arrivals(self._tree))

    def arriving(self, node: Node, region: Region) -> Region | None:
        """A part of the region whose records reach the node. The split with the fewest ways through goes first."""
        steps = pairwise(self._tree.path_to(node))
        stack = [(region, [[p.region for p in self._pieces.of[above] if p.to is below] for above, below in steps])]
        for _ in range(_ARRIVAL_STEPS):
            if not stack:
                break
            region, splits = stack.pop()
            splits = sorted(([way for way in ways if meet(region, way)] for ways in splits), key=len)
            if not splits:
                return region
            forced = [ways[0] for ways in splits if len(ways) == 1] if splits[0] else []
            if not forced:
                stack += [(part, splits[1:]) for way in reversed(splits[0]) if (part := meet(region, way))]
            elif part := _meet_all(region, forced):
                stack.append((part, splits[len(forced) :]))
        return None

    def to_leaf(self, node: Node, region: Region, order: Order = None) -> Region | None:
        """A part of the region that goes on from the node to a leaf."""
        return next((part for _, part in self._leaves(node, region, _ANY, order)), None)

    def to_other_prediction(self, node: Node, rival: Node, region: Region, order: Order = None) -> Region | None:
        """A part of the region that gets one prediction from the node, and would not get it from the rival."""
        own, others = self._predictions(node), self._predictions(rival)
        if own == others and own.bit_count() == 1:
            return None
        wanted = own & ~others if others.bit_count() == 1 else _ANY
        for leaf, part in islice(self._leaves(node, region, wanted, order), _LEAVES_TRIED):
            bit = self._predictions(leaf)
            if not bit & others:
                return part
            for _, narrower in self._leaves(rival, part, ~bit, order):
                return narrower
        return None

    def _leaves(self, node: Node, region: Region, wanted: int, order: Order) -> Iterator[tuple[Node, Region]]:
        walk = self._walk(node, region, lambda to: bool(self._predictions(to) & wanted), order)
        return ((reached, part) for reached, part in islice(walk, _LEAF_STEPS) if reached.split is None)

    def _walk(
        self, top: Node, region: Region, is_open: Callable[[Node], bool], order: Order
    ) -> Iterator[tuple[Node, Region]]:
        """Depth first, and by branch before by fallback."""
        stack = [(top, region)] if is_open(top) else []
        while stack:
            node, region = stack.pop()
            yield node, region
            if node.split:
                pieces = self._pieces.of[node]
                steps = [(p.to, part) for p in pieces if is_open(p.to) and (part := meet(region, p.region))]
                if order and len(steps) > 1:
                    steps.sort(key=lambda step: order(step[1]))
                stack += reversed(steps)

    def _predictions(self, node: Node) -> int:
        return self._below[node] if node in self._below else self._bit(node)

    def _bit(self, node: Node) -> int:
        # Past so many predictions bits are shared, which only makes a search more choosy.
        return self._bits.setdefault(self._tree.target.prediction(node.result), 1 << len(self._bits) % 4096)


def _meet_all(region: Region, others: list[Region]) -> Region | None:
    for other in others:
        if (narrower := meet(region, other)) is None:
            return None
        region = narrower
    return region
