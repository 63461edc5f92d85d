"""Running exported SQL on typed tables, and holding its answers to the router's."""

import json
import math
import sqlite3
from datetime import date
from decimal import Decimal

import duckdb

from treetrace.analysis.cases import cases_of
from treetrace.interop.sql.query import COLUMNS, QueryOptions, to_sql
from treetrace.model.conditions import tests_in as _tests_in
from treetrace.records.cells import RowReader
from treetrace.records.options import ReadOptions
from treetrace.spec.syntax import parse_condition

TYPES = {"category": "text", "boolean": "boolean", "date": "date"}


class Embedded:
    """An engine has `dialect`, and `run(query, types, rows)` over a table `records` with those columns."""

    mark = "?"

    def __init__(self, dialect):
        self.dialect = dialect
        self.connection = sqlite3.connect(":memory:") if dialect == "sqlite" else duckdb.connect(config={"threads": 1})

    def run(self, query, types, rows):
        columns = ", ".join('"{}" {}'.format(name.replace('"', '""'), kind) for name, kind in types.items())
        self.connection.execute("drop table if exists records")
        self.connection.execute(f"create table records ({columns})")
        self.insert(rows)
        return self.connection.execute(query).fetchall()

    def insert(self, rows):
        # As text, since DuckDB would bind NaN as NULL. SQLite has no NaN, and no dates.
        as_text = (date, Decimal) if self.dialect == "sqlite" else (date, Decimal, float)
        for start in range(0, len(rows), 20):
            some = rows[start : start + 20]
            marks = ", ".join([f"({', '.join([self.mark] * len(rows[0]))})"] * len(some))
            cells = [str(cell) if isinstance(cell, as_text) else cell for row in some for cell in row]
            self.connection.execute(f"insert into records values {marks}", cells)


def typed(tree, cells):
    """A record of cells as a typed table would hold it. A cell that its column cannot hold becomes NULL."""
    readers = RowReader(tree.structure, {}, ReadOptions()).readers

    def value(name):
        cell, kind = cells.get(name), tree.structure.features[name].type
        native = readers[name].native(cell)
        try:
            if kind == "category":
                return cell or None
            if kind == "boolean":
                return native if isinstance(native, bool) else None
            if kind == "date":
                return date.fromisoformat(native)
            return float(cell if native is None else native)
        except (TypeError, ValueError):
            return None

    return {name: value(name) for name in tree.features}


def case_records(tree):
    return [typed(tree, case.cells) for case in cases_of(tree.structure)]


def is_exportable(tree, dialect):
    structure = tree.structure
    has_singles = any(structure.features[name].type == "float32" for name in tree.features)
    return all(isinstance(test.subject, str) for test in structure.tests) and not (has_singles and dialect == "sqlite")


def assert_agrees(engine, tree, records, types=None, merged=True):
    """Every added column is the router's. A rule joined from steps need only be true, and lead to the same leaf."""
    features = tree.structure.features
    types = {name: TYPES.get(features[name].type, "float8") for name in tree.features} | (types or {})
    rows = [(number, *(record.get(name) for name in types)) for number, record in enumerate(records)]
    query = to_sql(tree.structure, QueryOptions(engine.dialect, columns=COLUMNS))
    answers = engine.run(query, {"row_id": "int"} | types, rows)
    if engine.dialect not in ("duckdb", "sqlite"):
        answers.sort(key=lambda answer: answer[0])
    assert [answer[0] for answer in answers] == list(range(len(rows)))
    traces = list(tree.route(records))
    assert [len(answer) for answer in answers] == [len(row) + len(COLUMNS) for row in rows]
    for record, answer, trace in zip(records, answers, traces, strict=True):
        leaf, prediction, status, rule, path, shares = answer[-len(COLUMNS) :]
        assert (leaf, prediction, status) == (trace.leaf, trace.prediction, trace.status), (record, answer)
        assert (shares and json.loads(shares)) == trace.probabilities
        assert path.startswith(tree.structure.root.id) and (leaf is None or path.endswith(leaf))
        if merged and not any(note.kind == "fallback" for note in trace.notes):
            assert rule == trace.rule, record
        elif rule != trace.rule:
            assert _is_true(tree, rule, record), (record, rule)
    return answers


def _is_true(tree, rule, record):
    readers = RowReader(tree.structure, {}, ReadOptions()).readers
    condition = parse_condition(rule)
    values = {
        test.subject: readers[test.subject].read(_cell(record.get(test.subject))).value for test in _tests_in(condition)
    }
    return tree.structure.space.holds(condition, values)


def _cell(value):
    return None if value is None or (isinstance(value, float) and math.isnan(value)) else str(value)
