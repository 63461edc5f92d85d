"""The `target` of a spec, and the results that must agree with it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from treetrace.model.errors import did_you_mean
from treetrace.model.numbers import is_number, is_plain_number, native_number
from treetrace.model.results import STATISTICS, Result, Target
from treetrace.spec.document import Mapping
from treetrace.spec.fields import Fields
from treetrace.spec.syntax import plain_minus

_KEYS = ("name", "type", "unit", "scale", "statistic", "classes", "positive", "threshold")
_MISTYPED_NUMBER = re.compile(r"[-+]?[$€£¥]? ?-?[0-9.][0-9.,_' O]*[%$€£¥kK]?")


def read_result(fields: Fields, node: Mapping) -> Result:
    predict = fields.text(node, "predict")
    predict = predict and plain_minus(predict)
    if node.keys().isdisjoint(("n", "weight", "counts", "probabilities")):
        return Result(predict)
    n, weight = fields.number(node, "n"), fields.number(node, "weight")
    if n is not None and float(n) % 1:
        fields.report(node, "n", f'"n" counts records, so it is whole. Put {n} under "weight".')
    return Result(
        predict,
        None if n is None else int(native_number(n)),
        None if weight is None else native_number(weight),
        fields.numbers_by_class(node, "counts"),
        fields.numbers_by_class(node, "probabilities", most=1),
    )


def read_target(fields: Fields, spec: Mapping, results: Sequence[Result]) -> Target:
    if isinstance(name := spec.get("target"), str):
        return Target(name, infer_target_type(results))
    entry = fields.mapping(spec, "target", "{name: cost, unit: dollars}")
    if entry is None:
        return Target(type=infer_target_type(results))
    fields.check_keys(entry, _KEYS, "the target")
    unit = fields.text(entry, "unit")
    implied = "class" if entry.keys() & {"classes", "positive"} else infer_target_type(results, unit)
    target = Target(
        name=fields.text(entry, "name"),
        type=fields.choice(entry, "type", ("number", "class")) or implied,
        unit=unit,
        scale=fields.number(entry, "scale"),
        statistic=fields.choice(entry, "statistic", STATISTICS) or "mean",
        classes=fields.texts(entry, "classes"),
        positive=fields.text(entry, "positive"),
        threshold=fields.number(entry, "threshold", most=1),
    )
    if target.positive is not None and target.classes is None:
        named = [name for result in results for name in _classes_named(result)]
        target = replace(target, classes=tuple(dict.fromkeys(named)))
    if fault := _target_fault(target):
        fields.report(entry, *fault)
        return replace(target, classes=None, threshold=None)
    return target


def infer_target_type(results: Sequence[Result], unit: str | None = None) -> str:
    """A mistyped number among numbers, or under a unit, leaves the type `number`, so that it is reported."""
    if any(result.counts or result.probabilities for result in results):
        return "class"
    texts = [result.predict for result in results if result.predict is not None]
    others = [text for text in texts if not is_plain_number(text)]
    mistyped = all(_MISTYPED_NUMBER.fullmatch(text.removesuffix(unit or "")) and not is_number(text) for text in others)
    return "number" if not others or (mistyped and (unit or len(others) < len(texts))) else "class"


def result_faults(target: Target, result: Result, is_leaf: bool) -> Iterator[tuple[str | None, str]]:
    """Each key at fault, and why."""
    figures = "probabilities" if result.probabilities else "counts" if result.counts else None
    if target.type == "number":
        if result.predict is not None and not is_number(result.predict):
            cure = 'Write it like 11800.5 or, if results are classes, set "type: class" under "target".'
            yield "predict", f'"{result.predict}" is not a number. {cure}'
        if figures:
            yield figures, f'A target of type number has no "{figures}". Remove them, or set "type: class".'
    for name in _classes_named(result) if target.classes else ():
        if target.classes and name not in target.classes:
            advice = did_you_mean(name, target.classes) or ' Add it to "classes".'
            yield "predict" if name == result.predict else figures, f'"{name}" is not a class.{advice}'
    if is_leaf and target.text(result) is None:
        if result.shares():
            yield figures, 'The most probable classes tie. Choose one with "predict".'
        else:
            yield None, 'Records can end at this node, but it has no result. Add "predict".'


def _classes_named(result: Result) -> list[str]:
    stated = [] if result.predict is None else [result.predict]
    return [*(result.counts or ()), *(result.probabilities or ()), *stated]


def _target_fault(target: Target) -> tuple[str, str] | None:
    if target.type == "number" and (target.classes or target.positive is not None):
        return "type", 'A target of type number has no classes. Remove them, or set "type: class".'
    if target.type == "class" and target.scale is not None:
        return "scale", 'Only a target of type number has a "scale". Remove it.'
    if target.threshold is not None and target.positive is None:
        return "threshold", '"threshold" needs "positive": the class chosen at or above it.'
    if target.positive is None:
        return None
    if target.classes is None or len(target.classes) != 2:
        return "positive", '"positive" needs exactly two classes. List them under "classes".'
    if target.positive not in target.classes:
        return "positive", f'"{target.positive}" is not one of the classes: {", ".join(target.classes)}.'
    return None
