"""From a table to a tree, and how well the tree does when `route` reads the same records."""

from dataclasses import replace
from itertools import compress
from typing import NamedTuple

from treetrace.analysis.evaluate import EvaluateJob
from treetrace.analysis.evaluation import Evaluation
from treetrace.interop.fitting.columns import Array, HeldTable
from treetrace.interop.fitting.growth import grow
from treetrace.interop.fitting.settings import Settings
from treetrace.interop.fitting.statement import stated_tree
from treetrace.interop.fitting.training import training_set
from treetrace.model.tree import Tree
from treetrace.records.header import Layout
from treetrace.records.rows import Batch

_NO_SPLIT = "No split was worth making. For a larger tree, lower --cp, --min-split or --min-leaf."


class Fitted(NamedTuple):
    tree: Tree
    layout: Layout
    """With the columns that the tree reads."""
    training: Evaluation
    held_out: Evaluation | None
    remarks: list[str]
    """What was left out or assumed."""


def fit(table: HeldTable, settings: Settings) -> Fitted:
    """Open the table with `settings.wanted`."""
    data = training_set(table, settings)
    tree = stated_tree(grow(data, settings), data, settings)
    layout = replace(table.layout, columns={name: data.columns[name] for name in (*tree.features, settings.target)})
    training = _evaluated(tree, table, layout, data.training)
    held_out = _evaluated(tree, table, layout, data.held_out) if settings.test_fraction else None
    training.summary.blank_rows = table.blank_rows
    return Fitted(tree, layout, training, held_out, data.remarks + ([] if tree.root.split else [_NO_SPLIT]))


def _evaluated(tree: Tree, table: HeldTable, layout: Layout, chosen: Array) -> Evaluation:
    job = EvaluateJob(tree, layout, table.options, tree.target.name)
    job.prepare(int(chosen.sum()))
    start = 0
    for batch in table.batches():
        mask = chosen[start : (start := start + len(batch.lines))]
        job.process(batch if mask.all() else _selection(batch, mask.tolist()))
    return Evaluation(tree, *job.result(), tree.target.name)


def _selection(batch: Batch, mask: list[bool]) -> Batch:
    lines, rows = list(compress(batch.lines, mask)), list(compress(batch.rows(), mask))
    return Batch(lines, batch.delimiter, rows, float_safe=batch.float_safe)
