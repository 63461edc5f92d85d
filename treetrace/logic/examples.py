"""Records that lie in a region."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import islice, product

from treetrace.logic.regions import Region, divide
from treetrace.model.conditions import Formula, Subject, subject_features
from treetrace.model.limits import MAX_REGIONS
from treetrace.model.numbers import number_text
from treetrace.model.sets import ValueSet
from treetrace.model.space import Space, compute
from treetrace.model.tree import Node, Tree


def narrow_to_arrivals(tree: Tree, node: Node, regions: list[Region]) -> Region | None:
    """A part of the regions whose records really reach the node, or None if none do.

    The search is bounded. Where it gives up, the first region stands: it may well hold such a record.
    """
    path = tree.path_to(node)
    stack = [(0, region) for region in reversed(regions)]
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


def example_record(space: Space, region: Region) -> dict[str, str]:
    """Cells for the features that the region constrains: readable, and present where they can be."""
    record = {name: space.axes[name].sample(values) or "" for name, values in region.items() if isinstance(name, str)}
    formulas = [subject for subject in region if isinstance(subject, Formula)]
    for formula in formulas:
        earlier = formulas[: formulas.index(formula) + 1]
        candidates = ({**record, **cells} for cells in _solutions(space, formula, region, record))
        record = next((c for c in candidates if all(_fits(space, f, region, c) for f in earlier)), record)
    return record


def _solutions(space: Space, formula: Formula, region: Region, record: dict[str, str]) -> Iterator[dict[str, str]]:
    """Cells that may put a formula in its set: simple values for all features but one, which is solved for."""
    yield {}
    goal, names = space.axes[formula].sample(region[formula]), subject_features(formula)
    if goal is None or not all(record.get(name) for name in names):
        return
    for free in dict.fromkeys(term.feature for term in formula.terms):
        others = [name for name in names if name != free]
        choices = [_simple_cells(space, name, region[name], record[name]) for name in others]
        for cells in islice(product(*choices), 2000):
            fixed = dict(zip(others, cells, strict=True))
            solved = solve(formula, free, Fraction(goal), {name: float(cell) for name, cell in fixed.items()})
            if solved is not None and space.axes[free].has(region[free], solved):
                yield {**fixed, free: solved}


def _simple_cells(space: Space, name: str, values: ValueSet, first: str) -> list[str]:
    cells = [
        first,
        *(number_text(float(first) + n) for n in (1, 2, 3, 4, 5, 10, 100, 1000, 1e4, 1e6, -1, -10)),
    ]
    return [cell for cell in cells if space.axes[name].has(values, cell)]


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
