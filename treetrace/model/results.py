"""What a node says about its records, and how the target turns that into a prediction."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from treetrace.model.numbers import exact, native_number

STATISTICS = ("mean", "median", "rate")


class Result(NamedTuple):
    """A node's figures as the spec states them. `predict` is kept as typed."""

    predict: str | None = None
    n: int | None = None
    weight: float | None = None
    counts: Mapping[str, float] | None = None
    probabilities: Mapping[str, float] | None = None

    def shares(self) -> dict[str, float] | None:
        """The stated probabilities, or else the counts' proportions."""
        if self.probabilities is not None:
            return dict(self.probabilities)
        total = sum((self.counts or {}).values())
        return {name: count / total for name, count in self.counts.items()} if self.counts and total else None

    def cover(self) -> float | None:
        """The training records here: `n`, or else the counts' total."""
        return self.n if self.n is not None or not self.counts else sum(self.counts.values())


@dataclass(frozen=True)
class Target:
    name: str | None = None
    type: str = "number"
    unit: str | None = None
    scale: str | None = None
    statistic: str = "mean"
    classes: tuple[str, ...] | None = None
    positive: str | None = None
    threshold: str | None = None

    def text(self, result: Result) -> str | None:
        """The prediction as typed, or the class that the figures imply. None if they imply none."""
        if result.predict is not None:
            return result.predict
        shares = result.shares()
        if not shares:
            return None
        if self.threshold is not None and self.classes:
            negative = next(name for name in self.classes if name != self.positive)
            return self.positive if self._positive_share(result) >= Fraction(self.threshold) else negative
        highest = max(shares.values())
        best = [name for name, share in shares.items() if share == highest]
        return best[0] if len(best) == 1 else None

    def prediction(self, result: Result) -> float | str | None:
        """The prediction as a number or a class."""
        text = self.text(result)
        return native_number(text) if text is not None and self.type == "number" else text

    def _positive_share(self, result: Result) -> Fraction:
        """Exact, so that 3 of 10 meets a threshold of 0.3."""
        stated = {name: exact(n) for name, n in (result.probabilities or result.counts or {}).items()}
        if not result.probabilities:
            return stated.get(self.positive or "", Fraction()) / sum(stated.values())
        return stated.get(self.positive or "", 1 - sum(stated.values(), Fraction()))
