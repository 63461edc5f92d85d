"""What a picture of a tree says, whatever its format: a card for each node, and a label for each edge."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from treetrace.analysis.samples import TracedRecord
from treetrace.analysis.traffic import Traffic
from treetrace.model.conditions import Junction, sole_subject
from treetrace.model.errors import LimitError
from treetrace.model.notation import show, show_subject
from treetrace.model.results import Result
from treetrace.model.tree import Node, Tree
from treetrace.render.picture import wording
from treetrace.render.picture.colours import OTHER, Colours
from treetrace.render.picture.wording import amount, percent
from treetrace.render.text import plural

MOST_CARDS = 20_000
OVERVIEW = 128  # cards
_LISTED_CLASSES = 5


class Slice(NamedTuple):
    """One class's part of a node. `amount` is its count, and empty where the node has only probabilities."""

    name: str
    colour: str
    share: float
    amount: str


class Remark(NamedTuple):
    text: str
    is_alert: bool = False


@dataclass(eq=False)
class Edge:
    condition: str
    remarks: list[Remark]
    flow: float | None
    """The share of all records that pass, where it is known."""
    by_fallback: bool
    """The highlighted record came this way although the condition was not true of it."""


@dataclass(eq=False)
class Card:
    node: Node
    number: int
    """The node's place in the tree's pre-order."""
    level: int
    name: str
    cover: str
    headline: str
    slices: list[Slice]
    remarks: list[Remark]
    edge: Edge | None
    is_folded: bool
    is_lit: bool
    children: list["Card"] = field(default_factory=list, repr=False)

    def listed_slices(self) -> list[Slice]:
        """Those worth a line each: all of a few, or else the largest, and the rest together."""
        if len(self.slices) <= _LISTED_CLASSES:
            return self.slices
        ranked = sorted((part for part in self.slices if part.share), key=lambda part: -part.share)
        if len(ranked) <= _LISTED_CLASSES:
            return ranked
        rest = ranked[_LISTED_CLASSES - 1 :]
        others = Slice(f"{len(rest):,} others", OTHER, min(1, sum(part.share for part in rest)), "")
        return [*ranked[: _LISTED_CLASSES - 1], others]


class Diagram:
    """`cards` are in pre-order. Without a `depth`, a tree of more than `whole` nodes is folded to an overview."""

    def __init__(
        self,
        tree: Tree,
        depth: int | None = None,
        traffic: Traffic | None = None,
        record: TracedRecord | None = None,
        whole: int = 1024,
    ) -> None:
        self.tree = tree
        self.traffic = traffic
        self.record = record
        self.has_chosen_depth = depth is not None
        self.colours = Colours(tree)
        self.covers = _covers(tree)
        self.results = wording.short_results(tree)
        self._lit = set(tree.path_to(record.route.end)) if record else set()
        steps = record.route.steps if record else []
        self._fallbacks = {step.to: step.condition for step in steps if step.by_fallback and step.to is not step.node}
        levels = {tree.root: 0}
        levels.update((child, levels[node] + 1) for node in tree.nodes for child in node.children)
        self.depth = _default_depth(levels, whole) if depth is None else depth
        if self.depth > (deepest := _depth_within(levels, MOST_CARDS)) and deepest < max(levels.values()):
            raise LimitError(f"A picture holds at most {MOST_CARDS:,} nodes. Give --depth {deepest} or less.")
        # Folding that nobody asked for must not hide the path that somebody did.
        self._unfolded = self._lit if depth is None and sum(len(n.children) for n in self._lit) <= whole else set()
        shown: dict[Node, Card] = {}
        for number, node in enumerate(tree.nodes):
            parent = shown.get(tree.parents[node]) if number else None
            if not number or (parent and not parent.is_folded):
                shown[node] = self._card(node, number, levels[node])
                if parent:
                    parent.children.append(shown[node])
        self.cards = list(shown.values())

    @property
    def folding(self) -> str:
        """How much is left out, if anything."""
        hidden = len(self.tree.nodes) - len(self.cards)
        leaves = len(self.tree.leaves) - sum(card.node.is_leaf for card in self.cards)
        part = "all" if leaves == len(self.tree.leaves) else f"{leaves:,} of the"
        counts = f"{plural(hidden, 'node')}, with {part} {plural(len(self.tree.leaves), 'leaf', 'leaves')}"
        but = ", but for the record's path" * any(card.level > self.depth for card in self.cards)
        return f"Folded below depth {self.depth}{but}: {counts}." if hidden else ""

    def captions(self) -> list[str]:
        """What a reader needs to know to read the picture."""
        target, found = self.tree.target, []
        if any(card.cover for card in self.cards):
            found.append("n counts training records.")
        if any(_has_weighted_counts(card.node.result) for card in self.cards):
            found.append("The classes' figures are weighted.")
        if self.traffic:
            found.append(f"Edges show where {plural(self.traffic.records, 'record')} went.")
            if self.traffic.malformed:
                found.append(f"{plural(self.traffic.malformed, 'malformed record')} entered no node.")
        elif any(card.edge and card.edge.flow is not None for card in self.cards):
            found.append("Wider edges carry more records.")
        if target.threshold is not None and all(card.node.result.predict is None for card in self.cards):
            found.append(f"The result is {target.positive} at a probability of {target.threshold} or more.")
        return [text for text in (" ".join(found), self.folding) if text]

    def _card(self, node: Node, number: int, level: int) -> Card:
        is_folded = bool(node.split) and level >= self.depth and node not in self._unfolded
        headline = self.results[node]
        if not headline and node.split and not is_folded:
            subject = sole_subject(Junction("or", tuple(child.when for child in node.children)))
            headline = "" if subject is None else f"{subject if isinstance(subject, str) else show_subject(subject)}?"
        edge = self._edge(node) if level else None
        remarks = [*self._remarks(node, is_folded), *self._halts(node, is_folded)]
        name, slices = wording.node_name(node), self._slices(node.result)
        return Card(
            node, number, level, name, self._cover(node), headline, slices, remarks, edge, is_folded, node in self._lit
        )

    def _cover(self, node: Node) -> str:
        cover, share = self.covers[node], self._training_share(node)
        if cover is None:
            return ""
        return f"n = {amount(cover)}" + ("" if share is None else f" · {percent(share)}")

    def _training_share(self, node: Node) -> float | None:
        cover, total = self.covers[node], self.covers[self.tree.root]
        return cover / total if cover is not None and total else None

    def _slices(self, result: Result) -> list[Slice]:
        total = sum((result.counts or {}).values())
        parts = (result.counts if total else result.probabilities) or {}
        return [
            Slice(name, colour, parts[name] / (total or 1), amount(parts[name]) if total else "")
            for name, colour in self.colours.classes.items()
            if name in parts
        ]

    def _remarks(self, node: Node, is_folded: bool) -> Iterator[Remark]:
        result, predicted = node.result, self.tree.target.text(node.result) or ""
        counted = Result(counts=result.counts).shares()
        stated = (result.probabilities or {}).get(predicted)
        if counted and stated is not None and not math.isclose(stated, counted.get(predicted, 0), abs_tol=0.005):
            yield Remark(f"stated probability {percent(stated)}")  # priors or weights set it apart from the counts
        if node.note:
            yield Remark(" ".join(node.note.split()))
        if is_folded:
            below = [other for other in node.walk() if other is not node]
            leaves = plural(sum(other.is_leaf for other in below), "leaf", "leaves")
            yield Remark(f"+ {plural(len(below), 'node')}, {leaves}")
        elif node.split:
            if node.split.undecided:
                yield Remark(f"undecided: {show(node.split.undecided)}")
            if node.split.fallback:
                yield Remark(wording.fallback_summary(node.split))

    def _halts(self, node: Node, is_folded: bool) -> Iterator[Remark]:
        """The records that go no further than a split."""
        if not self.traffic or not node.split:
            return
        if is_folded:
            if lost := sum(self.traffic.undetermined[other.id] for other in node.walk()):
                yield Remark(f"{lost:,} undetermined here or below", True)
            return
        if stopped := self.traffic.ended[node.id]:
            yield Remark(f"{stopped:,} stopped here")
        if lost := self.traffic.undetermined[node.id]:
            yield Remark(f"{lost:,} undetermined here", True)

    def _edge(self, node: Node) -> Edge:
        remarks, flow = [], self._training_share(node)
        if self.traffic:
            passed = self.traffic.passed[node.id]
            flow = passed / (self.traffic.records or 1)
            remarks.append(Remark(f"{plural(passed, 'record')} · {percent(flow)}"))
            if helped := self.traffic.by_fallback[node.id]:
                remarks.append(Remark(f"{helped:,} of them by fallback"))
        if node in self._fallbacks:
            remarks.append(Remark(f"this record, by fallback: {show(self._fallbacks[node])}", True))
        return Edge(show(node.when), remarks, flow, node in self._fallbacks)


def _has_weighted_counts(result: Result) -> bool:
    if not result.counts or result.weight is None or result.n is None:
        return False
    return not math.isclose(sum(result.counts.values()), result.n)


def _covers(tree: Tree) -> dict[Node, float | None]:
    """Training records. Many models count them only at the leaves, and a split then has its children's."""
    covers: dict[Node, float | None] = {}
    for node in reversed(tree.nodes):
        covers[node] = node.result.cover()
        known = [cover for child in node.children if (cover := covers[child]) is not None]
        if covers[node] is None and not node.is_leaf and len(known) == len(node.children):
            covers[node] = sum(known)
    return covers


def _default_depth(levels: dict[Node, int], whole: int) -> int:
    if len(levels) <= whole:
        return max(levels.values())
    return _depth_within(levels, OVERVIEW) or min(1, _depth_within(levels, 4 * whole))


def _depth_within(levels: dict[Node, int], budget: int) -> int:
    sizes, cards = Counter(levels.values()), 0
    for level in range(len(sizes)):
        if (cards := cards + sizes[level]) > budget:
            return level - 1
    return len(sizes) - 1
