"""One axis of a partition: its range, its ticks, and where the tiles' ends lie on it."""

from collections.abc import Sequence
from datetime import date

from matplotlib.axis import Axis
from matplotlib.ticker import MaxNLocator

from treetrace.analysis.tiles import Span
from treetrace.model.errors import TreetraceError
from treetrace.model.features import Feature

_CROWD = 10  # so many values show the range of a feature
_MOST_MARKED = 64  # thresholds; more lines and labels would be a blur
_LARGEST = 1e300  # matplotlib's arithmetic overflows a little beyond


class Scale:
    """It covers the thresholds and the data, with room for the outermost tiles, but ends at declared limits."""

    def __init__(self, feature: Feature, spans: Sequence[Span], data: Sequence[float]) -> None:
        self.feature = feature
        # A limit is no threshold, unless a split sets it apart from its neighbours.
        limits = {feature.min, feature.max} - {end.text for span in spans for end in span if end and not end.is_closed}
        ends = {end.value: end.text for span in spans for end in span if end}
        self.thresholds = {value: text for value, text in sorted(ends.items()) if text not in limits}
        self.marked = self.thresholds if len(self.thresholds) <= _MOST_MARKED else {}
        known = [*(self.thresholds or ends), *data] or [730_000.0 if feature.type == "date" else 0.0]
        low, high = drawable(min(known), feature.name), drawable(max(known), feature.name)
        is_crowded = len(set(data)) >= _CROWD
        width = max(high - low, 4 if feature.type in ("integer", "date") else abs(low) * 1e-9) or 4
        if len(self.thresholds) < 2 and not is_crowded:  # then nothing gives the axis a size
            width = max(width, 60 if feature.type == "date" else 2 * abs(low))
        margin, reach = (0.06 * width, 0.05 * width) if is_crowded else (0.25 * width, width)
        self.low = min([low - width * 0.03, *(value - margin for value in self.thresholds)])
        self.high = max([high + width * 0.03, *(value + margin for value in self.thresholds)])
        for value, text in ends.items():
            if text == feature.min and value > self.low - reach:
                self.low = value - width * 0.02
            if text == feature.max and value < self.high + reach:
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
            axis.set_major_formatter(tick_text)

    def threshold_labels(self, room: int) -> dict[float, list[str]]:
        """Where `room` labels would fill the axis. Two close thresholds share one, and more are left out."""
        labels: dict[float, list[str]] = {}
        for value, text in self.marked.items():
            last = next(reversed(labels), None)
            if last is None or value - last >= (self.high - self.low) / room:
                labels[value] = [text]
            elif len(labels[last]) < 2:
                labels[last].append(text)
        return labels


def tick_text(value: float, _: object) -> str:
    return f"{value:.12g}"


def drawable(value: float, name: str) -> float:
    if abs(value) > _LARGEST:
        raise TreetraceError(f"A partition cannot show {name} = {value:g}. Leave out --kind to draw the tree.")
    return value


def _date_text(day: float) -> str:
    return date.fromordinal(int(day)).isoformat() if 1 <= day <= date.max.toordinal() else ""
