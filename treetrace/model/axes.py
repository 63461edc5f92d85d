"""An axis gives tests on one subject their meaning, as value sets, and turns sets back into values.

A *value* is what a cell is read as: a float (an int for huge whole numbers), a date's day number, a
level, or a formula's Fraction. A missing value is None.
"""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from datetime import date
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from fractions import Fraction
from itertools import count
from typing import Any, TypeAlias

from treetrace.model import numbers
from treetrace.model.conditions import MISSING, ORDERINGS, Literal, Test
from treetrace.model.errors import did_you_mean
from treetrace.model.features import BOOLEAN_LEVELS, Feature
from treetrace.model.sets import Intervals, Levels, Point, ValueSet

Value: TypeAlias = Any
ISO_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")


class Axis(ABC):
    everything: ValueSet
    """Every value of the type, and the missing one."""
    domain: ValueSet
    """The valid values, and the missing one."""

    def __init__(self, feature: Feature) -> None:
        self.feature = feature

    @abstractmethod
    def value(self, text: str) -> Value:
        """A literal's value. Raises ValueError, saying why, for text that is not one."""

    @abstractmethod
    def sample(self, values: ValueSet) -> str | None:
        """A readable present member of the set, as a cell."""

    @abstractmethod
    def beyond(self, threshold: str, upward: bool, within: ValueSet) -> str | None:
        """The readable value just above or below a threshold that lies `within` the set, as a cell."""

    @abstractmethod
    def _compared(self, operator: str, text: str) -> ValueSet: ...

    @abstractmethod
    def _listed(self, literals: tuple[Literal, ...]) -> ValueSet: ...

    def point(self, value: Value) -> Point:
        """Where a present value lies: what value sets hold, and what is compared."""
        return value

    def text(self, value: Value) -> str:
        """A present value as a cell."""
        return str(value)

    def has(self, values: ValueSet, text: str) -> bool:
        try:
            return self.point(self.value(text)) in values
        except ValueError:
            return False

    def values(self, test: Test) -> ValueSet:
        """Where the test is true, whatever the limits or levels declared."""
        if test.operator in ORDERINGS:
            return self._compared(test.operator, test.literals[0].text)
        if not test.literals:
            present = self.everything.with_missing(False)
            return ~present if test.operator == MISSING else present
        listed = self._listed(test.literals)
        return listed if test.operator in ("=", "in") else (~listed).with_missing(False)


class LevelAxis(Axis):
    """A category, ordered or not."""

    everything = Levels(True, missing=True)

    def __init__(self, feature: Feature) -> None:
        super().__init__(feature)
        self.levels = ("yes", "no") if feature.type == "boolean" else feature.levels
        self._ranks = {level: rank for rank, level in enumerate(self.levels or ())}
        self.domain = Levels(self.levels is None, frozenset(self._ranks), missing=True)

    def value(self, text: str) -> Value:
        if self.levels is not None and text not in self._ranks:
            advice = did_you_mean(text, self.levels) or ' Add it to "levels", or correct it.'
            raise ValueError(f'"{text}" is not a level of {self.feature.name}.{advice}')
        return text

    def sample(self, values: ValueSet) -> str | None:
        assert isinstance(values, Levels)
        if self.levels is not None:
            return next((level for level in self.levels if level in values), None)
        if not values.excluded:
            return min(values.levels, default=None)
        taken = {level.strip().casefold() for level in values.levels}
        return next(name for n in count(1) if (name := "other" + (str(n) if n > 1 else "")) not in taken)

    def beyond(self, threshold: str, upward: bool, within: ValueSet) -> str | None:
        levels, rank = self.levels or (), self._ranks[threshold]
        candidates = levels[rank + 1 :] if upward else reversed(levels[:rank])
        return next((level for level in candidates if level in within), None)

    def _compared(self, operator: str, text: str) -> ValueSet:
        if not self.feature.ordered or self.levels is None:
            raise ValueError(self._why_unordered(operator, text))
        cut = self._ranks[self.value(text)] + (operator in ("<=", ">"))
        return Levels(False, frozenset(self.levels[:cut] if "<" in operator else self.levels[cut:]))

    def _why_unordered(self, operator: str, text: str) -> str:
        name = self.feature.name
        return (
            f'"{operator} {text}" needs an order, but {name} is a {self.feature.type}. Write a plain number '
            f'(1200.5) or an ISO date, or declare the levels of {name} with "ordered: true". To compare two '
            f'features, write "a - b {operator} 0".'
        )

    def _listed(self, literals: tuple[Literal, ...]) -> ValueSet:
        return Levels(False, frozenset(self.value(literal.text) for literal in literals))


class BooleanAxis(LevelAxis):
    def value(self, text: str) -> Value:
        if text.lower() not in BOOLEAN_LEVELS:
            raise ValueError(f'{self.feature.name} is a boolean, and "{text}" is not one. Write yes or no.')
        return BOOLEAN_LEVELS[text.lower()]


class LineAxis(Axis):
    """Doubles. Subclasses are other ordered types.

    An edge is the first point on its upper side, so `x <= 4` and `x < 5` are one set of integers, and
    no gap is ever found between neighbouring values.
    """

    everything = Intervals(True, missing=True)

    def __init__(self, feature: Feature) -> None:
        super().__init__(feature)
        self.domain = self._representable()
        for operator, limit in ((">=", feature.min), ("<=", feature.max)):
            if limit is not None:
                self.domain &= self._compared(operator, limit).with_missing(True)

    def value(self, text: str) -> Value:
        if not numbers.is_number(text):
            raise ValueError(f'{self.feature.name} is numeric, and "{text}" is not. Write it like 1200.5.')
        return float(text)

    def text(self, value: Value) -> str:
        return numbers.number_text(value)

    def neighbour(self, point: Point, upward: bool) -> Point:
        return math.nextafter(point, math.inf if upward else -math.inf)

    def point_text(self, point: Point) -> str:
        """The shortest cell that lies at a point."""
        return self.text(point)

    def edges(self, text: str) -> tuple[Point, Point]:
        """The first point at or above a threshold, and the first point above it."""
        point = self.point(self.value(text))
        return point, self.neighbour(point, True)

    def sample(self, values: ValueSet) -> str | None:
        assert isinstance(values, Intervals)
        candidates = (text for low, high in values.spans() for text in self._simplest(low, high))
        return next((text for text in candidates if self.has(values, text)), None)

    def beyond(self, threshold: str, upward: bool, within: ValueSet) -> str | None:
        side = within & self._compared(">" if upward else "<", threshold)
        return next((text for text in self._steps(threshold, upward) if self.has(side, text)), None)

    def _representable(self) -> ValueSet:
        return Intervals(False, (self.neighbour(-math.inf, True), math.inf), missing=True)

    def _steps(self, threshold: str, upward: bool) -> Iterator[str]:
        """One unit of the last digit away, then ever less, and last the very next value."""
        unit = numbers.last_digit(threshold) * (1 if upward else -1)
        for places in range(20):
            yield numbers.decimal_text(numbers.WIDE.add(Decimal(threshold), unit.scaleb(-places)))
        yield self._adjacent(threshold, upward)

    def _adjacent(self, threshold: str, upward: bool) -> str:
        at, above = self.edges(threshold)
        return self.point_text(above if upward else self.neighbour(at, False))

    def _simplest(self, low: Point | None, high: Point | None) -> Iterator[str]:
        """Numbers that may lie in a span, fewest digits first, from its end nearer to zero."""
        yield "0"
        upward = high is None or (low is not None and self._decimal(low) >= 0)
        end = low if upward else self.neighbour(high, False)
        if end is None or not (start := self._decimal(end)).is_finite():
            return
        for places in range(20):
            unit = Decimal(1).scaleb(-places)
            rounded = start.quantize(unit, ROUND_CEILING if upward else ROUND_FLOOR, numbers.WIDE)
            yield numbers.decimal_text(rounded)
            yield numbers.decimal_text(numbers.WIDE.add(rounded, unit if upward else -unit))
        yield self.point_text(end)

    def _decimal(self, point: Point) -> Decimal:
        return Decimal(self.point_text(point))

    def _compared(self, operator: str, text: str) -> ValueSet:
        return Intervals("<" in operator, (self.edges(text)[operator in ("<=", ">")],))

    def _listed(self, literals: tuple[Literal, ...]) -> ValueSet:
        edges: set[Point] = set()
        for at, above in {self.edges(literal.text) for literal in literals}:
            edges ^= {at} ^ {above}
        return Intervals(False, tuple(sorted(edges)))


class Float32Axis(LineAxis):
    def value(self, text: str) -> Value:
        value = super().value(text)
        if math.isinf(numbers.round32(value)):
            raise ValueError(f"{text} is beyond the range of float32. Declare {self.feature.name} a number.")
        return value

    def point(self, value: Value) -> Point:
        return numbers.round32(value)

    def neighbour(self, point: Point, upward: bool) -> Point:
        return numbers.next32(point, upward)

    def point_text(self, point: Point) -> str:
        return numbers.float32_text(point)


class IntegerAxis(LineAxis):
    def value(self, text: str) -> Value:
        """A threshold may lie between whole numbers; one past 2^53 keeps all its digits."""
        value = super().value(text)
        return int(Decimal(text)) if abs(value) >= 2**53 else value

    def has(self, values: ValueSet, text: str) -> bool:
        return super().has(values, text) and self.value(text) % 1 == 0

    def neighbour(self, point: Point, upward: bool) -> Point:
        return point + (1 if upward else -1)

    def edges(self, text: str) -> tuple[Point, Point]:
        value = self.value(text)
        return math.ceil(value), math.floor(value) + 1

    def _representable(self) -> ValueSet:
        return self.everything

    def _steps(self, threshold: str, upward: bool) -> Iterator[str]:
        yield self._adjacent(threshold, upward)


class DateAxis(IntegerAxis):
    def value(self, text: str) -> Value:
        try:
            return date.fromisoformat(text if ISO_DATE.fullmatch(text) else "").toordinal()
        except ValueError:
            name = self.feature.name
            raise ValueError(f'{name} is a date, and "{text}" is not. Write it like 2024-03-01.') from None

    def text(self, value: Value) -> str:
        return date.fromordinal(int(value)).isoformat() if 1 <= value <= date.max.toordinal() else ""

    def _representable(self) -> ValueSet:
        return Intervals(False, (1, date.max.toordinal() + 1), missing=True)

    def _simplest(self, low: Point | None, high: Point | None) -> Iterator[str]:
        if low is not None and low > 1:
            yield self.text(low)
        yield "2000-01-01" if high is None or high > date.max.toordinal() else self.text(high - 1)


class FormulaAxis(LineAxis):
    """Exact fractions. They have no neighbours, so a point is (value, 0) and just above it is (value, 1)."""

    def value(self, text: str) -> Value:
        super().value(text)
        return Fraction(Decimal(text))

    def point(self, value: Value) -> Point:
        return (value, 0)

    def text(self, value: Value) -> str:
        """As a decimal where that is exact, else as a fraction."""
        quotient = numbers.WIDE.divide(value.numerator, value.denominator)
        return numbers.decimal_text(quotient) if Fraction(quotient) == value else str(value)

    def neighbour(self, point: Point, upward: bool) -> Point:
        return (point[0], int(upward))

    def point_text(self, point: Point) -> str:
        return self.text(point[0])

    def _representable(self) -> ValueSet:
        return self.everything


_AXES: dict[str, type[Axis]] = {
    "number": LineAxis,
    "integer": IntegerAxis,
    "float32": Float32Axis,
    "date": DateAxis,
    "category": LevelAxis,
    "boolean": BooleanAxis,
}


def axis_for(feature: Feature) -> Axis:
    return _AXES[feature.type](feature)
