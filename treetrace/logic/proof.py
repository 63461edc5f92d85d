"""The proof that, at every split, each value that can arrive takes exactly one branch.

Each node keeps one region: the hull of all that can arrive. A hull may hold more than really arrives,
so a flaw found in one is reported only if a record in it can get there.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from treetrace.logic.examples import narrow_to_arrivals
from treetrace.logic.findings import Wording, unused_declarations
from treetrace.logic.regions import (
    Region,
    all_present,
    fall_back,
    hull,
    hull_where,
    partition,
    set_aside_undecided,
)
from treetrace.logic.summaries import summary_problems
from treetrace.model.conditions import (
    ALWAYS,
    Condition,
    Junction,
    all_of,
    features_in,
    negate,
    not_true,
    tests_in,
)
from treetrace.model.errors import LimitError, Problem
from treetrace.model.tree import Node, Split, Tree


class _Arrival(NamedTuple):
    node: Node
    region: Region
    top: Node
    """The root or, below a split that could not be read, that split's child."""
    doubt: str = ""
    """The text of unread conditions above. What arrives is unknown for any feature that it may name."""


class _Flow(NamedTuple):
    """What a split does with a region."""

    branches: list[list[Region]]
    overlaps: list[tuple[Node, Node, list[Region]]]
    undecided: list[Region]
    untaken: list[Region]


def prove(tree: Tree, unsound: Mapping[str, str] | None = None) -> list[Problem]:
    """Every gap, overlap and warning. `unsound` has the text of each split too faulty to judge, by its id."""
    prover = _Prover(tree, unsound or {})
    stack = [_Arrival(tree.root, {}, tree.root)]
    while stack:
        arrival = stack.pop()
        node = arrival.node
        if node.split:
            try:
                stack += reversed(prover.split(arrival, node.split))
            except LimitError as error:
                line = f" (line {node.position.line})" if node.position else ""
                raise LimitError(f"Node {node.id}{line}: {error}") from None
    return [*prover.problems, *summary_problems(tree), *(() if unsound else unused_declarations(tree))]


def arrivals(tree: Tree) -> Iterator[tuple[Node, Region]]:
    """Each node of a proved tree that can be reached, in pre-order, with the hull of what arrives."""
    return ((node, region) for node, region, _ in _flows(tree))


def splits_without_missing_rule(tree: Tree) -> Iterator[tuple[Node, list[str]]]:
    """Each split that leaves a record undetermined for a missing value, with the features concerned."""
    for node, _, flow in _flows(tree):
        if node.split and flow and all(entry.when != ALWAYS for entry in node.split.fallback):
            _, rest = fall_back(tree.space, node.split, flow.untaken)
            needed = features_in(*(child.when for child in node.children))
            if names := [name for name in needed if any(name not in r or r[name].missing for r in rest)]:
                yield node, names


def _flows(tree: Tree) -> Iterator[tuple[Node, Region, _Flow | None]]:
    stack: list[tuple[Node, Region | None]] = [(tree.root, {})]
    while stack:
        node, region = stack.pop()
        if region is not None:
            flow = _flow(tree, node.split, region) if node.split else None
            yield node, region, flow
            if node.split and flow:
                stack += reversed(_hulls(tree, node.split, flow))


def _flow(tree: Tree, split: Split, region: Region) -> _Flow:
    space = tree.space
    undecided, rest = set_aside_undecided(space, split, region)
    branches: dict[Node, list[Region]] = {}
    overlaps = []
    covered: list[Region] = []
    stated = [child for child in split.children if not child.otherwise]
    for child in stated:
        if covered and partition(space, child.when, covered)[0]:
            shared = ((earlier, partition(space, child.when, taken)[0]) for earlier, taken in branches.items())
            overlaps += [(earlier, child, both) for earlier, both in shared if both]
        taken, rest = partition(space, child.when, rest)
        branches[child] = taken + [r for _, later, both in overlaps if later is child for r in both]
        if child is not stated[-1] and (whole := hull(covered + taken)) is not None:
            covered = [whole]
    for child in split.children:
        if child.otherwise:
            branches[child], rest = _otherwise(tree, child.when, rest)
    return _Flow([branches[child] for child in split.children], overlaps, undecided, rest)


def _otherwise(tree: Tree, condition: Condition, rest: list[Region]) -> tuple[list[Region], list[Region]]:
    """It can neither overlap nor leave a gap, so hulls will do where exact pieces would be many."""
    whole = hull(rest)
    if whole is None or not isinstance(condition, Junction) or len(tests_in(condition)) * len(rest) < 50:
        return partition(tree.space, condition, rest)
    taken = hull_where(tree.space, condition, whole)
    unknown = hull_where(tree.space, all_of([not_true(condition), not_true(negate(condition))]), whole)
    if unknown is None:
        return [] if taken is None else [taken], []
    return [] if taken is None else [taken], partition(tree.space, all_present(features_in(condition)), [unknown])[1]


def _hulls(tree: Tree, split: Split, flow: _Flow) -> list[tuple[Node, Region | None]]:
    sent: dict[str, list[Region]] = {}
    decided, _ = fall_back(tree.space, split, flow.undecided + flow.untaken)
    for entry, regions in zip(split.fallback, decided, strict=True):
        sent.setdefault(entry.go, []).extend(regions)
    return [(c, hull(taken + sent.get(c.id, []))) for c, taken in zip(split.children, flow.branches, strict=True)]


class _Prover:
    def __init__(self, tree: Tree, unsound: Mapping[str, str]) -> None:
        self.tree = tree
        self.unsound = unsound
        self.wording = Wording(tree)
        self.problems: list[Problem] = []

    def split(self, arrival: _Arrival, split: Split) -> list[_Arrival]:
        """Judge one split, and give what arrives at each child that can be reached."""
        node, region, top, doubt = arrival
        flow = _flow(self.tree, split, region)
        hulls = _hulls(self.tree, split, flow)
        if node.id in self.unsound:
            unread = doubt + self.unsound[node.id]
            return [_Arrival(c, region, c, unread) if r is None else _Arrival(c, r, c, doubt) for c, r in hulls]
        if not (doubt and any(name in doubt for name in features_in(*split.all_conditions()))):
            self.judge(arrival, split, flow)
            self.problems += [self.wording.unreachable(node, child) for child, arriving in hulls if arriving is None]
        return [_Arrival(child, arriving, top, doubt) for child, arriving in hulls if arriving is not None]

    def judge(self, arrival: _Arrival, split: Split, flow: _Flow) -> None:
        reported = set()
        for earlier, child, both in flow.overlaps:
            if child not in reported and (witness := self.witness(arrival, split, both)) is not None:
                self.problems.append(self.wording.overlap(arrival.node, earlier, child, witness))
                reported.add(child)
        if flow.untaken and not _only_missing_is_left(split, flow.untaken):
            needed = all_present(features_in(*(child.when for child in split.children)))
            gaps, _ = partition(self.tree.space, needed, flow.untaken)
            if (witness := self.witness(arrival, split, gaps)) is not None:
                self.problems.append(self.wording.gap(arrival.node, witness))

    def witness(self, arrival: _Arrival, split: Split, flawed: list[Region]) -> Region | None:
        """A part of a flaw that holds real records: they get here, and no value is a code for missing."""
        for name in features_in(*split.conditions()) if flawed else ():
            if codes := self.wording.missing_codes(name):
                flawed, _ = partition(self.tree.space, not_true(codes), flawed)
        return narrow_to_arrivals(self.tree, arrival.node, flawed, arrival.top) if flawed else None


def _only_missing_is_left(split: Split, untaken: list[Region]) -> bool:
    """The usual case, told quickly."""
    tests = tests_in(split.children[0].when)
    values = untaken[0].get(tests[0].subject) if tests and len(untaken) == 1 else None
    return values is not None and not values.has_present()
