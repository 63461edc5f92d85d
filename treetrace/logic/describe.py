"""A value set as the tightest condition, in the literals that the spec uses."""

from collections.abc import Iterator, Sequence

from treetrace.model.axes import LevelAxis, LineAxis
from treetrace.model.conditions import (
    ALWAYS,
    MISSING,
    ORDERINGS,
    PRESENT,
    Condition,
    Literal,
    Subject,
    Test,
    all_of,
    any_of,
)
from treetrace.model.notation import level_literal
from treetrace.model.sets import Intervals, Levels, Point, ValueSet
from treetrace.model.space import Space


def describe(space: Space, subject: Subject, values: ValueSet, tests: Sequence[Test] = ()) -> Condition:
    """A condition true exactly on the set. It borrows literals from `tests`, else writes the shortest."""
    axis = space.axes[subject]
    if values.with_missing(True) == axis.everything:
        return ALWAYS if values.missing else Test(subject, PRESENT)
    present: list[Condition] = []
    if isinstance(values, Intervals) and isinstance(axis, LineAxis):
        present += _IntervalWriter(axis, subject, tests).alternatives(values)
    elif isinstance(values, Levels) and isinstance(axis, LevelAxis) and values.has_present():
        present.append(_describe_levels(axis, subject, values, tests))
    return any_of([*present, Test(subject, MISSING)] if values.missing else present)


def without_limits(values: ValueSet, domain: ValueSet) -> ValueSet:
    """A set of a region, without the ends that only repeat its feature's limits."""
    if not (isinstance(values, Intervals) and isinstance(domain, Intervals) and values.edges):
        return values
    ((lowest, past_highest),) = domain.spans()
    open_below, open_above = values.edges[0] == lowest, values.edges[-1] == past_highest
    edges = values.edges[open_below : len(values.edges) - open_above]
    return Intervals(values.unbounded_below or open_below, edges, values.missing)


def _membership(subject: Subject, literals: Sequence[Literal], excluded: bool) -> Test:
    operators = ("=", "!=") if len(literals) == 1 else ("in", "not in")
    return Test(subject, operators[excluded], tuple(literals))


def _describe_levels(axis: LevelAxis, subject: Subject, values: Levels, tests: Sequence[Test]) -> Condition:
    typed: dict[str, Literal] = {}
    for test in tests:
        if test.operator not in ORDERINGS:
            for literal in test.literals:
                typed.setdefault(axis.value(literal.text), literal)
    literals = [literal for level, literal in typed.items() if level in values.levels]
    if untyped := values.levels - typed.keys():
        literals += [level_literal(level) for level in axis.levels or sorted(untyped) if level in untyped]
    return _membership(subject, literals, values.excluded)


class _IntervalWriter:
    def __init__(self, axis: LineAxis, subject: Subject, tests: Sequence[Test]) -> None:
        self.axis = axis
        self.subject = subject
        self.points: dict[tuple[Point, Point], Literal] = {}
        self.edges: dict[Point, tuple[Literal, bool]] = {}
        """The literal at each edge, and whether the edge is just above it rather than at it."""
        for test in tests:
            for literal in test.literals:
                at, above = axis.edges(literal.text)
                self.points.setdefault((at, above), literal)
                if test.operator in ORDERINGS:
                    is_above = test.operator in ("<=", ">")
                    self.edges[above if is_above else at] = (literal, is_above)
                else:
                    self.edges.setdefault(at, (literal, False))
                    self.edges.setdefault(above, (literal, True))

    def alternatives(self, values: Intervals) -> Iterator[Condition]:
        """Ranges, with the single values that they leave out; then the single values that stand alone."""
        ranges: list[tuple[Point, Point, list[Literal]]] = []
        singles: list[Literal] = []
        for low, high in values.spans():
            if (low, high) in self.points:
                singles.append(self.points[low, high])
            elif ranges and (hole := self.points.get((ranges[-1][1], low))):
                ranges[-1][2].append(hole)
                ranges[-1] = (ranges[-1][0], high, ranges[-1][2])
            else:
                ranges.append((low, high, []))
        yield from (self.range(*parts) for parts in ranges)
        if singles:
            yield _membership(self.subject, singles, excluded=False)

    def range(self, low: Point | None, high: Point | None, holes: list[Literal]) -> Condition:
        ends = [
            self.bound(edge, signs) for edge, signs in ((low, (">=", ">")), (high, ("<", "<="))) if edge is not None
        ]
        if len(ends) == 2 and ends[0].literals == ends[1].literals:
            return Test(self.subject, "=", ends[0].literals)
        return all_of([*ends, _membership(self.subject, holes, excluded=True)] if holes else ends)

    def bound(self, edge: Point, operators: tuple[str, str]) -> Test:
        literal, is_above = self.edges.get(edge) or self.shortest(edge)
        return Test(self.subject, operators[is_above], (literal,))

    def shortest(self, edge: Point) -> tuple[Literal, bool]:
        at, below = self.axis.point_text(edge), self.axis.point_text(self.axis.neighbour(edge, False))
        options = [(Literal(at), False), (Literal(below), True)]
        writable = [(literal, above) for literal, above in options if self.is_edge(literal.text, above, edge)]
        return min(writable, key=lambda option: len(option[0].text))

    def is_edge(self, text: str, is_above: bool, edge: Point) -> bool:
        try:
            return bool(self.axis.edges(text)[is_above] == edge)
        except ValueError:
            return False
