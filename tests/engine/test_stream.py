import csv
import json
import multiprocessing
import os
import tempfile
from functools import partial
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.strategies import specs_with_records
from tests.support import chain, tree_of
from treetrace.engine import stream
from treetrace.engine.jobs import RouteJob
from treetrace.engine.summary import Summary
from treetrace.model.errors import TreetraceError
from treetrace.records.options import ReadOptions
from treetrace.records.table import open_table, wanted_by
from treetrace.render.files import open_sink
from treetrace.render.text import Palette
from treetrace.render.trace_csv import DEFAULT_COLUMNS, CsvFormatter
from treetrace.render.trace_json import JsonFormatter
from treetrace.render.trace_text import TextFormatter

CSV = partial(CsvFormatter, DEFAULT_COLUMNS, "tree_", None)
TEXT = partial(TextFormatter, Palette())


def routed(tree, rows, formatter, jobs=1, chunk=2**18, job=RouteJob):
    """The output and the summary."""
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "in.csv"), Path(folder, "out")
        with source.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)
        with open_sink(output) as sink, open_table(str(source), wanted_by(tree), ReadOptions(), chunk) as table:
            make_job = partial(job, tree, table.layout, table.options, {}, formatter)
            summary = Summary.of(stream.run(table, make_job, sink, jobs, small_input=0))
        return output.read_bytes().decode(), (summary.records, summary.blank_rows, summary.counts, summary.causes)


def as_rows(records, labels=("r",)):
    names = list(records[0])
    return [["id", *names], *([labels[n % len(labels)], *map(r.get, names)] for n, r in enumerate(records))]


@settings(max_examples=40)
@given(specs_with_records(), st.sampled_from([CSV, TEXT, JsonFormatter]), st.integers(1, 4), st.integers(1, 300))
def test_output_is_the_same_for_any_block_size_and_number_of_jobs(case, formatter, jobs, chunk):
    spec, records = case
    tree, rows = tree_of(spec).structure, as_rows(records, ["a", 'line\r\n"break"\n', "1_0", "é"])
    rows[2:2] = [[], ["ragged"]]
    assert routed(tree, rows, formatter, jobs, chunk) == routed(tree, rows, formatter)


@given(specs_with_records())
def test_every_format_agrees_with_the_api(case):
    spec, records = case
    tree, rows = tree_of(spec), as_rows(records)
    traces = list(tree.route(records))
    lines = routed(tree.structure, rows, JsonFormatter)[0].splitlines()
    assert list(map(json.loads, lines)) == [trace.to_dict() for trace in traces]
    cells = [row[-5:-1] for row in csv.reader(routed(tree.structure, rows, CSV)[0].splitlines())]
    assert [(leaf or None, status, rule.removeprefix("'")) for leaf, _, status, rule in cells] == [
        (trace.leaf, trace.status, trace.rule) for trace in traces
    ]
    endings = [line.split()[1:3] for line in routed(tree.structure, rows, TEXT)[0].splitlines() if line[:1] == "└"]
    assert endings == [["Leaf", f"{t.leaf}:"] if t.leaf else ["Undetermined", "at"] for t in traces]


def test_spawned_workers_take_a_tree_500_deep():
    tree, rows = tree_of(chain(500)).structure, [["x"], *([x * 10] for x in range(60))]
    method = multiprocessing.get_start_method()
    multiprocessing.set_start_method("spawn", force=True)
    try:
        assert routed(tree, rows, JsonFormatter, jobs=2, chunk=20) == routed(tree, rows, JsonFormatter)
    finally:
        multiprocessing.set_start_method(method, force=True)


class DyingJob(RouteJob):
    def process(self, batch, first_row):
        if "77" in batch.lines:
            os._exit(0)
        return super().process(batch, first_row)


@pytest.mark.parametrize("rows", [78, 5000])
def test_a_worker_that_dies_is_an_error(rows):
    with pytest.raises(TreetraceError, match="worker process died"):
        routed(tree_of(chain(2)).structure, [["x"], *([x] for x in range(rows))], TEXT, 3, 16, DyingJob)
    assert multiprocessing.active_children() == []
