"""Exported SQL on all four engines, and the records of the shared cases. `.ci/sql-engines` runs it.

TREETRACE_POSTGRES is the connection string of a scratch server, and TREETRACE_SHARED the folder that holds `cases`.
"""

import json
import os
from pathlib import Path

import psycopg
import pytest

from tests.interop.sql.checks import Checks
from tests.interop.sql.engines import Embedded, assert_agrees, is_exportable, typed
from tests.peers.local_spark import Spark
from treetrace import load
from treetrace.interop.sql.dialects import DIALECTS, refuse_inexact
from treetrace.model.errors import TreetraceError
from treetrace.records.options import ReadOptions
from treetrace.records.table import open_table, wanted_by

MODELS = sorted(path for path in Path(os.environ["TREETRACE_SHARED"]).glob("cases/*/model.*") if path.suffix != ".txt")
assert MODELS


class Postgres(Embedded):
    def __init__(self):
        self.dialect = "postgres"
        self.connection = psycopg.connect(os.environ["TREETRACE_POSTGRES"], autocommit=True, options="-c jit=off")

    def insert(self, rows):
        with self.connection.cursor().copy("copy records from stdin") as copy:
            for row in rows:
                copy.write_row(row)


@pytest.fixture(scope="module", params=DIALECTS)
def engine(request, tmp_path_factory):
    if request.param == "spark":
        spark = Spark(tmp_path_factory.mktemp("spark"))
        yield spark
        spark.session.stop()
    else:
        yield Postgres() if request.param == "postgres" else Embedded(request.param)


@pytest.fixture
def random_trees(engine):
    return 20 if engine.dialect == "spark" else 120


class TestEngines(Checks):
    @pytest.mark.parametrize("model", MODELS, ids=lambda path: f"{path.parent.name}{path.suffix}")
    def test_shared_records(self, engine, model):
        try:
            tree = load(model)
            records = records_of(tree, model.with_name("records.csv"))
        except TreetraceError:
            if model.name not in json.loads(model.with_name("about.json").read_text("utf-8")).get("may_refuse", ()):
                raise
            pytest.skip("route refuses this case too")
        if is_exportable(tree, engine.dialect):
            assert_agrees(engine, tree, records)
        else:
            with pytest.raises(TreetraceError):
                refuse_inexact(tree.structure, engine.dialect)


def records_of(tree, path):
    with open_table(str(path), wanted_by(tree.structure), ReadOptions()) as table:
        columns = table.layout.columns.items()
        rows = [row for batch in table.batches() if not batch.malformed for row in batch.rows()]
    return [typed(tree, {name: row[index] for name, index in columns}) for row in rows]
