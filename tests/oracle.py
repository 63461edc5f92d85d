"""A naive interpreter of specs, for the cells in `strategies`. It shares only the parser with treetrace."""

import operator
import struct
from datetime import date
from fractions import Fraction

from tests.strategies import FEATURES, INVALID
from treetrace.model.conditions import Junction, features_in
from treetrace.spec.syntax import parse_condition

COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class InvalidError(Exception):
    pass


def convert(name, text):
    feature = FEATURES[name]
    match feature.get("type"):
        case "number" | "integer":
            return float(text)
        case "float32":
            return struct.unpack("f", struct.pack("f", float(text)))[0]
        case "date":
            return date.fromisoformat(text)
        case "boolean":
            return text.lower() in ("yes", "true", "1")
    return feature["levels"].index(text) if "levels" in feature else text


def value_of(subject, record):
    if isinstance(subject, str):
        cell = record.get(subject, "")
        if cell in INVALID[subject]:
            raise InvalidError
        return convert(subject, cell) if cell else None
    names = [term.feature for term in subject.terms] + [subject.divisor] * bool(subject.divisor)
    if None in [value_of(name, record) for name in names]:
        return None
    total = sum(Fraction(weight) * Fraction(record[name]) for weight, name in subject.terms)
    if subject.divisor and not float(record[subject.divisor]):
        raise InvalidError
    return total / Fraction(record[subject.divisor]) if subject.divisor else total


def truth(condition, record):
    """True, False or None. Every test is looked at, so any invalid value raises."""
    if isinstance(condition, str):
        condition = parse_condition(condition)
    if isinstance(condition, Junction):
        return combine(condition.operator, [truth(part, record) for part in condition.parts])
    subject, name, literals = condition
    value = value_of(subject, record)
    if not literals:
        return (value is None) == (name == "is missing")
    if value is None:
        return None
    operands = [convert(subject, item.text) if isinstance(subject, str) else Fraction(item.text) for item in literals]
    return COMPARE[name](value, operands[0]) if name in COMPARE else (value in operands) == (name in ("=", "in"))


def combine(name, truths):
    decisive = name == "or"
    return decisive if decisive in truths else None if None in truths else not decisive


def branch_truths(node, record):
    stated = {b["id"]: truth(b["when"], record) for b in node["branches"] if b["when"] != "otherwise"}
    some = combine("or", list(stated.values()))
    return [stated.get(branch["id"], None if some is None else not some) for branch in node["branches"]]


def is_undecided(node, record):
    return "undecided" in node and truth(node["undecided"], record) is True


def all_present(node, record):
    conditions = [parse_condition(b["when"]) for b in node["branches"] if b["when"] != "otherwise"]
    return all(record.get(name) for name in features_in(*conditions))


def walk(spec, record):
    """The nodes visited, and the status."""
    path, status = [spec["tree"]], "ok"
    try:
        while "branches" in (node := path[-1]):
            truths = branch_truths(node, record)
            if not is_undecided(node, record) and True in truths:
                path.append(node["branches"][truths.index(True)])
                continue
            entries = (entry for entry in node.get("fallback", []) if truth(entry.get("when", "always"), record))
            go = next(entries, {"go": None})["go"]
            if go in (None, "stop"):
                return path, "fallback" if go else "undetermined"
            path.append(next(branch for branch in node["branches"] if branch["id"] == go))
            status = "fallback"
    except InvalidError:
        return path, "undetermined"
    return path, status


def route(spec, record):
    """The leaf's id, or None, and the status."""
    path, status = walk(spec, record)
    return None if status == "undetermined" else path[-1]["id"], status


def satisfies(record, rule):
    try:
        return truth(rule, record) is True
    except InvalidError:
        return False
