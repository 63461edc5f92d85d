"""Records that lie in a region."""

import random
from collections.abc import Iterator
from fractions import Fraction
from itertools import chain, islice, product

from treetrace.logic.regions import Region, divide
from treetrace.model.axes import LineAxis
from treetrace.model.conditions import Formula, Subject, subject_features
from treetrace.model.limits import MAX_REGIONS
from treetrace.model.numbers import number_text
from treetrace.model.sets import Intervals, ValueSet
from treetrace.model.space import Space, compute
from treetrace.model.tree import Node, Tree


def narrow_to_arrivals(tree: Tree, node: Node, regions: list[Region], top: Node) -> Region | None:
    """A part of the regions whose records really get from the top to the node, or None if none do.

    The search is bounded. Where it gives up, the first region stands: it may well hold such a record.
    """
    path = tree.path_to(node)
    stack = [(path.index(top), region) for region in reversed(regions)]
    for _ in range(len(regions) + 10 * MAX_REGIONS):
        if not stack:
            return None
        depth, region = stack.pop()
        split = path[depth].split
        if path[depth] is node or split is None:
            return region
        arriving = divide(tree.space, split, region).reaching(split, path[depth + 1].id)
        stack += [(depth + 1, part) for part in reversed(arriving)]
    return regions[0]


def example_record(space: Space, region: Region) -> dict[str, str] | None:
    """Cells for the features that the region constrains: readable, and present where they can be.

    None if no values were found that give its formulas values in the region. There may be none.
    """
    sets = {name: values for name, values in region.items() if isinstance(name, str)}
    record = {name: space.axes[name].sample(values) or "" for name, values in sets.items()}
    formulas = [subject for subject in region if isinstance(subject, Formula)]
    names = list(dict.fromkeys(name for formula in formulas for name in subject_features(formula)))
    if not all(record.get(name) for name in names):
        return None
    solutions = (cells for formula in formulas for cells in _solutions(space, formula, region, names))
    candidates = (record | cells for cells in chain([{}], solutions))
    return next((c for c in candidates if all(_fits(space, formula, region, c) for formula in formulas)), None)


def _solutions(space: Space, formula: Formula, region: Region, names: list[str]) -> Iterator[dict[str, str]]:
    """Cells that may put a formula in its set: simple values for all features but one, which is solved for."""
    goal = Fraction(space.axes[formula].sample(region[formula]) or 0)
    choices = {name: _simple_cells(space, name, region[name], goal) for name in names}
    shuffled = random.Random(0)
    trials = chain(
        islice(product(*choices.values()), 200),
        ([cells[1 % len(cells)] for cells in choices.values()], [cells[2 % len(cells)] for cells in choices.values()]),
        ([shuffled.choice(cells) for cells in choices.values()] for _ in range(500)),
    )
    for trial in trials:
        fixed = dict(zip(names, trial, strict=True))
        for free in dict.fromkeys(term.feature for term in formula.terms[:5]):
            solved = solve(formula, free, goal, {name: float(cell) for name, cell in fixed.items()})
            if solved is not None and space.axes[free].has(region[free], solved):
                yield fixed | {free: solved}
        yield fixed


def _simple_cells(space: Space, name: str, values: ValueSet, goal: Fraction) -> list[str]:
    """The simplest value, the two ends, the middle, some near the simplest, and some that suit a ratio's goal."""
    axis = space.axes[name]
    assert isinstance(axis, LineAxis) and isinstance(values, Intervals)
    first = float(axis.sample(values) or 0)
    edges = [edge for edge in values.edges if abs(edge) < 1e15] or [first]
    low, high = edges[0], axis.neighbour(edges[-1], False)
    step = goal.denominator if goal.denominator < 10**9 else 1
    numbers = [first, high, low, round((low + high) / 2, 6), *(first + n for n in (1, 2, 3, 4, 5, 10, 100, 1e4, -1))]
    numbers += [step, step * (first // step + 1), step * (high // step), 1e6, -1e3]
    return [cell for cell in dict.fromkeys(map(number_text, numbers)) if axis.has(values, cell)] or [number_text(first)]


def solve(formula: Formula, free: str, goal: Fraction, others: dict[Subject, float]) -> str | None:
    """The cell of the one free term that brings a formula to a goal, as nearly as a double can."""
    try:
        at_zero, at_one = (compute(formula, {**others, free: value}) for value in (0, 1))
        assert at_zero is not None and at_one is not None
        return number_text(float((goal - at_zero) / (at_one - at_zero)))
    except (ZeroDivisionError, OverflowError):
        return None


def _fits(space: Space, formula: Formula, region: Region, record: dict[str, str]) -> bool:
    cells = {name: record.get(name) for name in subject_features(formula)}
    try:
        value = compute(formula, {name: float(cell) if cell else None for name, cell in cells.items()})
    except ZeroDivisionError:
        return False
    return value is not None and space.axes[formula].point(value) in region[formula]
