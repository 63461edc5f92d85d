"""Warnings about training figures that do not add up."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from treetrace.model.errors import Problem
from treetrace.model.numbers import is_number, last_digit, number_text
from treetrace.model.results import Result, Target
from treetrace.model.tree import Node, Tree

_NOISE = 1e-9  # what adding up doubles in another order can change


def summary_problems(tree: Tree) -> Iterator[Problem]:
    for node in tree.nodes:
        result = node.result
        messages = list(_probability_faults(tree.target, result)) if result.probabilities else []
        if node.split and (result.n is not None or result.weight is not None or result.counts):
            messages += _total_faults(node)
        if node.split and result.predict is not None:
            messages += _mean_faults(tree.target, node)
        for message in messages:
            yield Problem("summary", message, node.position, node.id)


def _rounding(numbers: Sequence[float], least_places: int = 0) -> float:
    """How far rounding to the digits shown can move a sum of these numbers. Whole numbers are exact."""
    unit = min(Decimal(1).scaleb(-least_places), *(last_digit(number_text(number)) for number in numbers))
    return (0 if unit == 1 else float(unit) * len(numbers) / 2 * (1 - 1e-6)) + _NOISE * max(numbers)


def _probability_faults(target: Target, result: Result) -> Iterator[str]:
    shares = list((result.probabilities or {}).values())
    if len(shares) == 1 and target.positive is not None:
        return  # the other class has the rest
    if abs(sum(shares) - 1) > _NOISE and abs(sum(shares) - 1) > _rounding(shares, least_places=2) + 1e-6:
        yield f"The probabilities add up to {sum(shares):.10g}, not 1. Correct them."


def _total_faults(node: Node) -> Iterator[str]:
    results = [child.result for child in node.children]
    totals: list[tuple[str, float | None, list[float | None]]] = [
        ("n", node.result.n, [result.n for result in results]),
        ("weight", node.result.weight, [result.weight for result in results]),
    ]
    if counts := node.result.counts:
        for name in dict.fromkeys([*counts, *(name for result in results for name in result.counts or ())]):
            parts = [result.counts.get(name, 0) if result.counts else None for result in results]
            totals.append((f'counts of "{name}"', counts.get(name, 0), parts))
    for what, whole, parts in totals:
        known = [part for part in parts if part is not None]
        if whole is None or sum(known) == whole:
            continue
        may_fall_short = node.is_leaf or len(known) < len(parts)
        excess = sum(known) - whole
        if (excess if may_fall_short else abs(excess)) > _rounding([whole, *known]):
            yield f"The children's {what} add up to {sum(known):.12g}, but this node has {whole:.12g}. Correct one."


def _mean_faults(target: Target, node: Node) -> Iterator[str]:
    if target.type != "number" or target.statistic != "mean":
        return
    results = [node.result, *(child.result for child in node.children)]
    weighted = all(result.weight is not None for result in results[1:])
    whole, *sizes = [result.weight if weighted else result.n for result in results]
    weights = [size for size in sizes if size is not None]
    stated, *means = texts = [result.predict or "" for result in results]
    total = sum(weights)
    if len(weights) < len(sizes) or not total or not all(map(is_number, texts)):
        return
    if node.is_leaf and (whole is None or total < whole):
        return  # the records that stopped here count towards the mean too
    mean = sum(weight * float(text) for weight, text in zip(weights, means, strict=True)) / total
    slack = _NOISE * max(abs(float(text)) for text in texts)
    if abs(mean - float(stated)) <= slack:
        return
    slack += float(last_digit(stated) + max(map(last_digit, means))) / 2
    if weighted:
        slack += _rounding(weights) / total * (max(map(float, means)) - min(map(float, means)))
    if abs(mean - float(stated)) > slack:
        yield (
            f"This node predicts {stated}, but its children's weighted mean is {mean:.10g}. Correct one or, "
            'if results are not means, set "statistic" under "target".'
        )
