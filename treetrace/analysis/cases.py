"""Test records for a tree: every leaf, every fallback, and on and beside every threshold.

A record on a threshold proves nothing unless that threshold decides its route. So each is drawn from
where the split and a mistaken copy of it part ways, if possible towards different predictions.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from treetrace.analysis.descent import Descent, Order
from treetrace.analysis.pieces import UNDETERMINED, Pieces, meet, refuse_formulas
from treetrace.analysis.probes import Cut, Probe, cuts_of, inner_probe, local_splits, mistakes, probes_of
from treetrace.analysis.writing import CellWriter
from treetrace.engine.router import Router
from treetrace.engine.routes import Route
from treetrace.logic.regions import Region
from treetrace.model.conditions import Test, features_in, negate
from treetrace.model.sets import Intervals
from treetrace.model.tree import Node, Split, Tree
from treetrace.records.cells import RowReader
from treetrace.records.options import ReadOptions


class Case(NamedTuple):
    """`leaf` and `prediction` are None where the tree must refuse to place the record."""

    cells: dict[str, str]
    """A cell for each feature that the tree reads. An empty one is missing."""
    leaf: str | None
    prediction: str | None
    """As the spec writes it."""
    purpose: str


class _Fork(NamedTuple):
    """Records that a split sends `to` one node, and a mistaken one to its `rival`."""

    to: Node
    rival: Node
    region: Region


class _Found(NamedTuple):
    cells: dict[str, str]
    region: Region


_Forks = Callable[[Region], list[_Fork]]


def cases_of(tree: Tree) -> list[Case]:
    """The cases of a proved tree, each with the router's answer."""
    refuse_formulas(tree, "cases")
    names = tree.used_features
    rows = RowReader(tree, {name: column for column, name in enumerate(names)}, ReadOptions())
    router: Router[Route] = Router(tree, rows, lambda route: route, remarks=False)
    finder = _Finder(tree, CellWriter(rows))
    finder.add_splits()
    routes = router.route(finder.purposes, len(finder.purposes))
    finder.add_leaves({route.leaf for route in routes if route.status == "ok"})
    later = list(finder.purposes)[len(routes) :]
    routes += router.route(later, len(later)) if later else []
    return [
        _case(dict(zip(names, row, strict=True)), route, "; ".join(why))
        for (row, why), route in zip(finder.purposes.items(), routes, strict=True)
    ]


def _case(cells: dict[str, str], route: Route, purpose: str) -> Case:
    return Case(cells, route.leaf.id if route.leaf else None, route.prediction_text, purpose)


class _Finder:
    def __init__(self, tree: Tree, writer: CellWriter) -> None:
        self.purposes: dict[tuple[str, ...], dict[str, None]] = {}
        """Each record found, and what it is for."""
        self._tree = tree
        self._writer = writer
        self._pieces = Pieces(tree, writer.valid)
        self._descent = Descent(tree, self._pieces)
        self._typical = {name: writer.samples[name, writer.valid[name]] for name in tree.used_features}
        self._usual: dict[Node, Region] = {tree.root: {}}
        """For each node that can be reached, the first region that does: by its branch, where one does."""

    def add_splits(self) -> None:
        for node in self._tree.nodes:
            if node not in self._usual and node in self._descent.hulls and (way := self._descent.arriving(node, {})):
                self._usual[node] = way
            if node.split and node in self._usual:
                for piece in self._pieces.of[node]:
                    if piece.to not in self._usual and (region := meet(self._usual[node], piece.region)):
                        self._usual[piece.to] = region
                self._add_cuts(node, node.split)
                self._add_fallbacks(node, node.split)

    def add_leaves(self, reached: set[Node | None]) -> None:
        for leaf in self._tree.leaves:
            if leaf not in reached and leaf in self._usual and leaf.split is None:
                self._add(self._cells(self._usual[leaf]), f"leaf {leaf.id}")

    def _add_cuts(self, node: Node, split: Split) -> None:
        space = self._tree.space
        cuts = cuts_of(space, split)
        probes = [probes_of(space, cut) for cut in cuts]
        for cut, own, local in zip(cuts, probes, local_splits(space, split, cuts, probes), strict=True):
            self._add_cut(node, local, cut, *own)

    def _add_cut(self, node: Node, split: Split, cut: Cut, on: Probe, *beside: Probe) -> None:
        found: dict[int, list[_Found]] = {-1: [], 0: [], 1: []}
        for mistake in mistakes(split, cut):
            is_on_tested = self._add_probe(node, split, mistake, on, found[0])
            for probe in beside:
                self._add_probe(node, split, mistake, probe, found[probe.side])
                if not is_on_tested and (inner := inner_probe(self._tree.space, cut, probe)):
                    self._add_probe(node, split, mistake, inner, found[probe.side])
        for probe in (on, *beside) if cut.is_ordered else ():
            if not found[probe.side]:
                self._add_probe(node, split, None, probe, [])

    def _add_probe(self, node: Node, split: Split, mistake: Split | None, probe: Probe, found: list[_Found]) -> bool:
        """See that one of the records `found` exposes the mistake, if any record can."""
        forks = partial(self._forks, node, split, mistake, probe)
        if found and any(self._exposes(record, fork) for fork in forks({}) for record in found):
            return True
        region = self._search(node, forks, _nearest_first(probe))
        if region is not None:
            cells = self._cells(region, but=probe.name if probe.threshold else None)
            if probe.threshold:
                cells[probe.name] = self._writer.beside(probe.name, region[probe.name], probe.threshold, probe.side > 0)
            self._add(cells, f"node {node.id}: {probe.purpose}")
            found.append(_Found(cells, region))
        return region is not None

    def _forks(self, node: Node, split: Split, mistake: Split | None, probe: Probe, region: Region) -> list[_Fork]:
        band = probe.band & self._writer.valid[probe.name]
        band &= region.get(probe.name, band)
        if mistake and probe.threshold and _swaps_branches(node, mistake):
            sets, (one, other) = self._tree.space.sets, node.children
            sides = ((one, other, band & sets[one.when]), (other, one, band & sets[other.when]))
            return [_Fork(to, rival, region | {probe.name: part}) for to, rival, part in sides if part]
        pieces = self._pieces.within(node, region | {probe.name: band}, split) if band else []
        if mistake is None:
            return [_Fork(piece.to, UNDETERMINED, piece.region) for piece in pieces if piece.to is not UNDETERMINED]
        return [
            _Fork(piece.to, wrong.to, wrong.region)
            for piece in pieces
            for wrong in self._pieces.within(node, piece.region, mistake)
            if wrong.to is not piece.to
        ]

    def _add_fallbacks(self, node: Node, split: Split) -> None:
        """Each entry, once for a missing value and once for an undecided one."""
        for position in range(len(split.fallback)):
            for is_missing in (True, False) if split.undecided else (True,):
                region = self._search(node, partial(self._fallback_forks, node, split, position, is_missing), None)
                if region is not None:
                    reason = "a missing" if is_missing else "an undecided"
                    self._add(self._cells(region), f"node {node.id}: fallback entry {position + 1}, for {reason} value")

    def _fallback_forks(self, node: Node, split: Split, position: int, is_missing: bool, region: Region) -> list[_Fork]:
        needed = features_in(*split.conditions())
        return [
            _Fork(to, next((child for child in split.children if child is not to), UNDETERMINED), part)
            for to, part, entry in self._pieces.within(node, region)
            if entry == position and is_missing != all(part[name].has_present() for name in needed)
        ]

    def _search(self, node: Node, forks: _Forks, order: Order) -> Region | None:
        """Records that reach the node and lie in a fork: by the usual way if they can, or else by any."""
        region = self._best(forks(self._usual[node]), order)
        if region is not None:
            return region
        possible = forks(self._descent.hulls[node]) if node in self._descent.hulls else []
        arrived = ((fork, self._descent.arriving(node, fork.region)) for fork in possible)
        return self._best([fork._replace(region=part) for fork, part in arrived if part is not None], order)

    def _best(self, forks: list[_Fork], order: Order) -> Region | None:
        """Where a mistake changes the prediction, or else the leaf, or else places an undetermined record."""
        descent = self._descent
        if len(forks) > 1:
            forks.sort(key=lambda fork: (order(fork.region) if order else 0, _blanks(fork.region)))
        for to, rival, region in forks:
            if part := descent.to_other_prediction(to, rival, region, order):
                return part
        starts = [*((to, region) for to, _, region in forks), *((rival, region) for _, rival, region in forks)]
        return next(filter(None, (descent.to_leaf(start, region, order) for start, region in starts)), None)

    def _cells(self, region: Region, but: str | None = None) -> dict[str, str]:
        samples = self._writer.samples
        return self._typical | {name: samples[name, region[name]] for name in map(str, region) if name != but}

    def _exposes(self, record: _Found, fork: _Fork) -> bool:
        """It must reach a leaf, for an undetermined record may be undetermined the other way too."""
        return self._lies_in(record.cells, fork.region) and self._descent.to_leaf(fork.to, record.region) is not None

    def _lies_in(self, cells: dict[str, str], region: Region) -> bool:
        axes, blank = self._tree.space.axes, self._writer.blank
        return all(
            region[name].missing if cell == blank[name] else axes[name].has(region[name], cell)
            for name, cell in cells.items()
            if name in region
        )

    def _add(self, cells: dict[str, str], purpose: str) -> None:
        self.purposes.setdefault(tuple(cells.values()), {})[purpose] = None


def _swaps_branches(node: Node, mistake: Split) -> bool:
    """The usual case, which needs no division: two branches, each one test, that the mistake exchanges."""
    if len(node.children) != 2 or mistake.undecided or not isinstance(node.children[0].when, Test):
        return False
    one, other = (child.when for child in node.children)
    return other == negate(one) and [child.when for child in mistake.children] == [other, one]


def _blanks(region: Region) -> int:
    """A needless missing value could hide the mistake from a program that takes an unknown test for false."""
    return sum(not values.has_present() for values in region.values())


def _nearest_first(probe: Probe) -> Order:
    """So that a value beside one threshold does not pass another."""
    if not probe.side or not isinstance(probe.band, Intervals):
        return None

    def distance(region: Region) -> Any:
        edges = region[probe.name].edges  # type: ignore[attr-defined]
        return edges[0] if probe.side > 0 else -edges[-1]

    return distance
