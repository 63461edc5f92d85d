"""The values at which a split should be tested, and the mistakes that each should expose."""

from collections.abc import Callable, Iterator
from itertools import count
from typing import NamedTuple

from treetrace.model.axes import LineAxis
from treetrace.model.conditions import (
    MISSING,
    ORDERINGS,
    Condition,
    Junction,
    Literal,
    Test,
    all_of,
    negate,
    sole_subject,
    tests_in,
)
from treetrace.model.notation import show, show_literal, show_subject
from treetrace.model.sets import ValueSet
from treetrace.model.space import Space
from treetrace.model.tree import Node, Split

_NARROW = 8


class Probe(NamedTuple):
    """A band of one feature's values. A case takes the value in it that is nearest to `threshold`."""

    name: str
    band: ValueSet
    purpose: str
    threshold: str | None = None
    side: int = 0
    """-1 below the threshold, 0 on it, 1 above it."""


class Cut(NamedTuple):
    """What several tests of a split may share: a threshold, a level of a list, or (with no literal) `is missing`."""

    name: str
    literal: Literal | None
    is_ordered: bool
    tests: list[Test]
    is_outside: bool = False
    """It stands for the values that its one test does not name."""


def cuts_of(space: Space, split: Split) -> list[Cut]:
    cuts: dict[object, Cut] = {}
    for condition, test in ((whole, test) for whole in _stated(split) for test in tests_in(whole)):
        name = test.subject
        assert isinstance(name, str)
        axis = space.axes[name]
        is_ordered = isinstance(axis, LineAxis) or test.operator in ORDERINGS
        if len(test.literals) == 1 and not is_ordered and test is condition:
            continue  # reaching the leaves tests a lone level
        for literal in test.literals or [None]:
            key = (name, literal and axis.value(literal.text), is_ordered)
            cuts.setdefault(key, Cut(name, literal, is_ordered, [])).tests.append(test)
        if not is_ordered and test is not condition and sole_subject(condition) is None:
            # Another feature's test may be what turns the other cases away, so none would miss this one.
            cuts.setdefault(test, Cut(name, None, is_ordered, [test], is_outside=True))
    return list(cuts.values())


def probes_of(space: Space, cut: Cut) -> list[Probe]:
    """On the cut and, for a threshold, within one unit of its last digit on each side."""
    name, literal, axis = cut.name, cut.literal, space.axes[cut.name]
    if cut.is_outside:
        test = cut.tests[0]
        outside = negate(test) if test.operator in ("=", "in", MISSING) else test
        return [Probe(name, space.sets[outside], show(outside))]
    if literal is None:
        return [Probe(name, axis.values(Test(name, MISSING)), f"{show_subject(name)} is missing")]
    equal = Test(name, "=", (literal,))
    if not cut.is_ordered:
        return [Probe(name, axis.values(equal), show(equal))]
    subject, threshold = show_subject(name), show_literal(literal)
    probes = [Probe(name, axis.values(equal), f"{subject} exactly {threshold}", literal.text)]
    for side, word, start, end in ((-1, "below", "<", ">="), (1, "above", ">", "<=")):
        if (step := axis.beyond(literal.text, side > 0, axis.everything)) is not None:
            band = axis.values(Test(name, start, (literal,))) & axis.values(Test(name, end, (Literal(step),)))
            probes.append(Probe(name, band, f"{subject} just {word} {threshold}", literal.text, side))
    return probes


def inner_probe(space: Space, cut: Cut, probe: Probe) -> Probe | None:
    """On the side that owns equality, the band without its far end: moving `< 4` to `< 5` leaves 5 as it was."""
    owning = ("<", ">=") if probe.side > 0 else ("<=", ">")
    if probe.threshold is None or not any(test.operator in owning for test in cut.tests):
        return None
    axis = space.axes[probe.name]
    step = axis.beyond(probe.threshold, probe.side > 0, axis.everything)
    assert step is not None
    return probe._replace(band=probe.band - axis.values(Test(probe.name, "=", (Literal(step),))))


def local_splits(space: Space, split: Split, cuts: list[Cut], probes: list[list[Probe]]) -> list[Split]:
    """For each cut, the split without the branches that are false all over its probes.

    Else each cut of a wide split would go through all of its branches.
    """
    local = [split] * len(cuts)
    if len(split.children) <= _NARROW:
        return local
    order = {child: position for position, child in enumerate(split.children)}
    owners: dict[Test, list[Node]] = {}
    by_subject: dict[object, list[Node]] = {}
    for child in split.children:
        by_subject.setdefault(None if child.otherwise else sole_subject(child.when), []).append(child)
        for test in () if child.otherwise else tests_in(child.when):
            owners.setdefault(test, []).append(child)
    for name in dict.fromkeys(cut.name for cut in cuts if cut.name in by_subject):
        chosen = [index for index, cut in enumerate(cuts) if cut.name == name and cut.literal]
        bands = [_union([probe.band for probe in probes[index]]) for index in chosen]
        others = [child for subject, children in by_subject.items() if subject != name for child in children]
        for index, near in zip(chosen, _meeting(space, bands, by_subject[name]), strict=True):
            kept = {*others, *near, *(child for test in cuts[index].tests for child in owners.get(test, ()))}
            fewer = split._replace(children=tuple(sorted(kept, key=order.__getitem__)))
            local[index] = _reversing(fewer, lambda *_: False)  # which states `otherwise` anew
    return local


def _meeting(space: Space, bands: list[ValueSet], children: list[Node]) -> list[list[Node]]:
    """For each band, the children whose branch holds somewhere in it. Found by halving."""
    if not bands:
        return []
    whole, half = _union(bands), len(bands) // 2
    near = [child for child in children if space.sets[child.when] & whole]
    return _meeting(space, bands[:half], near) + _meeting(space, bands[half:], near) if half else [near]


def _union(sets: list[ValueSet]) -> ValueSet:
    half = len(sets) // 2
    return _union(sets[:half]) | _union(sets[half:]) if half else sets[0]


def mistakes(split: Split, cut: Cut) -> Iterator[Split]:
    """The split with the cut's tests coming out wrong: first all of them, then each that can be wrong alone."""
    yield _reversing(split, lambda test, _: test in cut.tests)
    if len(cut.tests) == 1:
        return
    places = count()
    branches = {child.when for child in split.children}
    # Where stated branches alone divide one feature, one that is wrong alone leaves a gap or an overlap.
    is_rigid = not split.undecided and not any(child.otherwise for child in split.children)
    is_rigid = is_rigid and sole_subject(Junction("and", tuple(branches))) is not None
    for condition in _stated(split):
        for test, place in zip(tests_in(condition), places, strict=False):
            if test in cut.tests and not (is_rigid and condition in branches):
                yield _reversing(split, lambda _, other, place=place: other == place)  # type: ignore[misc]


def _stated(split: Split) -> list[Condition]:
    """The conditions that the spec writes out: all but `otherwise`."""
    branches = [child.when for child in split.children if not child.otherwise]
    return [*branches, *([split.undecided] if split.undecided else []), *(entry.when for entry in split.fallback)]


def _reversing(split: Split, is_chosen: Callable[[Test, int], bool]) -> Split:
    """Negate some tests. They are counted in the order of `_stated`."""
    places = count()

    def altered(condition: Condition) -> Condition:
        if isinstance(condition, Test):
            return negate(condition) if is_chosen(condition, next(places)) else condition
        return Junction(condition.operator, tuple(map(altered, condition.parts)))

    whens = {child: altered(child.when) for child in split.children if not child.otherwise}
    children = tuple(
        Node(child.id, whens.get(child) or all_of(map(negate, whens.values())), otherwise=child.otherwise)
        for child in split.children
    )
    undecided = altered(split.undecided) if split.undecided else None
    return Split(children, undecided, tuple(entry._replace(when=altered(entry.when)) for entry in split.fallback))
