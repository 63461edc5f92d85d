"""Foreign thresholds as conditions that route every value identically, in the fewest digits."""

import math

from treetrace.logic.describe import describe, without_limits
from treetrace.model.conditions import Condition, Test
from treetrace.model.numbers import next32, round32
from treetrace.model.sets import Intervals, Levels, ValueSet
from treetrace.model.space import Space


def floor32(value: float) -> float:
    """The largest single-precision value at or below a double."""
    nearest = round32(value)
    return next32(nearest, upward=False) if nearest > value else nearest


def ceil32(value: float) -> float:
    """The smallest single-precision value at or above a double."""
    return -floor32(-value)


def above32(value: float) -> float:
    """The smallest single-precision value above a double, or infinity."""
    return ceil32(math.nextafter(value, math.inf))


def first_double_at32(point: float) -> float:
    """The smallest double that rounds to a single-precision value."""
    before = next32(point, upward=False) if point > -math.inf else point
    if math.isinf(point) or math.isinf(before):
        return point if math.isinf(point) else -math.inf
    middle = (before + point) / 2
    return middle if round32(middle) == point else math.nextafter(middle, math.inf)


def below(space: Space, name: str, edge: float) -> Condition:
    """True of the present values below a point of the feature's axis, which may be infinite."""
    return condition_for(space, name, Intervals(True, (edge,)))


def condition_for(space: Space, name: str, values: ValueSet, tests: tuple[Test, ...] = ()) -> Condition:
    """True of the valid values in the set. It borrows literals from `tests`, and never says `inf`."""
    domain = space.axes[name].domain
    if isinstance(values, Intervals):
        finite = tuple(edge for edge in values.edges if abs(edge) != math.inf)
        starts = values.unbounded_below != (values.edges[:1] == (-math.inf,))
        values = without_limits(Intervals(starts, finite, values.missing) & domain, domain)  # type: ignore[operator]
    elif isinstance(values, Levels) and isinstance(domain, Levels) and not domain.excluded:
        values = Levels(values.excluded, values.levels & domain.levels, values.missing)
    return describe(space, name, values, tests)
