"""scikit-learn's decision trees, alone or at the end of a pipeline."""

import math
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import is_classifier
from sklearn.pipeline import Pipeline
from sklearn.tree import BaseDecisionTree

from treetrace.interop.assembly import Sketch, assemble, feature_space
from treetrace.interop.figures import amount, by_class, prediction_text
from treetrace.interop.sklearn.columns import Column, Encoding, transformed
from treetrace.interop.thresholds import above32, below
from treetrace.model.conditions import ALWAYS, MISSING, NEVER, Condition, Test, any_of, negate
from treetrace.model.errors import TreetraceError
from treetrace.model.features import Feature
from treetrace.model.memo import Memo
from treetrace.model.notation import level_literal
from treetrace.model.results import Result, Target
from treetrace.model.tree import Tree

_LEAF = -1


class Cut(NamedTuple):
    """One split in terms of raw features. `missing_left` is the fallback's side, or None for no fallback."""

    left: Condition
    right: Condition
    missing_left: bool | None = None


def from_sklearn(model: Any, feature_names: Iterable[str] | None = None) -> Tree:
    """The tree that answers as a fitted decision tree does, or a pipeline that ends in one.

    `feature_names` names the columns that the model was fitted on, in order. By default they are the
    model's own, or else feature_0, feature_1 and so on.
    """
    try:
        return convert(model, feature_names)
    except TreetraceError as error:
        raise type(error)(f"Cannot import the model: {error}") from None


def convert(model: Any, feature_names: Iterable[str] | None = None) -> Tree:
    steps: list[Any] = []
    estimator = getattr(model, "best_estimator_", model)
    while type(estimator) is Pipeline:
        *earlier, last = (step for _, step in estimator.steps)
        steps, estimator = steps + earlier, getattr(last, "best_estimator_", last)
    _check_estimator(estimator)
    first = next(step for step in [*steps, estimator] if step is not None and step != "passthrough")
    names = _feature_names(first, feature_names)
    columns = [Column(name) for name in names]
    for step in steps:
        columns = transformed(step, columns)
    _check_arrays(estimator.tree_, len(columns))
    cutter = _Cutter(estimator, names, columns)
    description = f"Imported from scikit-learn ({type(estimator).__name__})."
    root = sketch_of(estimator, cutter.cut)
    return assemble(root, cutter.space, target_of(estimator), description, cutter.open_levels)


def sketch_of(estimator: Any, cut: Callable[[int], Cut | None]) -> Sketch:
    """A fitted tree's nodes, for `assemble`. `cut` states the split at a node's index; None prunes it."""
    arrays = estimator.tree_
    lefts, rights = arrays.children_left.tolist(), arrays.children_right.tolist()
    sketches = [Sketch(str(index), result) for index, result in enumerate(_results(estimator))]
    stack = [0]
    while stack:
        index = stack.pop()
        if lefts[index] != _LEAF and (split := cut(index)):
            left, right = sketches[lefts[index]], sketches[rights[index]]
            sketches[index].branches = [(split.left, left), (split.right, right)]
            if split.missing_left is not None:
                sketches[index].fallback = [(ALWAYS, left if split.missing_left else right)]
            stack += [rights[index], lefts[index]]
    return sketches[0]


def target_of(estimator: Any, name: str | None = None) -> Target:
    if is_classifier(estimator):
        return Target(name, "class", classes=_classes(estimator))
    return Target(name, statistic="median" if estimator.criterion == "absolute_error" else "mean")


def _classes(estimator: Any) -> tuple[str, ...]:
    return tuple(map(str, estimator.classes_))


def _results(estimator: Any) -> list[Result]:
    arrays = estimator.tree_
    sizes, weights = arrays.n_node_samples.tolist(), arrays.weighted_n_node_samples.tolist()
    is_weighted = sizes != weights
    classes = _classes(estimator) if is_classifier(estimator) else ()
    is_clipped = getattr(estimator, "monotonic_cst", None) is not None  # then shares are not of counts
    results = []
    for values, n, weight in zip(arrays.value[:, 0].tolist(), sizes, weights, strict=True):
        totals = int(amount(n)), amount(weight) if is_weighted else None
        if not classes:
            results.append(Result(prediction_text(values[0]), *totals))
            continue
        best, scale = classes[values.index(max(values))], (1 if is_clipped else weight) / (sum(values) or 1)
        figures = by_class(classes, (value * scale for value in values))
        results.append(Result(best, *totals, *((None, figures) if is_clipped else (figures, None))))
    return results


def _check_estimator(estimator: Any) -> None:
    kind = type(estimator).__name__
    if not isinstance(estimator, BaseDecisionTree):
        if hasattr(estimator, "n_estimators") or hasattr(estimator, "estimators") or "Boost" in kind:
            raise TreetraceError(
                f"{kind} is an ensemble, and a spec holds one tree. Take one, such as model.estimators_[0]."
            )
        raise TreetraceError(
            f"{kind} is not a decision tree. Give a DecisionTreeClassifier or DecisionTreeRegressor, or a "
            "Pipeline that ends in one."
        )
    if not type(estimator).predict.__module__.startswith("sklearn."):
        raise TreetraceError(
            f"{kind} has a predict() of its own, which a spec cannot state. Fit a plain DecisionTreeClassifier "
            "or DecisionTreeRegressor."
        )
    if not hasattr(estimator, "tree_"):
        raise TreetraceError(f"this {kind} is not fitted. Call its fit() first.")
    if estimator.n_outputs_ != 1:
        raise TreetraceError(
            f"this {kind} has {estimator.n_outputs_} outputs, and a spec has one. Fit a tree for each."
        )


def _check_arrays(arrays: Any, width: int) -> None:
    """A damaged file must not send this code, or scikit-learn's, round a loop or past an array's end."""
    is_inner = arrays.children_left != _LEAF
    inner, tested = np.flatnonzero(is_inner), arrays.feature[is_inner]
    children = np.stack([arrays.children_left[is_inner], arrays.children_right[is_inner]])
    is_tree = np.array_equal(np.sort(children, axis=None), np.arange(1, arrays.node_count))
    is_sound = (children > inner).all() and ((tested >= 0) & (tested < width)).all()
    if not (is_tree and is_sound and arrays.n_features == width) or np.isnan(arrays.threshold[is_inner]).any():
        raise TreetraceError("its nodes do not form a tree over its columns. Fit or save the model again.")


def _feature_names(first_step: Any, given: Iterable[str] | None) -> list[str]:
    width = first_step.n_features_in_
    own = getattr(first_step, "feature_names_in_", [f"feature_{index}" for index in range(width)])
    names = [str(name) for name in (own if given is None else given)]
    if isinstance(given, str) or len(names) != width or len(set(names)) != width:
        raise TreetraceError(f"it was fitted on {width} columns, so feature_names must list {width} distinct names.")
    return names


def _takes_missing(estimator: Any) -> bool:
    """Asked of the tree itself, as the answer depends on the version and on several options."""
    with warnings.catch_warnings(action="ignore"):
        try:
            estimator.apply(np.full((1, estimator.tree_.n_features), np.nan))
        except ValueError:
            return False
    return True


class _Cutter:
    """Each split of a fitted tree, in terms of the raw features."""

    def __init__(self, estimator: Any, names: list[str], columns: Sequence[Column]) -> None:
        arrays = estimator.tree_
        self.columns = [columns[position] if position >= 0 else None for position in arrays.feature.tolist()]
        self.thresholds: list[float] = arrays.threshold.tolist()
        self.missing_left: list[int] = arrays.missing_go_to_left.tolist()
        self.takes_missing = _takes_missing(estimator)
        self.space = feature_space(_features(names, filter(None, dict.fromkeys(self.columns))))
        self.open_levels = {
            name: [level for level in encoding.levels if level is not None]
            for name, encoding in {column.name: column.encoding for column in columns}.items()
            if encoding and encoding.takes_unseen and encoding.feature.type == "category"
        }
        self.below: Memo[tuple[str, float], Condition] = Memo(lambda key: below(self.space, *key))
        # Where a leaf is for missing values alone, the rules on the way to it must say where those go.
        pairs = zip(self.columns, self.thresholds, strict=True)
        self.splits_off_missing = {column.name for column, limit in pairs if column and limit == math.inf}

    def cut(self, index: int) -> Cut:
        column, threshold = self.columns[index], self.thresholds[index]
        assert column is not None
        if column.encoding:
            return _indicator_cut(column, column.encoding, threshold)
        left = self.below[column.name, above32(threshold)]
        right = NEVER if threshold == math.inf else negate(left)
        if column.sparse or not self.takes_missing:
            return Cut(left, right)
        cut = Cut(left, right, bool(self.missing_left[index]))
        return _stating_missing(cut, column.name) if column.name in self.splits_off_missing else cut


def _features(names: list[str], tested: Iterable[Column]) -> list[Feature]:
    features: dict[str, Feature] = {}
    for column in tested:
        feature = column.encoding.feature if column.encoding else Feature(column.name, "float32")
        if features.setdefault(column.name, feature) != feature:
            raise TreetraceError(
                f'the tree reads "{column.name}" in two forms, and a feature has one type. Encode it once.'
            )
    return [features[name] for name in names if name in features]


def _stating_missing(cut: Cut, name: str) -> Cut:
    if cut.missing_left:
        return Cut(any_of([cut.left, Test(name, MISSING)]), cut.right)
    return Cut(cut.left, any_of([cut.right, Test(name, MISSING)]))


def _indicator_cut(column: Column, encoding: Encoding, threshold: float) -> Cut:
    if not 0 <= threshold < 1:
        return Cut(ALWAYS, NEVER) if threshold >= 1 else Cut(NEVER, ALWAYS)
    ones = set(column.ones)
    listed = [level for level in encoding.levels if level is not None and (level in ones) != column.pools_unseen]
    literals = tuple(map(level_literal, listed))
    inside = Test(column.name, "=" if len(listed) == 1 else "in", literals) if listed else NEVER
    outside = negate(inside if listed else Test(column.name, MISSING))
    cut = Cut(inside, outside) if column.pools_unseen else Cut(outside, inside)
    if None in encoding.levels:
        return _stating_missing(cut._replace(missing_left=None not in ones), column.name)
    return cut._replace(missing_left=not column.pools_unseen) if encoding.takes_unseen else cut
