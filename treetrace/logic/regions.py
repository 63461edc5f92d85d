"""Regions of the space of records, and how conditions and splits divide them."""

import math
from collections.abc import Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from treetrace.model.conditions import (
    MIRRORED,
    PRESENT,
    Condition,
    Formula,
    Junction,
    Literal,
    Subject,
    Term,
    Test,
    sole_subject,
    subject_features,
)
from treetrace.model.errors import LimitError
from treetrace.model.limits import MAX_REGIONS
from treetrace.model.numbers import WIDE, decimal_text, exact
from treetrace.model.sets import Intervals, Point, ValueSet
from treetrace.model.space import Space
from treetrace.model.tree import Split

Region: TypeAlias = dict[Subject, ValueSet]
"""One set, never empty, for each subject that is constrained. Treat it as immutable."""


class Division(NamedTuple):
    """Where a split sends the records of a region. The lists are disjoint if the split is proved."""

    branches: list[list[Region]]
    """For each child, what its branch takes."""
    fallbacks: list[list[Region]]
    """For each fallback entry, what it decides."""
    undetermined: list[Region]

    def reaching(self, split: Split, node_id: str) -> list[Region]:
        """What goes to a child by branch or by fallback, or with STOP what ends at the split."""
        taken = [r for c, rs in zip(split.children, self.branches, strict=True) if c.id == node_id for r in rs]
        sent = [r for e, rs in zip(split.fallback, self.fallbacks, strict=True) if e.go == node_id for r in rs]
        return taken + sent


def divide(space: Space, split: Split, region: Region) -> Division:
    undecided, rest = set_aside_undecided(space, split, region)
    branches = []
    for child in split.children:
        taken, rest = partition(space, child.when, rest)
        branches.append(taken)
    return Division(branches, *fall_back(space, split, undecided + rest))


def set_aside_undecided(space: Space, split: Split, region: Region) -> tuple[list[Region], list[Region]]:
    return partition(space, split.undecided, [region]) if split.undecided else ([], [region])


def fall_back(space: Space, split: Split, unplaced: list[Region]) -> tuple[list[list[Region]], list[Region]]:
    """What each fallback entry decides, and what none does."""
    decided = []
    for entry in split.fallback:
        taken, unplaced = partition(space, entry.when, unplaced)
        decided.append(taken)
    return decided, unplaced


def partition(space: Space, condition: Condition, regions: list[Region]) -> tuple[list[Region], list[Region]]:
    """Disjoint pieces of the regions: where the condition is true, and where it is false or unknown."""
    subject = sole_subject(condition)
    if isinstance(subject, str):
        return _cut(space, subject, space.sets[condition], regions)
    if isinstance(condition, Test):
        return _partition_by_formula(space, condition, regions)
    settled: list[Region] = []
    for part in condition.parts:
        true, other = partition(space, part, regions)
        regions, done = (true, other) if condition.operator == "and" else (other, true)
        settled += done
        _check_count(len(settled) + len(regions))
    return (regions, settled) if condition.operator == "and" else (settled, regions)


def hull(regions: Sequence[Region]) -> Region | None:
    """The smallest single region that holds them all."""
    if len(regions) < 2:
        return regions[0] if regions else None
    merged = regions[0]
    for region in regions[1:]:
        merged = {
            subject: values if values is region[subject] else values | region[subject]
            for subject, values in merged.items()
            if subject in region
        }
    return merged


def hull_where(space: Space, condition: Condition, region: Region) -> Region | None:
    """One region that holds all of this one where the condition is true, found without cutting it in pieces."""
    if isinstance(condition, Test) or isinstance(sole_subject(condition), str):
        return hull(partition(space, condition, [region])[0])
    if condition.operator == "or":
        return hull([held for part in condition.parts if (held := hull_where(space, part, region)) is not None])
    narrowed: Region | None = region
    for part in condition.parts:
        narrowed = None if narrowed is None else hull_where(space, part, narrowed)
    return narrowed


def all_present(names: Iterable[str]) -> Condition:
    return Junction("and", tuple(Test(name, PRESENT) for name in names))


def _cut(space: Space, subject: Subject, values: ValueSet, regions: list[Region]) -> tuple[list[Region], list[Region]]:
    inside, outside = [], []
    for region in regions:
        current = region[subject] if subject in region else space.axes[subject].domain
        kept = current & values
        if not kept:
            outside.append(region)
            continue
        inside.append({**region, subject: kept})
        if left := current - values:
            outside.append({**region, subject: left})
    if len(regions) > 1:
        _check_count(len(inside) + len(outside))
    return inside, outside


def _partition_by_formula(space: Space, test: Test, regions: list[Region]) -> tuple[list[Region], list[Region]]:
    """A formula is an axis of its own, tied to its features only in being missing when one is."""
    present, missing = partition(space, all_present(subject_features(test.subject)), regions)
    test = on_its_axis(space, test)
    values = space.sets[test]
    if isinstance(test.subject, Formula):
        present, _ = _cut(space, test.subject, space.axes[test.subject].everything.with_missing(False), present)
        values = _on_whole_numbers(values) if _is_whole(space, test.subject) else values
    true, false = _cut(space, test.subject, values, present)
    return true, false + missing


def _is_whole(space: Space, formula: Formula) -> bool:
    whole = (space.features[name].type == "integer" and Fraction(weight) % 1 == 0 for weight, name in formula.terms)
    return formula.divisor is None and all(whole)


def _on_whole_numbers(values: ValueSet) -> ValueSet:
    """A formula's set with each edge moved up to a whole number, so that no gap is seen between two."""
    assert isinstance(values, Intervals)
    edges: set[Point] = set()
    for value, is_above in values.edges:
        edges ^= {(Fraction(math.floor(value) + 1 if is_above else math.ceil(value)), 0)}
    return Intervals(values.unbounded_below, tuple(sorted(edges)), values.missing)


def on_its_axis(space: Space, test: Test) -> Test:
    """The test as regions know it: a formula is normalised, and `-x < 5` is a test of x."""
    if isinstance(test.subject, str):
        return test
    test = normalised(test)
    assert isinstance(test.subject, Formula)
    (weight, name), *others = test.subject.terms
    if others or weight != "1" or test.subject.divisor is not None or space.features[name].type == "float32":
        return test
    survive_as_doubles = all(exact(float(item.text)) == Fraction(item.text) for item in test.literals)
    return test._replace(subject=name) if survive_as_doubles else test


def normalised(test: Test) -> Test:
    """The same test with its formula's terms in order and the first one positive."""
    assert isinstance(test.subject, Formula)
    weights: dict[str, Decimal] = {}
    for coefficient, name in sorted(test.subject.terms, key=lambda term: term.feature):
        weights[name] = WIDE.add(weights.get(name, Decimal()), Decimal(coefficient))
    sign = -1 if next(iter(weights.values())) < 0 else 1

    def signed(number: Decimal) -> str:
        return decimal_text(WIDE.normalize(WIDE.multiply(number, sign)))

    formula = Formula(tuple(Term(signed(weight), name) for name, weight in weights.items()), test.subject.divisor)
    operator = MIRRORED.get(test.operator, test.operator) if sign < 0 else test.operator
    return Test(formula, operator, tuple(Literal(signed(Decimal(item.text))) for item in test.literals))


def _check_count(regions: int) -> None:
    if regions > MAX_REGIONS:
        raise LimitError(
            f"One split divides records into more than the limit of {MAX_REGIONS:,} regions. "
            "Spread its conditions over nested splits."
        )
