"""Where two trees predict differently, whatever their shapes.

Both become diagrams in which subtrees that decide alike are one object. A walk down the pair then
skips all that the trees share, so a small edit of a large tree is found quickly.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from operator import methodcaller
from typing import NamedTuple, TypeAlias

from treetrace.analysis.joint import Joint, Side
from treetrace.analysis.pieces import UNDETERMINED, Pieces, merged, refuse_formulas, without
from treetrace.logic.regions import Region
from treetrace.model.errors import LimitError
from treetrace.model.features import NUMERIC_TYPES
from treetrace.model.memo import Memo
from treetrace.model.numbers import is_number
from treetrace.model.sets import ValueSet
from treetrace.model.tree import Node, Tree

MAX_DIFFERENCES = 100_000
MAX_STEPS = 5_000_000
_HAS_PRESENT = methodcaller("has_present")

Outcome: TypeAlias = float | str | None
"""A prediction as it is compared. Undetermined is None."""


class Difference(NamedTuple):
    """`old` and `new` are leaves with the region's predictions, or None for undetermined."""

    region: Region
    old: Node | None
    new: Node | None


@dataclass(frozen=True)
class Diff:
    """Unless it is `complete`, a limit stopped the search and there may be more differences."""

    joint: Joint
    differences: list[Difference]
    complete: bool

    @property
    def trees(self) -> tuple[Tree, Tree]:
        return self.joint.sides[0].tree, self.joint.sides[1].tree


def diff(old: Tree, new: Tree, most: int = MAX_DIFFERENCES) -> Diff:
    """Disjoint regions, those of present values first."""
    refuse_formulas(old, "diff", "the old tree")
    refuse_formulas(new, "diff", "the new tree")
    joint = Joint(old, new)
    diagrams = _Diagrams(joint)
    groups, complete = _collect(joint, _walk(*map(diagrams.of, joint.sides)), most)
    if not groups and not complete:
        raise LimitError(
            f"The trees are too unlike in shape to compare within the limit of {MAX_STEPS:,} steps, and no "
            "difference was found by then. Route the same records through both instead."
        )
    before, after = ({outcome(joint, tree, leaf): leaf for leaf in tree.leaves} for tree in (old, new))
    found = [Difference(r, before.get(was), after.get(now)) for (was, now), regions in groups.items() for r in regions]
    found.sort(key=lambda difference: not all(map(_HAS_PRESENT, difference.region.values())))
    return Diff(joint, found[:most], complete and len(found) <= most)


def on_whole_numbers(tree: Tree, other: Tree) -> Tree:
    """The tree, with the numeric features that are integers in the other declared so too."""
    integers = {name for name in other.used_features if other.features[name].type == "integer"}
    retyped = {
        name: replace(feature, type="integer")
        for name, feature in tree.features.items()
        if name in integers and feature.type in NUMERIC_TYPES
    }
    return replace(tree, features={**tree.features, **retyped})


def outcome(joint: Joint, tree: Tree, leaf: Node | None) -> Outcome:
    """Numbers are compared by value, and so is a class with the other tree's number."""
    text = tree.target.text(leaf.result) if leaf else None
    has_numbers = "number" in (joint.sides[0].tree.target.type, joint.sides[1].tree.target.type)
    return float(text) if text is not None and has_numbers and is_number(text) else text


@dataclass(eq=False, slots=True)
class _Shape:
    """An outcome or, if it has `parts`, disjoint regions that cover the joint space and what follows in each."""

    outcome: Outcome = None
    parts: tuple[tuple[Region, "_Shape"], ...] = ()
    height: int = 0


class _Diagrams:
    def __init__(self, joint: Joint) -> None:
        self._joint = joint
        self._ends: Memo[Outcome, _Shape] = Memo(_Shape)
        self._splits: dict[object, _Shape] = {}

    def of(self, side: Side) -> _Shape:
        tree, valid = side.tree, self._joint.valid
        pieces = Pieces(tree, side.valid)
        stricter = {name for name in side.valid if side.translated(name, side.valid[name]) != valid[name]}
        shapes: dict[Node, _Shape] = {}

        def shape_of(node: Node) -> _Shape:
            return shapes[node] if node.split else self._ends[outcome(self._joint, tree, node)]

        for node in (node for node in reversed(tree.nodes) if node.split):
            own = pieces.within(node, {})
            parts = [(self._translated(side, piece.region), shape_of(piece.to)) for piece in own]
            if stricter and any(stricter.intersection(piece.region) for piece in own):
                rejected: list[Region] = [{}]
                for region, _ in parts:
                    rejected = without(rejected, region, valid)
                parts += [(region, shape_of(UNDETERMINED)) for region in rejected]
            shapes[node] = self._split(parts)
        return shape_of(tree.root)

    def _translated(self, side: Side, region: Region) -> Region:
        sets = ((name, side.translated(name, region[name])) for name in map(str, region))
        return {name: values for name, values in sets if values != self._joint.valid[name]}

    def _split(self, parts: list[tuple[Region, _Shape]]) -> _Shape:
        groups: dict[_Shape, list[Region]] = {}
        for region, shape in parts:
            groups.setdefault(shape, []).append(region)
        if len(groups) == 1:
            return parts[0][1]
        fewer = tuple((r, shape) for shape, regions in groups.items() for r in merged(regions, self._joint.valid))
        key = frozenset((frozenset(region.items()), shape) for region, shape in fewer)
        return self._splits.setdefault(key, _Shape(None, fewer, 1 + max(shape.height for shape in groups)))


class _Meeting:
    """`pieces.meet` for a walk that intersects the same sets many times. It keeps them, so their ids are stable."""

    def __init__(self) -> None:
        self._known: dict[tuple[int, int], tuple[ValueSet | None, ValueSet, ValueSet]] = {}
        self._distinct: dict[ValueSet, ValueSet] = {}

    def __call__(self, region: Region, other: Region) -> Region | None:
        narrowed = region.copy()
        for name, values in other.items():
            if (current := region.get(name)) is not None:
                shared = (self._known.get((id(current), id(values))) or self._intersect(current, values))[0]
                if shared is None:
                    return None
                values = shared
            narrowed[name] = values
        return narrowed

    def _intersect(self, first: ValueSet, second: ValueSet) -> tuple[ValueSet | None, ValueSet, ValueSet]:
        shared = first & second
        entry = self._distinct.setdefault(shared, shared) if shared else None, first, second
        self._known[id(first), id(second)] = entry
        return entry


def _walk(old: _Shape, new: _Shape) -> Iterator[tuple[_Shape, _Shape, Region]]:
    """Each pair of unlike shapes that some records reach together. The taller opens first, to keep them in step."""
    stack: list[tuple[_Shape, _Shape, Region]] = [(old, new, {})] if old is not new else []
    meet = _Meeting()
    while stack:
        old, new, region = step = stack.pop()
        yield step
        if old.height >= new.height:
            pairs = [(below, new, part) for part, below in reversed(old.parts) if below is not new]
        else:
            pairs = [(old, below, part) for part, below in reversed(new.parts) if below is not old]
        stack += [(first, second, both) for first, second, part in pairs if (both := meet(region, part))]


def _collect(
    joint: Joint, steps: Iterator[tuple[_Shape, _Shape, Region]], most: int
) -> tuple[dict[tuple[Outcome, Outcome], list[Region]], bool]:
    """The merged regions of each change, and whether the walk came to its end."""
    groups: dict[tuple[Outcome, Outcome], list[Region]] = {}

    def merge() -> int:
        groups.update({change: merged(regions, joint.valid) for change, regions in groups.items()})
        return sum(map(len, groups.values()))

    room = most
    for taken, (old, new, region) in enumerate(steps):
        if not old.parts and not new.parts:
            groups.setdefault((old.outcome, new.outcome), []).append(region)
            room -= 1
        if room < 0 or taken == MAX_STEPS:
            if (room := most - merge()) < 0 or taken == MAX_STEPS:
                return groups, False
            room += most // 8  # so that merging stays a small part of the work
    merge()
    return groups, True
