"""The `features` of a spec: what is declared, and what follows from the literals."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from treetrace.model.axes import ISO_DATE, axis_for
from treetrace.model.conditions import ORDERINGS, Literal, Test, subject_features
from treetrace.model.features import FEATURE_TYPES, NUMERIC_TYPES, Feature
from treetrace.model.numbers import is_number, is_plain_number
from treetrace.spec.document import Mapping
from treetrace.spec.fields import Fields
from treetrace.spec.syntax import plain_minus

_KEYS = ("type", "min", "max", "levels", "ordered", "unit", "label", "missing")
_BOOLEAN_WORDS = ("yes", "no", "true", "false")


def read_features(fields: Fields, spec: Mapping, tests: Sequence[Test]) -> tuple[dict[str, Feature], set[str]]:
    """Every feature declared or tested, and the names of those whose declaration is faulty."""
    literals = _without_typos(literals_by_feature(tests), tests)
    declared = fields.mapping(spec, "features", "{age: {min: 0}}") or Mapping()
    features, faulty = {}, set()
    for name in declared:
        entry = declared[name]
        understood = not isinstance(entry, Mapping) or fields.check_keys(entry, _KEYS, "a feature")
        known_problems = len(fields.problems)
        features[name] = _read_feature(fields, declared, name, literals.get(name, []))
        if len(fields.problems) > known_problems or not understood:
            faulty.add(name)
    inferred = {name: Feature(name, infer_type(used)) for name, used in literals.items() if name not in features}
    return features | inferred, faulty


def literals_by_feature(tests: Iterable[Test]) -> dict[str, list[Literal]]:
    literals: dict[str, list[Literal]] = {}
    for test in tests:
        if isinstance(test.subject, str):
            literals.setdefault(test.subject, []).extend(test.literals)
        else:
            for name in subject_features(test.subject):
                literals.setdefault(name, []).append(Literal("0"))  # a term of a formula is a number
    return literals


def _without_typos(literals: dict[str, list[Literal]], tests: Sequence[Test]) -> dict[str, list[Literal]]:
    """Among numbers compared with `<`, a word is a fault. Left out here, it alone gets the blame."""
    compared = {t.subject for t in tests if t.operator in ORDERINGS and t.literals[0].text[-1:].isdigit()}
    for name in compared & literals.keys():
        numbers = [literal for literal in literals[str(name)] if is_number(literal.text)]
        literals[str(name)] = numbers if numbers and infer_type(numbers) == "number" else literals[str(name)]
    return literals


def infer_type(literals: Sequence[Literal]) -> str:
    if literals and not any(literal.quote for literal in literals):
        texts = [literal.text for literal in literals]
        if all(map(is_plain_number, texts)):
            return "number"
        if all(map(ISO_DATE.fullmatch, texts)):
            return "date"
        if all(text.lower() in _BOOLEAN_WORDS for text in texts):
            return "boolean"
    return "category"


def _read_feature(fields: Fields, declared: Mapping, name: str, literals: list[Literal]) -> Feature:
    entry = fields.mapping(declared, name, "{type: integer, min: 0}")
    if entry is None:
        return Feature(name, infer_type(literals), position=declared.position(name))
    low, high = (text and plain_minus(text) for text in (fields.text(entry, key) for key in ("min", "max")))
    levels = fields.texts(entry, "levels")
    limits = [Literal(text) for text in (low, high) if text is not None]
    implied = "category" if levels is not None else _limited_type(limits) or infer_type(literals)
    single = entry.get("missing")
    feature = Feature(
        name,
        type=fields.choice(entry, "type", FEATURE_TYPES) or implied,
        min=low,
        max=high,
        levels=levels,
        ordered=fields.flag(entry, "ordered"),
        unit=fields.text(entry, "unit"),
        label=fields.text(entry, "label"),
        missing=(single,) if isinstance(single, str) else fields.texts(entry, "missing") or (),
        position=declared.position(name),
    )
    if fault := _fault(feature):
        fields.report(entry, *fault)
        return replace(feature, min=None, max=None)
    return feature


def _limited_type(limits: list[Literal]) -> str | None:
    if not limits:
        return None
    return "date" if ISO_DATE.fullmatch(limits[0].text) else "number"


def _fault(feature: Feature) -> tuple[str, str] | None:
    """The key at fault, and why."""
    limit = "min" if feature.min is not None else "max" if feature.max is not None else None
    if limit and feature.type not in (*NUMERIC_TYPES, "date"):
        return limit, f'A {feature.type} has no "{limit}". Remove it, or make {feature.name} a number.'
    if feature.levels is not None and feature.type != "category":
        return "levels", f'Only a category has "levels". Remove them, or remove "type: {feature.type}".'
    if feature.levels == ():
        return "levels", 'List at least one level, or remove "levels" to allow any.'
    if feature.ordered and feature.levels is None:
        return "ordered", '"ordered" needs "levels", listed from lowest to highest.'
    try:
        if not axis_for(feature).domain.has_present():
            return (
                "min",
                f'No {feature.type} lies from {feature.min} to {feature.max}. Correct "min" or "max".',
            )
    except ValueError as error:
        return limit or "type", str(error)
    return None
