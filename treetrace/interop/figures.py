"""Training figures carried over from a model, in a form that the proof accepts."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from treetrace.logic.summaries import summary_problems
from treetrace.model.numbers import number_text
from treetrace.model.results import Result, Target
from treetrace.model.tree import Node, Split, Tree


def amount(value: float) -> float:
    """A count or a weight, without the noise that summing and dividing doubles leaves in it."""
    if not 0 <= value <= 1e300:
        raise ValueError(f"a count, weight or probability is {value}")
    value = float(f"{value:.14g}")
    return int(value) if value % 1 == 0 and value < 2**53 else value


def prediction_text(value: float) -> str:
    if not math.isfinite(value):
        raise ValueError(f"a node predicts {value}")
    return number_text(value)


def by_class(classes: Iterable[str], values: Iterable[float]) -> dict[str, float]:
    return dict(zip(classes, map(amount, values), strict=False))


def with_probabilities(result: Result, probabilities: Mapping[str, float]) -> Result:
    """Probabilities are stated only where they are not the counts' shares."""
    if max(probabilities.values(), default=0) > 1:
        raise ValueError("a probability is above 1")
    shares = result.shares()
    if shares and all(abs(shares.get(name, -1) - share) < 1e-12 for name, share in probabilities.items()):
        return result
    return result._replace(probabilities=probabilities or None)


def classes_of_columns(nodes: Iterable[tuple[str, Sequence[float]]]) -> list[str] | None:
    """The class of each unnamed column of figures, where every node's class and largest figure agree."""
    pairs, widths = set(), set()
    for name, figures in nodes:
        widths.add(len(figures))
        if figures.count(largest := max(figures)) == 1:
            pairs.add((figures.index(largest), name))
    columns, names = {column for column, _ in pairs}, {name for _, name in pairs}
    is_one_to_one = widths == {len(pairs)} == {len(columns)} == {len(names)}
    return [name for _, name in sorted(pairs)] if is_one_to_one else None


def reconciled(node: Node, target: Target) -> Node:
    """The node, with the figures that do not add up moved to its note. Its answers stay as they are.

    Faithful figures need not add up: a tool may leave records out, round, or shrink its estimates.
    """
    children = tuple(replace(child, split=None, result=_totals(child.result)) for child in node.children)
    split = node.split and Split(children, None, node.split.fallback)
    for result in _reductions(node):
        if not any(summary_problems(Tree(replace(node, result=result, split=split), {}, target))):
            break
    moved = [
        f"{key} {_shown(value)}"
        for key, value in node.result._asdict().items()
        if value is not None and getattr(result, key) is None
    ]
    notes = [node.note, moved and f"The source gives {', '.join(moved)}."]
    return replace(node, result=result, note=" ".join(note for note in notes if note) or None)


def _totals(result: Result) -> Result:
    return result._replace(probabilities=None)


def _reductions(node: Node) -> Iterator[Result]:
    """The node's result with ever more left out."""
    result = node.result
    yield result
    if not node.is_leaf:
        yield result._replace(predict=None)
    shares = {name: amount(share) for name, share in (result.shares() or {}).items()} or None
    yield result._replace(counts=None, probabilities=shares)
    yield result._replace(probabilities=None, counts=None)
    yield result._replace(n=None, weight=None)
    yield Result(result.predict, probabilities=shares)
    yield Result(result.predict if node.is_leaf else None)


def _shown(value: str | float | Mapping[str, float]) -> str:
    if isinstance(value, Mapping):
        return "(" + ", ".join(f"{name} {number_text(number)}" for name, number in value.items()) + ")"
    return value if isinstance(value, str) else number_text(value)
