"""The variables of an rpart model as features, and its splits as conditions on them."""

import math
import re
from collections.abc import Iterable, Sequence
from datetime import date
from typing import Any

from treetrace.interop.assembly import feature_space
from treetrace.interop.rpart.rds import RObject
from treetrace.interop.thresholds import below
from treetrace.model.conditions import MISSING, NEVER, Condition, Literal, Test, any_of, negate
from treetrace.model.features import Feature
from treetrace.model.notation import level_literal

LEFT, RIGHT = 1, 3
_EPOCH = date(1970, 1, 1).toordinal()
_DAYS_OF_DATES = 200_000  # either side of 1970. Seconds since then are far more
_DAYS_OF_DURATIONS = 3650  # likelier than dates that all lie in the 1970s
_DATE_NAME = re.compile(r"(?i:(^|[\W_]|birth)(date|dob)($|[\W_])|birthday)|[a-z]Date$")


class Variables:
    """`cuts` has every numeric threshold of the model, by variable: all that tells a Date from a time."""

    def __init__(self, fit: RObject, train: RObject, cuts: dict[str, list[float]]) -> None:
        self.levels = _levels(fit.attribute("xlevels"))
        self.classes = {**_classes(train), **_classes(fit)}
        # caret's formula hands a date to the tree as a plain number.
        self.classes |= {name: kind for name, kind in _classes(train).items() if kind == "other"}
        self.dummies = _dummies(train)
        self.kept = fit.part("model").named() | train.part("ptype").named() | train.part("trainingData").named()
        self.guesses: dict[str, str] = {}
        """The class taken for each split variable whose own the model does not record."""
        features = {name: self._feature(name, cuts.get(name, [])) for name in [*self.classes, *cuts, *self.levels]}
        features |= {feature.name: feature for feature, _ in self.dummies.values()}
        self.space = feature_space(features.values())

    def around(self, name: str, threshold: float) -> tuple[Condition, Condition]:
        """Where a variable is below a threshold, and where it is not."""
        feature, one = self.dummies.get(name) or (self.space.features[name], "TRUE")
        if math.isnan(threshold) or (feature.type in ("boolean", "category") and not 0 < threshold <= 1):
            raise ValueError(f"{name} is cut at {threshold}")
        if feature.type == "boolean":
            no, yes = (Test(feature.name, "=", (Literal(text),)) for text in ("no", "yes"))
            return (yes, no) if one == "FALSE" else (no, yes)
        if feature.type == "category":
            return negate(test := Test(feature.name, "=", (level_literal(one),))), test
        under = below(self.space, name, math.ceil(threshold) + _EPOCH if feature.type == "date" else threshold)
        return under, NEVER if threshold == math.inf else negate(under)

    def sides(self, name: str, codes: Sequence[int]) -> tuple[Condition, Condition]:
        """The levels that a row of `csplit` sends left, and those that it sends right."""
        coded = list(zip(self.levels[name], codes, strict=False))
        left, right = (_among(name, [level for level, code in coded if code == side]) for side in (LEFT, RIGHT))
        return left, right

    def _feature(self, name: str, cuts: list[float]) -> Feature:
        if name in self.levels:
            return _category(name, self.levels[name])
        if self.classes.get(name) == "logical":
            return Feature(name, "boolean")
        if self.classes.get(name) != "other":
            return Feature(name)
        column = self.kept.get(name)
        kinds = column.attribute("class").values if isinstance(column, RObject) else ()
        if cuts and not kinds:
            self.guesses[name] = _likely_class(name, cuts)
        match kinds[0] if kinds else self.guesses.get(name):
            case "Date" | "IDate":
                return Feature(name, "date")
            case "POSIXct":
                return Feature(name, unit="seconds since 1970")
        return Feature(name)


def _likely_class(name: str, cuts: list[float]) -> str:
    """Dates, times and durations are all "other". A wrong guess makes cells invalid, not misrouted."""
    if any(abs(cut) > _DAYS_OF_DATES for cut in cuts):
        return "POSIXct"
    is_short = all(0 <= cut < _DAYS_OF_DURATIONS for cut in cuts) and not _DATE_NAME.search(name)
    return "difftime" if is_short or any(cut % 0.5 for cut in cuts) else "Date"


def texts(vector: RObject) -> list[str | None]:
    """A character vector or a factor."""
    levels = vector.attribute("levels").values
    values = bounded(vector.values)
    found = [levels[code - 1] for code in values] if levels else list(values)
    if not all(text is None or isinstance(text, str) for text in found):
        raise ValueError("a vector of names holds something else")
    return found


def bounded(values: Sequence[Any]) -> Sequence[Any]:
    """A few bytes can describe a sequence of any length, but no part of a tree is that long."""
    if len(values) > 10_000_000:
        raise ValueError("a vector is longer than any tree's")
    return values


def _category(name: str, levels: Iterable[str | None]) -> Feature:
    return Feature(name, "category", levels=tuple(dict.fromkeys(x for x in levels if x is not None)) or None)


def _among(name: str, levels: list[str | None]) -> Condition:
    """addNA() makes the missing value a level."""
    literals = tuple(level_literal(level) for level in dict.fromkeys(levels) if level is not None)
    listed = Test(name, "=" if len(literals) == 1 else "in", literals) if literals else NEVER
    return any_of([listed, Test(name, MISSING)]) if None in levels else listed


def plain(name: str | None) -> str:
    """A name without the backticks that R puts round an unusual one."""
    name = name or ""
    return name[1:-1] if name.count("`") == 2 and name[0] == name[-1] == "`" else name


def _levels(xlevels: RObject) -> dict[str, list[str | None]]:
    return {plain(name): texts(levels) for name, levels in xlevels.named().items()}


def _classes(model: RObject) -> dict[str, str]:
    return {plain(name): kind for name, kind in model.part("terms").attribute("dataClasses").named().items()}


def _dummies(train: RObject) -> dict[str, tuple[Feature, str]]:
    """The indicator columns that caret makes of a formula's factors: `wcyes` is `wc = yes`."""
    contrasts, classes = train.part("contrasts"), _classes(train)
    levels = _levels(train.part("xlevels"))
    candidates: dict[str, list[tuple[Feature, str]]] = {}
    for typed in contrasts.named():
        if list(contrasts.part(typed).values[:2]) != ["contr.treatment"]:
            continue
        name = plain(typed)
        feature = _category(name, levels[name]) if name in levels else Feature(name, "boolean")
        for level in feature.levels or ("TRUE", "FALSE"):
            for column in (name + level, f"`{name}`{level}", f"`\\`{name}\\`{level}`"):
                candidates.setdefault(column, []).append((feature, level))
    return {column: found[0] for column, found in candidates.items() if len(found) == 1 and column not in classes}
