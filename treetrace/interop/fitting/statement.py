"""A grown tree in terms of the records' own values, assembled as an imported one is."""

import math
from decimal import Decimal

from treetrace.interop.assembly import Sketch, assemble, feature_space
from treetrace.interop.figures import amount, by_class, prediction_text
from treetrace.interop.fitting.growth import Grown, Side
from treetrace.interop.fitting.settings import Settings
from treetrace.interop.fitting.training import TrainingSet
from treetrace.interop.thresholds import condition_for
from treetrace.model.conditions import ALWAYS, MISSING, NEVER, PRESENT, Condition, Literal, Test, any_of, negate
from treetrace.model.features import Feature
from treetrace.model.numbers import WIDE, number_text
from treetrace.model.results import Result
from treetrace.model.sets import Levels
from treetrace.model.space import Space
from treetrace.model.tree import Tree

_READABLE_DIGITS = 6


def stated_tree(root: Grown, data: TrainingSet, settings: Settings) -> Tree:
    """Nodes are numbered in pre-order from 1."""
    space = feature_space([variable.feature for variable in data.variables])
    sketches: dict[Grown, Sketch] = {}
    stack = [root]
    while stack:
        node = stack.pop()
        sketches[node] = Sketch(str(len(sketches) + 1), _result(node, data))
        stack += [child for _, child in reversed(node.branches)]
    for node, sketch in sketches.items():
        if node.branches and node.variable:
            sides, children = zip(*node.branches, strict=True)
            conditions = _conditions(space, node.variable.feature, *sides)
            sketch.branches = [(when, sketches[child]) for when, child in zip(conditions, children, strict=True)]
            # For what training never saw here. Assembly drops it where the branches take everything.
            sketch.fallback = [(ALWAYS, sketches[max(children, key=lambda child: child.weight)])]
    return assemble(sketches[root], space, data.target, _description(root, settings))


def threshold_between(low: float, high: float) -> float:
    """The midpoint, rounded where it is long. `low` is below it, and `high` is not."""
    middle = WIDE.divide(WIDE.add(Decimal(repr(low)), Decimal(repr(high))), 2)
    candidates = (float(f"{middle:.{digits}g}") for digits in range(_READABLE_DIGITS, 18))
    return next((candidate for candidate in candidates if low < candidate < high), high)


def _conditions(space: Space, feature: Feature, left: Side, right: Side) -> list[Condition]:
    name, sides = feature.name, (left, right)
    present: list[Condition]
    if feature.levels is not None:
        sets = (frozenset(feature.levels[int(position)] for position in side.values) for side in sides)
        present = [condition_for(space, name, Levels(False, levels)) for levels in sets]
    elif left.values and right.values:
        low, high = left.values[-1], right.values[0]
        threshold = math.ceil((low + high) / 2) if feature.type == "date" else threshold_between(low, high)
        under = Test(name, "<", (Literal(space.axes[name].text(threshold)),))
        present = [under, negate(under)]
    else:
        present = [Test(name, PRESENT) if side.values else NEVER for side in sides]
    missing = Test(name, MISSING)
    return [any_of([when, missing]) if side.has_missing else when for when, side in zip(present, sides, strict=True)]


def _result(node: Grown, data: TrainingSet) -> Result:
    weight, classes = None if data.weights is None else amount(node.weight), data.target.classes
    if classes is None:
        return Result(prediction_text(float(f"{node.outcome[0]:.15g}")), node.n, weight)
    counts = by_class(classes, node.outcome)
    return Result(max(counts, key=counts.__getitem__), node.n, weight, counts)


def _description(root: Grown, settings: Settings) -> str:
    """Enough to fit it again. It names no file, so that the same records always give the same spec."""
    names = ["min_split", "min_leaf", "max_depth", "cp", "seed", *["test_fraction"] * bool(settings.test_fraction)]
    options = " ".join(f"--{name.replace('_', '-')} {number_text(getattr(settings, name))}" for name in names)
    weighted = f", weighted by {settings.weights}," if settings.weights else ""
    return f"Fitted to {root.n} records{weighted} with {options}."
