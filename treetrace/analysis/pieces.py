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
        self._needed = Memo(lambda node: features_in(*node.split.conditions()))

    def within(self, node: Node, region: Region, altered: Split | None = None) -> list[Piece]:
        """The pieces of one region. `altered` gives the node's split other conditions."""
        split = altered or node.split
        assert split is not None
        start = self._reading(self._needed[node], region)
        branches, _, unplaced = divide(self._space, Split(split.children, split.undecided), start)
        pieces = [Piece(child, part) for child, parts in zip(node.children, branches, strict=True) for part in parts]
        for position, entry in enumerate(split.fallback if unplaced else ()):
            names = features_in(entry.when)
            taken, unplaced = partition(self._space, entry.when, [self._reading(names, part) for part in unplaced])
            to = self._stops[node] if entry.go == STOP else next(c for c in node.children if c.id == entry.go)
            pieces += [Piece(to, part, position) for part in taken]
        return pieces + [Piece(UNDETERMINED, part) for part in unplaced]

    def _reading(self, names: tuple[str, ...], region: Region) -> Region:
        unread = {name: self._valid[name] for name in names if name not in region}
        return region | unread if unread else region  # type: ignore[operator]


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
