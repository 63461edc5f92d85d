"""What a user can say about a fit. It needs no extra, so that the command's help can show the defaults."""

from collections.abc import Sequence
from dataclasses import dataclass

from treetrace.records.columns import Wanted
from treetrace.records.options import ReadOptions


@dataclass(frozen=True)
class Settings:
    """Each field is the command-line option of the same name. The limits on growth default to rpart's."""

    target: str
    features: Sequence[str] | None = None
    categorical: Sequence[str] = ()
    weights: str | None = None
    task: str | None = None
    """A target's type: `class` or `number`."""
    min_split: int = 20
    min_leaf: int = 7
    max_depth: int = 30
    cp: float = 0.01
    test_fraction: float = 0.0
    seed: int = 0

    def wanted(self, options: ReadOptions) -> Wanted:
        names = [self.target, *([self.weights] if self.weights else []), *(self.features or ()), *self.categorical]
        others = [*options.columns, *options.absent] if self.features is None else []
        return Wanted(list(dict.fromkeys([*names, *others])))
