"""How close to a threshold a value must be for a `near` note."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from treetrace.model.axes import Axis, LineAxis
from treetrace.model.errors import TreetraceError, did_you_mean
from treetrace.model.notation import show_subject
from treetrace.model.numbers import is_number
from treetrace.model.tree import Tree
from treetrace.records.columns import loose


class Margin(NamedTuple):
    text: str
    amount: Fraction
    relative: bool


Nearness: TypeAlias = Mapping[str | None, Margin]
"""A margin for each subject's name. The one under None is for all others."""


def parse_nearness(tree: Tree, texts: Iterable[str]) -> Nearness:
    """From texts like `1%` and `premium=50`."""
    nearness: dict[str | None, Margin] = {}
    for text in texts:
        name, _, margin = (part.strip() for part in text.rpartition("="))
        amount, relative = margin.removesuffix("%").strip(), margin.endswith("%")
        if not is_number(amount) or float(amount) < 0:
            raise TreetraceError(f'--near takes a distance, like "1%" or "premium=50", not "{text}".')
        key = _subject_name(tree, name) if name else None
        nearness[key] = Margin(margin, Fraction(amount) / (100 if relative else 1), relative)
    return nearness


def _subject_name(tree: Tree, name: str) -> str:
    axes = [tree.space.axes[test.subject] for test in tree.tests]
    names = {axis.feature.name: None for axis in axes if isinstance(axis, LineAxis)}
    fits = [name] if name in names else [other for other in names if loose(other) == loose(name)]
    if len(fits) != 1:
        known = did_you_mean(name, names) or f" Choose from {', '.join(map(show_subject, names)) or 'none'}."
        raise TreetraceError(f'--near names "{name}", which is not a number or date that the tree tests.{known}')
    return fits[0]


def margin_at(nearness: Nearness, axis: Axis, threshold: str) -> tuple[Margin, Fraction, Fraction] | None:
    """The margin that applies, and the lowest and highest value within it. A date has no percentages."""
    margin = nearness.get(axis.feature.name) or nearness.get(None)
    is_date = axis.feature.type == "date"
    if margin is None or not isinstance(axis, LineAxis) or (is_date and margin.relative):
        return None
    centre = Fraction(axis.value(threshold) if is_date else threshold)
    distance = margin.amount * abs(centre) if margin.relative else margin.amount
    return margin, centre - distance, centre + distance
