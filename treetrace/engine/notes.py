"""The wording of notes."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from treetrace.engine.crossings import Crossing
from treetrace.engine.decisions import HALT, Decision, Findings
from treetrace.model.conditions import ALWAYS, features_in
from treetrace.model.notation import show, show_literal, show_subject
from treetrace.model.numbers import float32_text, number_text, round32
from treetrace.model.tree import STOP, Node, Split, Tree
from treetrace.records.cells import Cell

_LISTED_LEAVES = 20


class Note(NamedTuple):
    kind: str
    node: str | None
    text: str


def listed(words: Sequence[str], last: str = "and") -> str:
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def cell_text(cell: Cell) -> str:
    return f'"{cell}"' if isinstance(cell, str) else number_text(cell or 0)


def decision_notes(tree: Tree, decision: Decision, others: Iterator[Node | None], leaf: Node | None) -> Iterator[Note]:
    """`others` gives, for each crossing that has a value across, the leaf that the record would then reach."""
    node, findings = decision.node, decision.findings
    assert findings is not None and node.split is not None
    for name, cell, level in findings.respelt:
        yield Note("spelling", node.id, f'{show_subject(name)} is {cell_text(cell)}, read as the level "{level}".')
    for crossing in findings.crossings:
        text = _crossing_text(tree, crossing)
        if crossing.other is not None:
            text += f" At {crossing.other.text} the record would {_outcome(tree, next(others), leaf)}."
        elif crossing.kind != "float32":
            text += " No valid value lies on the other side."
        yield Note(crossing.kind, node.id, text)
    if findings.entry is not None:
        yield Note("fallback", node.id, _fallback_text(node, node.split, findings, findings.entry))
    elif decision.branch == HALT:
        yield from _undetermined_notes(node, node.split, findings)


def malformed_note(cells: Sequence[str], width: int) -> Note:
    text = f"The record has {len(cells)} cell{'s' * (len(cells) != 1)}, but the header has {width}."
    if len(cells) < width:
        return Note("malformed", None, f"{text} Look for a lost separator or a stray line break.")
    beyond = ", ".join(map(cell_text, cells[width:]))
    return Note("malformed", None, f"{text} Quote any cell that holds the separator. Left over: {beyond}.")


def _crossing_text(tree: Tree, crossing: Crossing) -> str:
    test, axis = crossing.test, tree.space.axes[crossing.test.subject]
    name, threshold, value = (
        show_subject(test.subject),
        show_literal(test.literals[0]),
        axis.text(crossing.value),
    )
    if crossing.kind == "float32":
        rounded, truth = float32_text(round32(crossing.value)), "true" if crossing.holds else "false"
        return f'{name} is {value}, which single precision rounds to {rounded}. That makes "{show(test)}" {truth}.'
    if crossing.kind == "near":
        side = "includes" if crossing.holds else "excludes"
        return f'{name} is {value}, within {crossing.margin} of {threshold}; "{test.operator} {threshold}" {side} it.'
    is_exact = crossing.value == axis.value(test.literals[0].text)
    state = f"exactly {threshold}" if is_exact else f"{value}, equal in single precision to {threshold}"
    return f'{name} is {state}, which "{test.operator} {threshold}" {"includes" if crossing.holds else "excludes"}.'


def _outcome(tree: Tree, other: Node | None, leaf: Node | None) -> str:
    still = "still " * (other is leaf)
    return f"{still}reach leaf {other.id} ({tree.target.text(other.result)})" if other else f"{still}be undetermined"


def _why_unplaced(split: Split, findings: Findings) -> str:
    if findings.undecided and split.undecided:
        return f'"{show(split.undecided)}" is undecided'
    needed = features_in(*split.conditions())
    names = [show_subject(name) for name in findings.missing if name in needed]
    return f"{listed(names)} {'is' if len(names) == 1 else 'are'} missing"


def _fallback_text(node: Node, split: Split, findings: Findings, position: int) -> str:
    entry = split.fallback[position]
    which = "the fallback" if len(split.fallback) == 1 else f"fallback entry {position + 1}"
    when = "" if entry.when == ALWAYS else f" ({show(entry.when)})"
    action = "stops it here" if entry.go == STOP else f"sends it to node {entry.go}"
    return f"Node {node.id} cannot place the record, as {_why_unplaced(split, findings)}, so {which}{when} {action}."


def _undetermined_notes(node: Node, split: Split, findings: Findings) -> Iterator[Note]:
    start = f"Node {node.id} cannot place the record"
    for name, cell, reason, cure in findings.invalid:
        why = f"{show_subject(name)} is {cell_text(cell)}, which {reason}. {cure}".rstrip()
        yield Note("invalid", node.id, f"{start}: {why} {_possible_leaves(node)}")
    if not findings.invalid:
        why = _why_unplaced(split, findings) + (", and no fallback entry applies" if split.fallback else "")
        yield Note(
            "undecided" if findings.undecided else "missing",
            node.id,
            f"{start}: {why}. {_possible_leaves(node)}",
        )


def _possible_leaves(node: Node) -> str:
    ids = [below.id for below in islice((n for n in node.walk() if n.is_leaf), _LISTED_LEAVES + 1)]
    if len(ids) > _LISTED_LEAVES:
        return f"Every leaf below node {node.id} is still possible."
    return f"Leaves {listed(ids)} are still possible." if len(ids) > 1 else f"Leaf {ids[0]} is still possible."
