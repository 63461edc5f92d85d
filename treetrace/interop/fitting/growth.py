"""CART, with scikit-learn finding each split and rpart's rule pruning them.

Each node is a scikit-learn tree of depth 1. One deep tree would have to keep one order of a category's
levels throughout, and would grow every branch that pruning is sure to remove, which is most of the work.
"""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from sklearn import config_context
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from treetrace.interop.fitting.columns import Array
from treetrace.interop.fitting.settings import Settings
from treetrace.interop.fitting.training import TrainingSet
from treetrace.interop.fitting.variables import Variable
from treetrace.model.errors import LimitError
from treetrace.model.limits import MAX_NODES

_MOST_ORDERS = 8  # with more classes than this, only a node's commonest ones order the levels
_NOISE = 1e-12  # rounding must not make a split that gains nothing look like one that does


class Side(NamedTuple):
    """The training values that a split sent one way: every level, or else the least and greatest number."""

    values: list[float]
    has_missing: bool


@dataclass(eq=False, slots=True)
class Grown:
    """`outcome` is each class's weight, or the mean alone. `risk` is the weight misclassified, or squared error."""

    n: int
    weight: float
    outcome: list[float]
    risk: float
    variable: Variable | None = None
    branches: tuple[tuple[Side, "Grown"], ...] = ()


def grow(data: TrainingSet, settings: Settings) -> Grown:
    with config_context(skip_parameter_validation=True), warnings.catch_warnings():
        # In a small node that is no sign of a mistaken task.
        warnings.filterwarnings("ignore", "The number of unique classes")
        return _Grower(data, settings).tree()


class _Grower:
    def __init__(self, data: TrainingSet, settings: Settings) -> None:
        self.settings, self.variables = settings, data.variables
        self.rows = np.flatnonzero(data.training)
        self.classes = len(data.target.classes or ())
        self.outcomes = np.nan_to_num(data.outcomes).astype(np.intp) if self.classes else data.outcomes
        self.is_weighted = data.weights is not None
        self.weights = np.ones(len(self.outcomes)) if data.weights is None else data.weights
        self.codes = [_codes(variable) for variable in data.variables]
        kind = DecisionTreeClassifier if self.classes else DecisionTreeRegressor
        random = np.random.RandomState(settings.seed)
        self.stump = kind(max_depth=1, min_samples_leaf=settings.min_leaf, random_state=random)

    def tree(self) -> Grown:
        settings, root = self.settings, self._node(self.rows)
        price = (settings.cp + _NOISE) * root.risk
        fewest = max(settings.min_split, 2 * settings.min_leaf)
        nodes, stack = [], [(root, self.rows, 0)]
        while stack:
            node, rows, depth = stack.pop()
            nodes.append(node)
            if len(nodes) > MAX_NODES:
                raise LimitError(f"The tree grew past the limit of {MAX_NODES:,} nodes. Raise --cp or --min-leaf.")
            # No split can save more than the node's whole risk.
            if node.risk > price and node.n >= fewest and depth < settings.max_depth:
                stack += [(child, part, depth + 1) for child, part in self._split(node, rows)]
        _prune(nodes, price)
        return root

    def _node(self, rows: Array) -> Grown:
        outcomes, weights = self.outcomes[rows], self.weights[rows]
        if self.classes:
            counts = np.bincount(outcomes, weights, self.classes)
            return Grown(len(rows), float(counts.sum()), counts.tolist(), float(counts.sum() - counts.max()))
        weight = float(weights.sum())
        mean = float(outcomes[0] + (weights * (outcomes - outcomes[0])).sum() / weight)
        return Grown(len(rows), weight, [mean], float((weights * (outcomes - mean) ** 2).sum()))

    def _split(self, node: Grown, rows: Array) -> list[tuple[Grown, Array]]:
        """Give the node its best split, if it has one, and return each child with its records."""
        outcomes, weights = self.outcomes[rows], self.weights[rows] * (node.n / node.weight)
        if not self.classes:  # scikit-learn sums raw squares, and takes a tiny variance for none
            outcomes = (outcomes - node.outcome[0]) / np.sqrt(node.risk / node.weight)
        owners, columns = zip(*self._columns(node, rows, outcomes, weights), strict=True)
        matrix = np.array(columns, np.float32).T
        # Only its input check makes scikit-learn look for missing values.
        has_missing = bool(np.isnan(matrix).any())
        arrays = self.stump.fit(matrix, outcomes, weights if self.is_weighted else None, check_input=has_missing).tree_
        if arrays.node_count == 1:
            return []
        is_left = arrays.apply(matrix) == arrays.children_left[0]
        node.variable = variable = owners[arrays.feature[0]]
        parts = [(self._node(part), part) for part in (rows[is_left], rows[~is_left])]
        node.branches = tuple((_side(variable, part), child) for child, part in parts)
        return parts

    def _columns(self, node: Grown, rows: Array, outcomes: Array, weights: Array) -> Iterator[tuple[Variable, Array]]:
        """For two classes or a number, the best set of levels is a cut in their order by rate or mean."""
        gains = [weights * outcomes]
        if self.classes:
            present = [index for index in np.argsort(node.outcome, kind="stable").tolist() if node.outcome[index]]
            ordering = [max(present)] if len(present) == 2 else present[-_MOST_ORDERS:]
            gains = [weights * (outcomes == index) for index in ordering]
        for variable, codes in zip(self.variables, self.codes, strict=True):
            here = codes[rows]
            if variable.feature.levels is None:
                yield variable, here
                continue
            totals = np.bincount(here, weights)
            for gain in gains:
                means = np.bincount(here, gain) / np.where(totals > 0, totals, 1)
                yield variable, np.argsort(np.argsort(means, kind="stable")).astype(np.float32)[here]


def _codes(variable: Variable) -> Array:
    """A missing level is one more level. Numbers become ranks, which single precision keeps apart."""
    values, levels = variable.values, variable.feature.levels
    if levels is not None:
        return np.nan_to_num(values, nan=len(levels)).astype(np.int16)
    ranks = np.unique(values, return_inverse=True)[1].astype(np.float32)
    ranks[np.isnan(values)] = np.nan
    return ranks


def _side(variable: Variable, rows: Array) -> Side:
    values = variable.values[rows]
    present = values[~np.isnan(values)]
    is_span = variable.feature.levels is None and len(present)
    kept = [float(present.min()), float(present.max())] if is_span else np.unique(present).tolist()
    return Side(kept, len(present) < len(values))


def _prune(nodes: list[Grown], price: float) -> None:
    """Keep the subtree of least risk, at this price for each leaf. Parents come before children in `nodes`."""
    costs: dict[Grown, float] = {}
    for node in reversed(nodes):
        below = sum(costs.pop(child) for _, child in node.branches)
        if node.risk + price <= below:
            node.branches = ()
        costs[node] = below if node.branches else node.risk + price
