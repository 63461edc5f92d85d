"""What scikit-learn's export_text() gives: no ids, no directions for missing values, and few digits."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from treetrace.interop.assembly import Sketch, assemble, feature_space
from treetrace.interop.figures import by_class, classes_of_columns, prediction_text
from treetrace.interop.thresholds import above32, below, condition_for
from treetrace.model.conditions import MISSING, PRESENT, Test, negate
from treetrace.model.errors import TreetraceError
from treetrace.model.features import Feature
from treetrace.model.numbers import WIDE, last_digit, round32
from treetrace.model.results import Result, Target
from treetrace.model.sets import Intervals
from treetrace.model.space import Space
from treetrace.model.tree import Tree

START = re.compile(r"((?:\| *)*)\|-+ ")
_NUMBER = r"-?[0-9]{1,60}(?:\.[0-9]{1,400})?"
_TEST = re.compile(rf"(.+) (<=|>) +({_NUMBER}|inf)")
_CLASS = re.compile(rf"(?:weights: \[({_NUMBER}(?:, {_NUMBER})*)\] )?class:(?: (.*))?")
_VALUE = re.compile(rf"value: \[({_NUMBER})\]")
_PRINT_AGAIN = "Print all of the tree with export_text(tree, feature_names=names, max_depth=1000, decimals=9)."


class _Line(NamedTuple):
    number: int
    depth: int
    text: str


def read(lines: list[str], literal: bool) -> Tree:
    rows = [
        _Line(number, start[1].count("|"), line[start.end() :])
        for number, line in enumerate(lines, 1)
        if (start := START.match(line))
    ]
    names = (test[1] for row in rows if (test := _TEST.fullmatch(row.text)))
    space = feature_space([Feature(name, "float32") for name in dict.fromkeys(names)])
    parser = _Parser(rows, space, literal)
    root = parser.nodes()
    description = "Imported from scikit-learn's export_text(), whose numbers are rounded."
    return assemble(root, space, parser.target(), description)


class _Parser:
    def __init__(self, rows: list[_Line], space: Space, literal: bool) -> None:
        self.rows: Iterator[_Line] = iter(rows)
        self.last_line = rows[-1].number
        self.space = space
        self.literal = literal
        self.count = 0
        self.kinds: set[str] = set()
        self.weights: dict[Sketch, list[float]] = {}

    def nodes(self) -> Sketch:
        """A split prints as its `<=` line, the left subtree, its `>` line and the right subtree."""
        root = Sketch("")
        stack: list[tuple[Sketch, int, re.Match[str] | None]] = [(root, 0, None)]
        while stack:
            sketch, depth, left_test = stack.pop()
            if left_test:
                self.expect_other_side(self.next_row(depth - 1), left_test)
            row = self.next_row(depth)
            sketch.id, self.count = str(self.count), self.count + 1
            test = _TEST.fullmatch(row.text)
            if test and test[2] == "<=" and not _CLASS.fullmatch(row.text):
                left, right = self.split(sketch, test[1], test[3])
                stack += [(right, depth + 1, test), (left, depth + 1, None)]
            else:
                self.leaf(sketch, row)
        if extra := next(self.rows, None):
            raise TreetraceError(f"line {extra.number} follows the end of the tree. Keep one tree in a file.")
        return root

    def next_row(self, depth: int) -> _Line:
        row = next(self.rows, None)
        if row is None:
            raise TreetraceError(f"the printout is cut short after line {self.last_line}. {_PRINT_AGAIN}")
        if row.text.startswith("truncated branch"):
            raise TreetraceError(f"the printout is truncated at line {row.number}. {_PRINT_AGAIN}")
        if row.depth != depth:
            raise TreetraceError(f"lines are missing or misaligned at line {row.number}. {_PRINT_AGAIN}")
        return row

    def expect_other_side(self, row: _Line, left_test: re.Match[str]) -> None:
        test = _TEST.fullmatch(row.text)
        if not test or test.groups() != (left_test[1], ">", left_test[3]):
            raise TreetraceError(f'line {row.number} should say "{left_test[1]} > {left_test[3]}". {_PRINT_AGAIN}')

    def split(self, sketch: Sketch, name: str, printed: str) -> tuple[Sketch, Sketch]:
        left, right = Sketch(""), Sketch("")
        if printed == "inf":
            sketch.branches = [(Test(name, PRESENT), left), (Test(name, MISSING), right)]
            return left, right
        half = last_digit(printed) / 2
        low, high = (above32(float(WIDE.add(Decimal(printed), step))) for step in (-half, half))
        # The digits as they stand, unless float32 is so coarse there that they round out of their own range.
        under = below(self.space, name, min(max(above32(round32(float(printed))), low), high))
        sketch.branches = [(under, left), (negate(under), right)]
        if low < high and not self.literal:
            sketch.undecided = condition_for(self.space, name, Intervals(False, (low, high)))
        return left, right

    def leaf(self, sketch: Sketch, row: _Line) -> None:
        if found := _CLASS.fullmatch(row.text):
            sketch.result = Result(found[2] or "")
            self.kinds.add("class")
            if found[1]:
                self.weights[sketch] = [float(weight) for weight in found[1].split(",")]
        elif found := _VALUE.fullmatch(row.text):
            sketch.result = Result(prediction_text(float(found[1])))
            self.kinds.add("number")
        elif row.text.startswith("value: [") and row.text.endswith("]") and ", " in row.text:
            raise TreetraceError(f"line {row.number} has several outputs, and a spec has one. Fit a tree for each.")
        if not found or len(self.kinds) > 1:
            raise TreetraceError(f"line {row.number} is neither a split nor a leaf of this tree. {_PRINT_AGAIN}")

    def target(self) -> Target:
        """Also gives the leaves their weights, where it is clear which class each is of."""
        classes = classes_of_columns((leaf.result.predict or "", row) for leaf, row in self.weights.items())
        for leaf, weights in self.weights.items():
            if classes:
                leaf.result = leaf.result._replace(counts=by_class(classes, weights))
            else:
                leaf.note = f"The source gives class weights {weights}."
        return Target(type=self.kinds.pop())
