"""The figures that follow from a tally. A figure that is undefined for the records is None."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import NamedTuple

from treetrace.analysis.evaluate import Moments, Tally, classes_of
from treetrace.engine.stream import Share
from treetrace.engine.summary import Summary
from treetrace.model.tree import Node, Tree


class LeafFigures(NamedTuple):
    """`share` is of the records that reached any leaf. `scored` counts those with a truth."""

    node: Node
    records: int
    share: float | None
    training_share: float | None
    scored: int
    counts: Mapping[str, int]
    """Records by true class."""
    mean: float | None

    def observed_rate(self, name: str) -> float | None:
        return _ratio(self.counts.get(name, 0), self.scored)


class ClassFigures(NamedTuple):
    name: str
    records: int
    """How many truly have this class."""
    precision: float | None
    recall: float | None


class ClassScores(NamedTuple):
    """`baseline` is the accuracy of always answering `majority`, the commonest true class."""

    accuracy: float | None
    baseline: float | None
    majority: str | None
    confusion: Counter[tuple[str, str]]
    """Records by true class and predicted class."""
    classes: list[ClassFigures]
    """The tree's classes, then the true ones that it never names."""


class NumberScores(NamedTuple):
    rmse: float | None
    mae: float | None
    r2: float | None


@dataclass(frozen=True)
class Evaluation:
    """Scores are over the records that reached a leaf and have a truth; the others are counted."""

    tree: Tree
    summary: Summary
    tally: Tally
    truth: str | None = None

    @classmethod
    def of(cls, tree: Tree, shares: Sequence[Share[tuple[Summary, Tally]]], truth: str | None) -> "Evaluation":
        """From a run of `EvaluateJob`."""
        summary = Summary.of((share.result[0], share.blank_rows) for share in shares)
        return cls(tree, summary, Tally.of(share.result[1] for share in shares), truth)

    @cached_property
    def classes(self) -> tuple[str, ...]:
        return classes_of(self.tree)

    @property
    def positive(self) -> str | None:
        """Of two classes, the one whose rate is shown: the declared one, or else the second."""
        return self.tree.target.positive or (self.classes[1] if len(self.classes) == 2 else None)

    @property
    def scored(self) -> int:
        return sum(leaf.scored for leaf in self.leaves)

    @cached_property
    def leaves(self) -> list[LeafFigures]:
        """Every leaf, reached or not, in pre-order."""
        counts: dict[str, dict[str, int]] = {}
        for (leaf, name), records in sorted(self.tally.classes.items()):
            counts.setdefault(leaf, {})[name] = records
        placed, training = self.tally.records.total(), _training_shares(self.tree)
        figures = []
        for node in self.tree.leaves:
            records, by_class = self.tally.records[node.id], counts.get(node.id, {})
            moments = self.tally.numbers.get(node.id, Moments())
            scored, mean = moments.n + sum(by_class.values()), _finite(moments.mean) if moments.n else None
            figures.append(LeafFigures(node, records, _ratio(records, placed), training[node], scored, by_class, mean))
        return figures

    @property
    def unreached(self) -> list[Node]:
        return [leaf.node for leaf in self.leaves if not leaf.records]

    def stated_rate(self, node: Node, name: str) -> float | None:
        shares = node.result.shares()
        if shares and name not in shares and len(self.classes) == 2:
            return 1 - sum(shares.values())  # one probability of two may be left unsaid
        return shares.get(name, 0.0) if shares else None

    @cached_property
    def class_scores(self) -> ClassScores | None:
        if self.truth is None or self.tree.target.type != "class":
            return None
        confusion: Counter[tuple[str, str]] = Counter()
        true: Counter[str] = Counter()
        predicted: Counter[str] = Counter()
        for leaf in self.leaves:
            prediction = self.tree.target.text(leaf.node.result) or ""
            confusion.update({(name, prediction): records for name, records in leaf.counts.items()})
            true.update(leaf.counts)
            predicted[prediction] += leaf.scored
        names = [*self.classes, *sorted(true.keys() - set(self.classes))]
        hits = {name: confusion[name, name] for name in names}
        classes = [ClassFigures(c, true[c], _ratio(hits[c], predicted[c]), _ratio(hits[c], true[c])) for c in names]
        total, majority = true.total(), max(names, key=true.__getitem__)
        accuracy, baseline = _ratio(sum(hits.values()), total), _ratio(true[majority], total)
        return ClassScores(accuracy, baseline, majority if total else None, confusion, classes)

    @cached_property
    def number_scores(self) -> NumberScores | None:
        if self.truth is None or self.tree.target.type != "number":
            return None
        parts = {node: self.tally.numbers[node.id] for node in self.tree.leaves if node.id in self.tally.numbers}
        whole = reduce(Moments.merged, parts.values(), Moments())
        if not whole.n:
            return NumberScores(None, None, None)
        squared_error = 0.0
        for node, moments in parts.items():
            bias = moments.mean - float(self.tree.target.text(node.result) or 0)
            squared_error += moments.squares + moments.n * bias * bias
        r2 = _finite(1 - squared_error / whole.squares) if 0 < whole.squares < math.inf else None
        return NumberScores(_finite(math.sqrt(squared_error / whole.n)), _finite(whole.absolute_error / whole.n), r2)


def _training_shares(tree: Tree) -> dict[Node, float | None]:
    covers = {node: _ended_at(node) for node in tree.leaves}
    known = [cover for cover in covers.values() if cover is not None]
    total = tree.root.result.cover() or (sum(known) if len(known) == len(covers) else 0)
    return {node: None if cover is None else _ratio(cover, total) for node, cover in covers.items()}


def _ended_at(node: Node) -> float | None:
    """The training records that ended here. At a split, those are the ones that no child has."""
    covers = [part.result.cover() for part in (node, *node.children)]
    known = [cover for cover in covers if cover is not None]
    return max(0, known[0] - sum(known[1:])) if len(known) == len(covers) else None


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None
