"""What print() shows of an rpart tree: no surrogates, no types, nothing quoted, and few digits."""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import product, takewhile
from typing import NamedTuple

from treetrace.interop.assembly import Sketch, assemble, feature_space
from treetrace.interop.figures import by_class, classes_of_columns, prediction_text
from treetrace.model.conditions import NEVER, Condition, Literal, Test, all_of
from treetrace.model.errors import TreetraceError
from treetrace.model.features import Feature
from treetrace.model.notation import level_literal
from treetrace.model.numbers import UNSIGNED, is_number, number_text
from treetrace.model.results import Result, Target
from treetrace.model.tree import Tree

START = re.compile(r"1\) root +[0-9]")
_NUMBER = rf"-?{UNSIGNED}"
_NODE = re.compile(r"([0-9]{1,10})\) (.*)")
_PROBABILITIES = re.compile(r"(.*) \(([-+0-9.e ]+)\)")
_TOTALS = re.compile(rf"(?= ([0-9]{{1,10}}) ( *{_NUMBER}) )")
_NUMERIC = re.compile(rf"(.*[^=])(< |>=) ?({_NUMBER})")
# R joins levels with bare commas. One before a space, or inside the brackets of cut(), is part of a level.
_LEVEL = re.compile(r"(?:^|,)([(\[][^,()\[\]]*,[^,()\[\]]*[)\]](?=,|$)|(?:[^,]|, )*)")
_PRINT_AGAIN = 'Write the whole tree with capture.output(print(fit), file = "model.txt"), or use saveRDS().'


class _Reading(NamedTuple):
    """One way to divide a node's line, as names and levels may hold spaces and digits."""

    split: str
    n: int
    loss: str
    """Padded to the width of its column."""
    result: str


class _Line(NamedTuple):
    number: int
    readings: list[_Reading]
    probabilities: list[str]
    is_leaf: bool


def read(lines: list[str], literal: bool) -> Tree:
    nodes = _node_lines(lines)
    readings = _chosen_readings(nodes)
    sketches = {k: Sketch(str(k)) for k in nodes}
    target = _give_results(sketches, nodes, readings)
    splitter = _Splitter(None if literal else _digits(nodes, readings))
    for k, line in nodes.items():
        if not line.is_leaf:
            texts = readings[2 * k].split, readings[2 * k + 1].split
            if not splitter.split(sketches[k], (sketches[2 * k], sketches[2 * k + 1]), texts):
                lines_at = f"lines {nodes[2 * k].number} and {nodes[2 * k + 1].number}"
                raise TreetraceError(f"{lines_at} are not the two sides of an rpart split. {_PRINT_AGAIN}")
    description = "Imported from rpart's print(), whose numbers are rounded."
    return assemble(sketches[1], feature_space(splitter.features.values()), target, description)


def _node_lines(lines: list[str]) -> dict[int, _Line]:
    """By node number, as the indentation of a deep tree is wrong."""
    nodes: dict[int, _Line] = {}
    for number, text in enumerate(lines, 1):
        if (found := _NODE.fullmatch(text)) and (nodes or START.match(text)):
            k = int(found[1])
            if k in nodes or (k != 1 and (k // 2 not in nodes or nodes[k // 2].is_leaf)):
                raise TreetraceError(f"node {k}, on line {number}, has no place in the tree above it. {_PRINT_AGAIN}")
            nodes[k] = _line(number, found[2])
    for k, line in nodes.items():
        if not line.is_leaf and not {2 * k, 2 * k + 1} <= nodes.keys():
            raise TreetraceError(
                f"the printout is truncated: node {k}, on line {line.number}, lacks a child or its *. {_PRINT_AGAIN}"
            )
    return nodes


def _line(number: int, text: str) -> _Line:
    is_leaf = text.endswith(" *")
    text = text.removesuffix(" *").rstrip()
    shares = _PROBABILITIES.fullmatch(text)
    probabilities = shares[2].split() if shares else []
    text = shares[1] if shares else text
    readings = [
        _Reading(text[: found.start()], int(found[1]), found[2], text[found.end(2) + 1 :])
        for found in _TOTALS.finditer(text[:100_000])
    ][-20:]
    if not shares:
        readings = [reading for reading in readings if is_number(reading.result.strip())]
    if not readings or not all(is_number(share) and 0 <= float(share) <= 1 for share in probabilities):
        raise TreetraceError(f"line {number} is not a whole node. It may have been wrapped or cut. {_PRINT_AGAIN}")
    return _Line(number, readings, probabilities, is_leaf)


def _chosen_readings(nodes: dict[int, _Line]) -> dict[int, _Reading]:
    """Where a line can be read in several ways, the children's sizes must fit their parent's, and their
    classes and column widths those of the other lines.
    """
    chosen = {1: nodes[1].readings[0]}
    classes = {line.readings[0].result for line in nodes.values() if len(line.readings) == 1} | {chosen[1].result}
    for k, line in nodes.items():
        if line.is_leaf:
            continue
        pairs = list(product(nodes[2 * k].readings, nodes[2 * k + 1].readings))
        pairs = [pair for pair in pairs if pair[0].n + pair[1].n == chosen[k].n] or [
            pair for pair in pairs if min(pair[0].n, pair[1].n) > 0 and pair[0].n + pair[1].n < chosen[k].n
        ]
        fits = [sum((r.result in classes) + (len(r.loss) == len(chosen[1].loss)) for r in p) for p in pairs]
        pairs = [pair for pair, fit in zip(pairs, fits, strict=True) if fit == max(fits)]
        if len(pairs) != 1:
            raise TreetraceError(
                f"it is unclear how many records the children of node {k} (line {line.number}) have. {_PRINT_AGAIN}"
            )
        chosen[2 * k], chosen[2 * k + 1] = pairs[0]
    return chosen


def _give_results(sketches: dict[int, Sketch], nodes: dict[int, _Line], readings: dict[int, _Reading]) -> Target:
    shares = {k: [float(share) for share in line.probabilities] for k, line in nodes.items()}
    if odd := [line for k, line in nodes.items() if len(shares[k]) != len(shares[1])]:
        raise TreetraceError(f"line {odd[0].number} has other figures than the root. {_PRINT_AGAIN}")
    if not shares[1]:
        for k, reading in readings.items():
            sketches[k].result = Result(prediction_text(float(reading.result)), reading.n)
        return Target()
    classes = classes_of_columns((readings[k].result, shares[k]) for k in nodes)
    for k, reading in readings.items():
        sketches[k].result = Result(reading.result, reading.n, probabilities=by_class(classes or (), shares[k]) or None)
        if not classes:
            sketches[k].note = f"The source gives probabilities ({' '.join(nodes[k].probabilities)})."
    return Target(type="class")


def _digits(nodes: dict[int, _Line], readings: dict[int, _Reading]) -> int:
    """The significant digits that print() was given, at the least. It drops a threshold's trailing zeros."""

    def significant(text: str) -> int:
        return len("".join(map(str, Decimal(text).as_tuple().digits)).strip("0"))

    def rounded_numbers() -> Iterator[str]:
        for k, reading in readings.items():
            yield reading.loss
            if not nodes[k].probabilities:
                yield reading.result
            if numeric := _NUMERIC.fullmatch(reading.split.strip()):
                yield numeric[3]

    shown = [digits for digits in map(significant, rounded_numbers()) if digits <= 15]
    # Probabilities are padded to as many decimals as the digits given, or as the smallest of them needs.
    shares = [share for line in nodes.values() for share in line.probabilities]
    if shares and len(nodes[1].probabilities) < 5 and not any("e" in share for share in shares):
        places = max(len(share.partition(".")[2]) for share in shares)
        shown.append(min([places, *(significant(share) for share in shares if share[-1] != "0")]))
    return min(max([1, *shown]), 15)


class _Splitter:
    """Without `digits`, thresholds are exact."""

    def __init__(self, digits: int | None) -> None:
        self.digits = digits
        self.features: dict[str, Feature] = {}

    def split(self, sketch: Sketch, children: tuple[Sketch, Sketch], texts: tuple[str, str]) -> bool:
        """False where the texts are not two sides of one test."""
        first, second = (_NUMERIC.fullmatch(text.strip()) for text in texts)
        if first and second and (first[1], first[3]) == (second[1], second[3]) and first[2] != second[2]:
            feature = Feature(first[1])
            threshold = (Literal(number_text(float(first[3]))),)
            sides: list[Condition] = [Test(first[1], side[2].strip(), threshold) for side in (first, second)]
            sketch.undecided = self._rounding(first[1], Decimal(first[3]))
        elif name := _factor_name(texts):
            feature = Feature(name, "category")
            left, right = (_levels(text[len(name) + 1 :]) for text in texts)
            sides = [_only(name, left, right), _only(name, right, left)]
        else:
            return False
        sketch.branches = list(zip(sides, children, strict=True))
        return self.features.setdefault(feature.name, feature) == feature

    def _rounding(self, name: str, printed: Decimal) -> Condition:
        if self.digits is None or not printed:
            return NEVER
        half = Decimal(5).scaleb(printed.adjusted() - self.digits)
        low, high = ((Literal(number_text(float(printed + step))),) for step in (-half, half))
        return all_of([Test(name, ">=", low), Test(name, "<", high)])


def _factor_name(texts: tuple[str, str]) -> str | None:
    """What stands before the first `=` outside brackets, as in `cut(x, breaks = 3)=(0,1]`."""
    same = takewhile(lambda pair: pair[0] == pair[1], zip(*texts, strict=False))
    shared, depth = "".join(character for character, _ in same), 0
    for index, character in enumerate(shared):
        depth += (character == "(") - (character == ")")
        if character == "=" and depth <= 0:
            return shared[:index]
    return shared.partition("=")[0] if "=" in shared else None


def _levels(text: str) -> list[str]:
    return text.split(",") if text.startswith((" ", ",")) else _LEVEL.findall(text)


def _only(name: str, levels: list[str], others: list[str]) -> Condition:
    """What shows on both sides is a piece of a level with a comma, and decides nothing."""
    shared = set(others)
    literals = tuple(level_literal(level) for level in dict.fromkeys(levels) if level not in shared)
    return Test(name, "=" if len(literals) == 1 else "in", literals) if literals else NEVER
