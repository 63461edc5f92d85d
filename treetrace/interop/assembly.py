"""What every importer shares: from a sketch of a foreign tree to a tree that proves without a warning.

An importer says only where records go. Assembly leaves out the branches and fallback entries that no
record can take, shortens conditions to what can arrive, and marks what no branch takes `undecided`.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from unicodedata import normalize

from treetrace.interop.figures import reconciled
from treetrace.interop.thresholds import condition_for
from treetrace.logic.describe import describe
from treetrace.logic.regions import Region, all_present, hull, partition
from treetrace.logic.summaries import summary_problems
from treetrace.logic.tidy import tidy
from treetrace.model.conditions import (
    ALWAYS,
    NEVER,
    Condition,
    Junction,
    Test,
    all_of,
    any_of,
    features_in,
    join,
    negate,
    not_true,
    tests_in,
)
from treetrace.model.errors import LimitError, TreetraceError
from treetrace.model.features import Feature
from treetrace.model.limits import MAX_DEPTH, MAX_NODES
from treetrace.model.results import Result, Target
from treetrace.model.sets import Levels
from treetrace.model.space import Space
from treetrace.model.tree import STOP, Fallback, Node, Split, Tree
from treetrace.records.cells import MISSING_TEXTS


@dataclass(eq=False, slots=True)
class Sketch:
    """A node as its source states it. Branches must not overlap, but may leave gaps."""

    id: str
    result: Result = field(default=Result())
    branches: Sequence[tuple[Condition, "Sketch"]] = ()
    fallback: Sequence[tuple[Condition, "Sketch | None"]] = ()
    """Tried in order. Each leads to a child, to this sketch itself to stop, or to None for no answer."""
    undecided: Condition = NEVER
    note: str | None = None


def assemble(
    root: Sketch,
    space: Space,
    target: Target,
    description: str,
    open_levels: Mapping[str, Collection[str]] | None = None,
) -> Tree:
    """The tree that routes as the sketch does. It uses the sketch up.

    `open_levels` has the levels that the source knows, for categories that also take others.
    """
    sketches = _settle_all(root, space, open_levels or {})
    tree = Tree(_build(sketches, target, ()), {}, target)
    if doubtful := {problem.node for problem in summary_problems(tree)}:
        tree = Tree(_build(sketches, target, doubtful), {}, target)
    if "" in tree.used_features:
        raise TreetraceError("a feature has no name. Name every column, and fit the model again.")
    used = set(tree.used_features)
    features = {name: feature for name, feature in space.features.items() if name in used}
    whole = Tree(tree.root, features, target, description=description)
    vars(whole).update(space=space, nodes=tree.nodes, tests=tree.tests)  # the proof would work them out again
    return whole


def feature_space(features: Collection[Feature]) -> Space:
    return Space({feature.name: feature for feature in features})


def _settle_all(root: Sketch, space: Space, open_levels: Mapping[str, Collection[str]]) -> list[Sketch]:
    """The sketches that can be reached, in pre-order."""
    unnamed = {name: found for name, levels in open_levels.items() if (found := _mistakable(levels))}
    sketches: list[Sketch] = []
    stack: list[tuple[Sketch, Region, int]] = [(root, {}, 0)]
    while stack:
        sketch, region, depth = stack.pop()
        sketches.append(sketch)
        if depth > MAX_DEPTH:
            raise LimitError(f"the tree is past the limit of {MAX_DEPTH} levels. Fit a shallower one.")
        if len(sketches) > MAX_NODES:
            raise LimitError(f"the tree is past the limit of {MAX_NODES:,} nodes. Fit a smaller one.")
        if sketch.branches:
            children = _settle(space, sketch, region)
            depth += not _is_passage(sketch)
            stack += [(child, arriving, depth) for child, arriving in reversed(children)]
            if unnamed:
                sketch.branches = [(_naming(space, w, unnamed), child) for w, child in sketch.branches]
                sketch.undecided = _naming(space, sketch.undecided, unnamed)
    return sketches


def _settle(space: Space, sketch: Sketch, region: Region) -> list[tuple[Sketch, Region]]:
    """Reduce a split to what the region needs, and give what arrives at each child that is left."""
    undecided: list[Region] = []
    rest = [region]
    if sketch.undecided != NEVER:
        undecided, rest = partition(space, sketch.undecided, rest)
        sketch.undecided = tidy(space, sketch.undecided, region) if undecided else NEVER
    arriving: dict[Sketch, list[Region]] = {}
    for when, child in sketch.branches:
        arriving[child], rest = partition(space, when, rest)
    unanswered = _settle_fallback(space, sketch, undecided + rest, arriving)
    sketch.branches = [(tidy(space, w, region), child) for w, child in sketch.branches if arriving[child]]
    if len(sketch.branches) == 1 and not unanswered and sketch not in arriving:
        sketch.branches, sketch.undecided, sketch.fallback = [(ALWAYS, sketch.branches[0][1])], NEVER, ()
    elif not sketch.branches:
        # Unless every record stops here, this is a split whose only child answers none.
        sketch.branches = [(NEVER, Sketch(""))] if unanswered else ()
        return []
    elif rest:
        _cover_gap(space, sketch, rest, region)
    return [(child, hull(arriving[child]) or {}) for _, child in sketch.branches]


def _is_passage(sketch: Sketch) -> bool:
    """Whether a settled split sends every record to one child, which then takes its place."""
    return len(sketch.branches) == 1 and sketch.branches[0][0] == ALWAYS and sketch.undecided == NEVER


def _settle_fallback(
    space: Space, sketch: Sketch, unplaced: list[Region], arriving: dict[Sketch, list[Region]]
) -> bool:
    """Keep the entries that decide something. Says whether any record is left without an answer."""
    entries: list[tuple[Condition, Sketch | None]] = []
    guards: list[Condition] = []  # a spec has no entry for "no answer", so later ones must leave those out
    for when, go in sketch.fallback:
        when = all_of([when, *guards]) if guards else when
        taken, left = (unplaced, []) if when == ALWAYS else partition(space, when, unplaced)
        if taken and go is None:
            guards.append(not_true(when))
        elif taken and go is not None:
            entries.append((tidy(space, when, hull(unplaced) or {}) if left else ALWAYS, go))
            arriving.setdefault(go, []).extend(taken)
            unplaced = left
    sketch.fallback = entries
    return bool(unplaced)


def _cover_gap(space: Space, sketch: Sketch, rest: list[Region], region: Region) -> None:
    whens = [when for when, _ in sketch.branches]
    names = features_in(*whens)
    if len(rest) == 1 and any(name in rest[0] and not rest[0][name].has_present() for name in names):
        return  # the usual case: only a missing value is left
    gaps, _ = partition(space, all_present(names), rest)
    if gaps:
        tests = [test for when in whens for test in tests_in(when)]
        forms = [all_of(map(negate, whens)), any_of(_box(space, gap, tests) for gap in gaps)]
        tidied = (tidy(space, any_of([sketch.undecided, form]), region) for form in forms)
        sketch.undecided = min(tidied, key=lambda form: len(tests_in(form)))


def _box(space: Space, region: Region, tests: list[Test]) -> Condition:
    """The region, as far as the tests' features go."""
    return all_of(
        condition_for(space, name, region[name], tuple(test for test in tests if test.subject == name))
        for name in features_in(*tests)
    )


def _mistakable(levels: Collection[str]) -> frozenset[str]:
    """The levels that a cell is not read as unless the spec names them: `NA`, or `north` beside `North`."""
    folded = {level: normalize("NFKC", level).casefold().strip() for level in levels}
    spellings = Counter(folded.values())
    return frozenset(level for level, text in folded.items() if spellings[text] > 1 or text in MISSING_TEXTS)


def _naming(space: Space, condition: Condition, unnamed: dict[str, frozenset[str]]) -> Condition:
    """The same condition, which also names those of the `unnamed` levels that it takes in silence."""
    if isinstance(condition, Junction):
        return join(condition.operator, (_naming(space, part, unnamed) for part in condition.parts))
    name, values = str(condition.subject), space.sets[condition]
    if name not in unnamed or not isinstance(values, Levels):
        return condition
    silent = unnamed[name] - values.levels if values.excluded else frozenset()
    unnamed[name] -= values.levels | silent
    return any_of([condition, describe(space, name, Levels(False, silent))])


class _Body(NamedTuple):
    """A node but for its `when`, which its parent supplies."""

    id: str
    result: Result
    split: Split | None
    note: str | None


def _build(sketches: list[Sketch], target: Target, doubtful: Collection[str | None]) -> Node:
    """Children before parents. A sketch that answers no record has no body."""

    def node(when: Condition, body: _Body) -> Node:
        made = Node(body.id, when, body.result, body.split, note=body.note)
        return reconciled(made, target) if body.id in doubtful else made

    bodies: dict[Sketch, _Body] = {}
    for sketch in reversed(sketches):
        live = [(when, child) for when, child in sketch.branches if child in bodies]
        if len(live) < len(sketch.branches):
            _drop_unanswering(sketch, bodies)
        leaf = _Body(sketch.id, sketch.result, None, sketch.note)
        if not sketch.branches:
            bodies[sketch] = leaf
        elif not live and sketch.fallback:  # some records stop here, and no other gets an answer
            stops = any_of(when for when, _ in sketch.fallback)
            bodies[sketch] = _Body(f"{sketch.id} (split)", Result(), Split((node(stops, leaf),), negate(stops)), None)
        elif live and _is_passage(sketch):
            bodies[sketch] = bodies.pop(live[0][1])
        elif live:
            fallback = tuple(
                Fallback(STOP if go is sketch else bodies[go].id, when) for when, go in sketch.fallback if go
            )
            children = tuple(node(when, bodies.pop(child)) for when, child in live)
            undecided = sketch.undecided if sketch.undecided != NEVER or len(live) == 1 else None
            bodies[sketch] = _Body(sketch.id, sketch.result, Split(children, undecided, fallback), sketch.note)
    if sketches[0] not in bodies:
        raise TreetraceError("the tree gives no record an answer. Export the model again.")
    return node(ALWAYS, bodies[sketches[0]])


def _drop_unanswering(sketch: Sketch, bodies: Collection[Sketch]) -> None:
    """Make `undecided` what went to a child that answers no record, and keep the fallback away from it."""
    lost = any_of(when for when, child in sketch.branches if child not in bodies)
    guards = [not_true(all_of([lost, not_true(sketch.undecided)]))]
    entries = []
    for when, go in sketch.fallback:
        if go is sketch or go in bodies:
            entries.append((all_of([when, *guards]), go))
        else:
            guards.append(not_true(when))
    sketch.fallback = entries
    kept = (when for when, child in sketch.branches if child in bodies)
    sketch.undecided = any_of([sketch.undecided, all_of(map(negate, kept))])
