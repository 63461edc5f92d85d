"""One axis of a partition: its range, its ticks, and where the tiles' ends lie on it."""

from collections.abc import Sequence
from datetime import date

from matplotlib.axis import Axis
from matplotlib.ticker import MaxNLocator

from treetrace.analysis.tiles import Span
from treetrace.model.errors import TreetraceError
from treetrace.model.features import Feature

_LARGEST = 1e300  # matplotlib's arithmetic overflows a little beyond


class Scale:
    """It covers the thresholds and the data, with room for the outermost tiles, but ends at declared limits."""

    def __init__(self, feature: Feature, spans: Sequence[Span], data: Sequence[float]) -> None:
        self.feature = feature
        limits = {feature.min, feature.max}
        ends = {end.value: end.text for span in spans for end in span if end}
        self.thresholds = {value: text for value, text in sorted(ends.items()) if text not in limits}
        known = [*(self.thresholds or ends), *data] or [730_000.0 if feature.type == "date" else 0.0]
        low, high = drawable(min(known), feature.name), drawable(max(known), feature.name)
        width = high - low or (60 if feature.type == "date" else 2 * abs(low) or 4)
        width = max(width, 4 if feature.type in ("integer", "date") else abs(low) * 1e-9)
        self.low = min([low - width * 0.03, *(value - width * (0.06 if data else 0.25) for value in self.thresholds)])
        self.high = max([high + width * 0.03, *(value + width * (0.06 if data else 0.25) for value in self.thresholds)])
        for value, text in ends.items():
            if text == feature.min and value > self.low - width * (0.05 if data else 1):
                self.low = value - width * 0.02
            if text == feature.max and value < self.high + width * (0.05 if data else 1):
                self.high = value + width * 0.02

    @property
    def title(self) -> str:
        return self.feature.name + (f" ({self.feature.unit})" if self.feature.unit else "")

    def reach(self, span: Span) -> tuple[float, float]:
        low, high = span.low.value if span.low else self.low, span.high.value if span.high else self.high
        return max(low, self.low), min(high, self.high)

    def extent(self, span: Span) -> tuple[float, float]:
        """As `reach`, but whole numbers get half a unit on each side, so that `<= 2` and `>= 3` meet."""
        if self.feature.type not in ("integer", "date"):
            return self.reach(span)
        low, high = self.low, self.high
        if span.low:
            low = max(low, span.low.value // 1 + (-0.5 if span.low.is_closed else 0.5))
        if span.high:
            high = min(high, -(-span.high.value // 1) + (0.5 if span.high.is_closed else -0.5))
        return low, high

    def mark(self, axis: Axis) -> None:
        """Ordinary ticks, for reading the data."""
        if self.feature.type == "date":
            axis.set_major_locator(MaxNLocator(5, integer=True))
            axis.set_major_formatter(lambda day, _: _date_text(day))
        else:
            axis.set_major_locator(MaxNLocator(8, steps=[1, 2, 5, 10], integer=self.feature.type == "integer"))

    def spaced_thresholds(self, room: int) -> dict[float, str]:
        """Those that can be labelled, where `room` labels would fill the axis."""
        chosen: dict[float, str] = {}
        for value, text in self.thresholds.items():
            if not chosen or value - next(reversed(chosen)) >= (self.high - self.low) / room:
                chosen[value] = text
        return chosen


def drawable(value: float, name: str) -> float:
    if abs(value) > _LARGEST:
        raise TreetraceError(f"A partition cannot show {name} = {value:g}. Leave out --kind to draw the tree.")
    return value


def _date_text(day: float) -> str:
    return date.fromordinal(int(day)).isoformat() if 1 <= day <= date.max.toordinal() else ""
