"""The algebra of value sets: unions of intervals, finite or co-finite level sets, and a missing flag.

Sets are immutable and in one normal form, so equal sets compare equal. Union and difference derive
from intersection and complement. Only sets of one axis are ever combined.
"""

from abc import ABC, abstractmethod
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

Point: TypeAlias = Any
"""Where a value lies on its axis (see `Axis.point`): a level, or something that can be ordered."""


class ValueSet(ABC):
    """Present values, and perhaps the missing one. `None in values` asks for that."""

    __slots__ = ()
    missing: bool

    @abstractmethod
    def __and__(self, other: Self) -> Self: ...

    @abstractmethod
    def __invert__(self) -> Self: ...

    @abstractmethod
    def __contains__(self, point: Point) -> bool: ...

    @abstractmethod
    def has_present(self) -> bool: ...

    @abstractmethod
    def with_missing(self, missing: bool) -> Self: ...

    def __or__(self, other: Self) -> Self:
        return ~(~self & ~other)

    def __sub__(self, other: Self) -> Self:
        return self & ~other

    def __bool__(self) -> bool:
        return self.missing or self.has_present()


@dataclass(slots=True, unsafe_hash=True)
class Intervals(ValueSet):
    """Membership starts as `unbounded_below` and flips at each edge, so spans are half-open."""

    unbounded_below: bool
    edges: tuple[Point, ...] = ()
    missing: bool = False

    def spans(self) -> Iterator[tuple[Point | None, Point | None]]:
        """Each span's first point and the first point past it; None where it has no end."""
        ends = iter((None, *self.edges, None) if self.unbounded_below else (*self.edges, None))
        return zip(ends, ends, strict=False)

    def __and__(self, other: "Intervals") -> "Intervals":
        few, many = (self, other) if len(self.edges) < len(other.edges) else (other, self)
        cuts, outside = many.edges, many.unbounded_below
        edges: list[Point] = []
        for low, high in few.spans():
            first = 0 if low is None else bisect_right(cuts, low)
            last = len(cuts) if high is None else bisect_left(cuts, high)
            if low is not None and first % 2 != outside:
                edges.append(low)
            edges += cuts[first:last]
            if high is not None and last % 2 != outside:
                edges.append(high)
        return Intervals(outside and few.unbounded_below, tuple(edges), self.missing and other.missing)

    def __invert__(self) -> "Intervals":
        return Intervals(not self.unbounded_below, self.edges, not self.missing)

    def __contains__(self, point: Point) -> bool:
        return self.missing if point is None else bisect_right(self.edges, point) % 2 != self.unbounded_below

    def has_present(self) -> bool:
        return self.unbounded_below or bool(self.edges)

    def with_missing(self, missing: bool) -> "Intervals":
        return Intervals(self.unbounded_below, self.edges, missing)


@dataclass(slots=True, unsafe_hash=True)
class Levels(ValueSet):
    """The levels listed or, where `excluded`, all others."""

    excluded: bool
    levels: frozenset[str] = frozenset()
    missing: bool = False

    def __and__(self, other: "Levels") -> "Levels":
        if self.excluded:
            levels = self.levels | other.levels if other.excluded else other.levels - self.levels
        else:
            levels = self.levels - other.levels if other.excluded else self.levels & other.levels
        return Levels(self.excluded and other.excluded, levels, self.missing and other.missing)

    def __invert__(self) -> "Levels":
        return Levels(not self.excluded, self.levels, not self.missing)

    def __contains__(self, point: Point) -> bool:
        return self.missing if point is None else (point in self.levels) != self.excluded

    def has_present(self) -> bool:
        return self.excluded or bool(self.levels)

    def with_missing(self, missing: bool) -> "Levels":
        return Levels(self.excluded, self.levels, missing)
