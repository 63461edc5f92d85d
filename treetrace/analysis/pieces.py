"""A split as disjoint regions of valid records, each with the node that it leads to."""

from collections.abc import Mapping
from typing import NamedTuple

from treetrace.logic.regions import Region, divide, partition
from treetrace.model.conditions import Formula, features_in, tests_in
from treetrace.model.errors import TreetraceError
from treetrace.model.memo import Memo
from treetrace.model.notation import show_subject
from treetrace.model.sets import ValueSet
from treetrace.model.tree import STOP, Node, Split, Tree

UNDETERMINED = Node("")
"""Stands in for a leaf where a split cannot place a record. It predicts None."""


class Piece(NamedTuple):
    """The region names every feature that the split reads on the way, since each must be valid."""

    to: Node
    """A child, UNDETERMINED or, for `go: stop`, a leaf with the split's own id and result."""
    region: Region
    entry: int | None = None
    """The fallback entry that decides."""


class Pieces:
    """`valid` gives each feature's values, the missing one included."""

    def __init__(self, tree: Tree, valid: Mapping[str, ValueSet]) -> None:
        self.of: Memo[Node, list[Piece]] = Memo(lambda node: self.within(node, {}))
        """A split's pieces, whatever can arrive at it. Those of its branches come first."""
        self._space = tree.space
        self._valid = valid
        self._stops: Memo[Node, Node] = Memo(lambda node: Node(node.id, result=node.result))
        self._needed: dict[Node, tuple[str, ...]] = {}
        self._children = {node.id: node for node in tree.nodes}

    def within(self, node: Node, region: Region, altered: Split | None = None) -> list[Piece]:
        """The pieces of one region. `altered` gives the node's split other conditions, or fewer branches."""
        assert node.split is not None
        split, children = altered or node.split, self._children
        if node not in self._needed:
            self._needed[node] = features_in(*node.split.conditions())
        start = self._reading(self._needed[node], region)
        branches, _, unplaced = divide(self._space, Split(split.children, split.undecided), start)
        pieces = [Piece(children[c.id], p) for c, parts in zip(split.children, branches, strict=True) for p in parts]
        for position, entry in enumerate(split.fallback if unplaced else ()):
            names = features_in(entry.when)
            taken, unplaced = partition(self._space, entry.when, [self._reading(names, part) for part in unplaced])
            to = self._stops[node] if entry.go == STOP else children[entry.go]
            pieces += [Piece(to, part, position) for part in taken]
        return pieces + [Piece(UNDETERMINED, part) for part in unplaced]

    def _reading(self, names: tuple[str, ...], region: Region) -> Region:
        unread = {name: self._valid[name] for name in names if name not in region}
        return region | unread if unread else region


def meet(region: Region, other: Region) -> Region | None:
    """What two regions share. It is quickest with the smaller one second."""
    narrowed = {}
    for subject, values in other.items():
        if subject in region and not (values := values & region[subject]):
            return None
        narrowed[subject] = values
    return region | narrowed


def refuse_formulas(tree: Tree, command: str, which: str = "the tree") -> None:
    """A formula is tied to its features in a way that regions cannot express."""
    for node in tree.nodes if any(isinstance(test.subject, Formula) for test in tree.tests) else ():
        for condition in node.split.all_conditions() if node.split else ():
            if test := next((t for t in tests_in(condition) if isinstance(t.subject, Formula)), None):
                raise TreetraceError(
                    f"{command} cannot work on a weighted sum or a ratio, and node {node.id} of {which} tests "
                    f'"{show_subject(test.subject)}". Compute it in a column of its own, and test that feature.'
                )


def without(regions: list[Region], other: Region, valid: Mapping[str, ValueSet]) -> list[Region]:
    """Disjoint regions that hold what these do and the other does not."""
    left = []
    for region in regions:
        if meet(region, other) is None:
            left.append(region)
            continue
        for subject, values in other.items():
            current = region.get(subject) or valid[str(subject)]
            if outside := current - values:
                left.append(region | {subject: outside})
            region = region | {subject: current & values}
    return left


def merged(regions: list[Region], valid: Mapping[str, ValueSet]) -> list[Region]:
    """Disjoint regions, with any two that differ in one feature alone made one."""
    if len(regions) < 2:
        return regions
    names = [str(name) for name in dict.fromkeys(name for region in regions for name in region)]
    sets: list[ValueSet] = []
    # Rows of numbers hash far faster than rows of sets.
    numbers: Memo[ValueSet, int] = Memo(lambda values: sets.append(values) or len(sets) - 1)  # type: ignore[func-returns-value]
    whole = [numbers[valid[name]] for name in names]
    rows = [tuple(numbers[r[n]] if n in r else w for n, w in zip(names, whole, strict=True)) for r in regions]
    column = quiet = 0
    while quiet < len(names) and len(rows) > 1:
        kept: dict[tuple[int, ...], tuple[int, ...]] = {}
        for row in rows:
            before, after = row[:column], row[column + 1 :]
            if (other := kept.setdefault(before + after, row)) is not row:
                kept[before + after] = (*before, numbers[sets[row[column]] | sets[other[column]]], *after)
        quiet = quiet + 1 if len(kept) == len(rows) else 1
        rows, column = list(kept.values()), (column + 1) % len(names)
    return [{n: sets[own] for n, own, w in zip(names, row, whole, strict=True) if own != w} for row in rows]
