"""R's rpart trees, bare or inside a parsnip or caret object, routed as predict() routes."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from treetrace.interop.assembly import Sketch, assemble
from treetrace.interop.figures import amount, by_class, prediction_text, with_probabilities
from treetrace.interop.rpart.rds import NA_INTEGER, NULL, RObject
from treetrace.interop.rpart.variables import Variables, bounded, plain, texts
from treetrace.model.conditions import ALWAYS, Condition
from treetrace.model.errors import TreetraceError
from treetrace.model.results import Result, Target
from treetrace.model.tree import Tree

_ENSEMBLES = frozenset(
    {"randomForest", "ranger", "gbm", "xgb.Booster", "bagging", "boosting", "classbagg", "regbagg", "ada"}
)


class _SplitRow(NamedTuple):
    """`ncat` -1 sends what is below `cut` left, and +1 right. Above 1, `cut` is a row of `csplit`."""

    variable: str
    ncat: int
    cut: float


def from_rpart(saved: RObject) -> Tree:
    """Raises ValueError where the object is not a sound model."""
    try:
        fit, train = _unwrapped(saved)
        return _Model(fit, train).tree()
    except (LookupError, TypeError, AttributeError, OverflowError) as error:  # a part of the wrong shape
        raise ValueError(f"its rpart object lacks a part or has a faulty one: {error}") from None


def _unwrapped(saved: RObject) -> tuple[RObject, RObject]:
    """The tree, and the caret object around it, if any."""
    fit, train = saved, NULL
    if "model_fit" in _classes(saved):
        fit = saved.part("fit")
    elif "train" in _classes(saved):
        fit, train = saved.part("finalModel"), saved
    if "workflow" in _classes(saved):
        raise TreetraceError(
            "this is a tidymodels workflow, whose preprocessing a spec cannot state. Save its tree with "
            'saveRDS(extract_fit_parsnip(workflow), "model.rds"), and route prepared records.'
        )
    if "rpart" not in _classes(fit):
        what = f'an object of class "{_classes(fit)[-1]}"' if _classes(fit) else "an object without a class"
        reason = "an ensemble, and a spec holds one tree" if _ENSEMBLES & set(_classes(fit)) else "not an rpart tree"
        raise TreetraceError(f"it holds {what}, which is {reason}. Save the result of rpart().")
    for step in ("preProcess", "recipe"):
        if train.part(step).values:
            raise TreetraceError(
                f"caret's {step} changes the values before the tree sees them, which a spec cannot state. "
                "Train without it, or save model$finalModel and route prepared records."
            )
    return fit, train


def _classes(value: RObject) -> list[str | None]:
    return texts(value.attribute("class"))


def _bounds(train: RObject) -> tuple[float, float]:
    """What caret clamps a number to. Given as TRUE, a bound lies outside the training range and does nothing."""
    bounds = train.part("control").part("predictionBounds")
    if bounds.is_logical or not bounds.values:
        return -math.inf, math.inf
    low, high = (None if value == NA_INTEGER or math.isnan(value) else value for value in bounds.values[:2])
    return -math.inf if low is None else low, math.inf if high is None else high


def _rows(matrix: RObject) -> list[Sequence[Any]]:
    values = bounded(matrix.values)
    height = matrix.attribute("dim").values[0] if values else 0
    if height > len(values):
        raise ValueError("a matrix has more rows than cells")
    return [values[row::height] for row in range(height)]


class _Model:
    def __init__(self, fit: RObject, train: RObject) -> None:
        self.fit = fit
        self.frame = fit.part("frame")
        self.codes = _rows(fit.part("csplit"))
        self.splits = self._split_rows()
        cuts: dict[str, list[float]] = {}
        for row in self.splits:
            cuts.setdefault(row.variable, []).extend([row.cut] if abs(row.ncat) == 1 else [])
        self.variables = Variables(fit, train, cuts)
        self.usesurrogate = fit.part("control").part("usesurrogate").values[0]
        self.target = self._target(train)
        self.low, self.high = _bounds(train)

    def tree(self) -> Tree:
        numbers = self._node_numbers()
        sketches = {k: Sketch(str(k), result) for k, result in zip(numbers, self._results(), strict=True)}
        if len(sketches) < len(numbers) or min(numbers) != 1:
            raise ValueError("its node numbers are not a tree's")
        first = 0
        columns = self._column("ncompete"), self._column("nsurrogate")
        for k, name, competitors, surrogates in zip(numbers, texts(self.frame.part("var")), *columns, strict=True):
            if name != "<leaf>":
                after = first + 1 + int(competitors)
                rows = [self.splits[first], *self.splits[after : (first := after + int(surrogates))]]
                if plain(name) != rows[0].variable:
                    raise ValueError(f"node {k} and its split name different variables")
                self._link(sketches[k], (sketches[2 * k], sketches[2 * k + 1]), rows)
        return assemble(sketches[1], self.variables.space, self.target, self._description())

    def _description(self) -> str:
        guesses = ", ".join(f"{name} for a {kind}" for name, kind in self.variables.guesses.items())
        doubt = f" It does not record every column's class, so this takes {guesses}; model = TRUE records them."
        return "Imported from rpart." + doubt * bool(guesses)

    def _link(self, node: Sketch, children: tuple[Sketch, Sketch], rows: list[_SplitRow]) -> None:
        primary, *surrogates = rows
        node.branches = list(zip(self._sides(primary), children, strict=True))
        tried = surrogates if self.usesurrogate >= 1 else []
        entries = [entry for row in tried for entry in zip(self._sides(row), children, strict=True)]
        left, right = (child.result.n or 0 for child in children)
        last = children[right > left] if self.usesurrogate >= 2 and left != right else node
        node.fallback = [*entries, (ALWAYS, last)]

    def _sides(self, row: _SplitRow) -> tuple[Condition, Condition]:
        if row.ncat > 1:
            return self.variables.sides(row.variable, self.codes[int(row.cut) - 1])
        under, over = self.variables.around(row.variable, row.cut)
        return (under, over) if row.ncat < 0 else (over, under)

    def _split_rows(self) -> list[_SplitRow]:
        splits = self.fit.part("splits")
        rows = _rows(splits)
        names = texts(splits.attribute("dimnames").values[0]) if rows else []
        return [_SplitRow(plain(name), int(row[1]), row[3]) for name, row in zip(names, rows, strict=True)]

    def _column(self, name: str) -> Sequence[Any]:
        return bounded(self.frame.part(name).values)

    def _node_numbers(self) -> list[int]:
        names = bounded(self.frame.attribute("row.names").values)
        if names[0] == NA_INTEGER:  # R's short form of 1, 2, ... n
            names = bounded(range(1, abs(int(names[1])) + 1))
        return [int(name) for name in names]

    def _target(self, train: RObject) -> Target:
        terms = (train if train.part("terms") is not NULL else self.fit).part("terms")
        response = plain(next(iter(terms.attribute("dataClasses").named()), None))
        name = None if response in ("", ".outcome", "..y") else response
        method = self.fit.part("method").values[0]
        if method == "class":
            classes = ["NA" if text is None else text for text in texts(self.fit.attribute("ylevels"))]
            return Target(name, "class", classes=tuple(dict.fromkeys(classes)))
        if method in ("poisson", "exp"):
            return Target(statistic="rate")  # the response is a matrix of exposures and events
        if self.frame.part("yval2").values or self.fit.attribute("ylevels").values:
            raise TreetraceError(
                f'its method, "{method}", gives a node several outputs or its own classes, which a spec '
                'cannot state. Fit with method "anova", "class", "poisson" or "exp".'
            )
        return Target(name)

    def _results(self) -> Iterator[Result]:
        sizes, weights, values = (self._column(name) for name in ("n", "wt", "yval"))
        is_weighted = list(sizes) != list(weights)
        classes = self.target.classes
        figures = _rows(self.frame.part("yval2")) if classes else [()] * len(sizes)
        for n, weight, value, row in zip(sizes, weights, values, figures, strict=True):
            totals = int(amount(n)), amount(weight) if is_weighted else None
            if not classes:
                yield Result(prediction_text(min(max(value, self.low), self.high)), *totals)
                continue
            # Class, counts, probabilities, the node's share. Trailing empty classes have no column.
            width = (len(row) - 1) // 2
            result = Result(classes[int(value) - 1], *totals, by_class(classes, row[1 : 1 + width]) or None)
            yield with_probabilities(result, by_class(classes, row[1 + width : 1 + 2 * width]))
