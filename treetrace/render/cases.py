"""Test cases as CSV."""

import re
from collections.abc import Iterator, Sequence

from treetrace.analysis.cases import Case
from treetrace.model.memo import Memo
from treetrace.model.tree import Tree
from treetrace.records.rows import quote_cell
from treetrace.render.text import paragraph, plural
from treetrace.render.trace_csv import csv_line, guard_formula

_COLUMNS = ("expected_leaf", "expected_prediction", "purpose")
_SIGNED_WORDS = re.compile(r"[-+][\w .,%-]*")
"""Such as "+ve" or "-5 to 0". They can call nothing, and the program under test needs them exactly."""
_LISTED = 12


def cases_csv(tree: Tree, cases: Sequence[Case], delimiter: str) -> Iterator[str]:
    names = tree.used_features
    written: Memo[str, str] = Memo(lambda cell: quote_cell(_inert(cell), delimiter) + delimiter)
    yield csv_line([*names, *(_unused(title, names) for title in _COLUMNS)], delimiter)
    for case in cases:
        answer = csv_line([case.leaf or "", case.prediction or "", case.purpose], delimiter)
        yield "".join(map(written.__getitem__, case.cells.values())) + answer


def cases_summary(tree: Tree, cases: Sequence[Case]) -> str:
    reached = {case.leaf for case in cases} - {None}
    text = f"{plural(len(cases), 'case')}, reaching {len(reached):,} of {plural(len(tree.leaves), 'leaf', 'leaves')}."
    if missed := [leaf.id for leaf in tree.leaves if leaf.id not in reached]:
        text += f" No record was found for {', '.join(missed[:_LISTED])}{' and others' * (len(missed) > _LISTED)}."
    if unplaced := sum(case.leaf is None for case in cases):
        text += f" The tree must leave {unplaced:,} of the cases undetermined"
        text += f", so route them with --max-undetermined {unplaced}."
    if any(_inert(cell) != cell for cell in {cell for case in cases for cell in case.cells.values()}):
        text += " Levels that a spreadsheet would run as formulas stand in an extra pair of quotes."
    return paragraph(text)


def _inert(cell: str) -> str:
    """Quotes stop a spreadsheet as an apostrophe does, and `route` still finds the level."""
    return cell if guard_formula(cell) == cell or _SIGNED_WORDS.fullmatch(cell) else f'"{cell}"'


def _unused(title: str, names: Sequence[str]) -> str:
    """A loan's `purpose` keeps its name."""
    while title in names:
        title = f"case_{title}"
    return title
