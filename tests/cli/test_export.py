import sqlite3
from hashlib import sha256
from itertools import cycle

import duckdb
import pytest

from tests.support import EXAMPLES, SPECS, run, unwrapped
from treetrace import load

CLAIMS = SPECS / "claim-cost.yaml"
SQLITE = ("--to", "sql", "--dialect", "sqlite")


def spec(when, start=""):
    return f"{start}\ntree: {{branches: [{{when: '{when}', predict: 1}}, {{when: otherwise, predict: 2}}]}}"


def test_sql_adds_columns_to_the_tables_own():
    query = run("export", CLAIMS, "--to", "sql", "--dialect", "duckdb", "--table", "main.my claims").stdout
    assert "-- Claim cost" in query and sha256(CLAIMS.read_bytes()).hexdigest() in query
    database = duckdb.connect()
    database.execute('create table "my claims" as select 3.5 tenure, 2 prior_claims, null vehicle_age')
    result = database.execute(query)
    assert [column[0] for column in result.description][3:] == [
        "tree_leaf",
        "tree_prediction",
        "tree_status",
        "tree_rule",
    ]
    assert result.fetchall() == [(3.5, 2, None, "4", 11800, "ok", "tenure < 4 and prior_claims >= 2")]


def test_columns_are_chosen_named_and_mapped(tmp_path):
    options = ["--columns", "path,leaf", "--prefix", "t ", "--column", "Tenure=years held", "--absent", "vehicle_age"]
    run("export", CLAIMS, "--dialect", "SQLite", *options, "-o", tmp_path / "claims.sql")
    database = sqlite3.connect(":memory:")
    database.execute('create table records as select 5 "years held", 0 prior_claims')
    result = database.execute((tmp_path / "claims.sql").read_text())
    assert [column[0] for column in result.description][2:] == ["t path", "t leaf"]
    assert result.fetchall() == [(5, 0, "1 > 5", None)]


def test_a_name_stays_in_its_comment(write):
    query = run("export", write("s.yaml", 'name: "a\\nb */ ${c}\\\\"\ntree: {predict: 1}'), *SQLITE).stdout
    assert query.startswith("-- a?b ?? ??c??, exported")


@pytest.mark.parametrize(("path", "format"), list(zip(EXAMPLES, cycle(["json", "yaml"]))))
def test_a_converted_spec_is_the_same_tree(path, format, write):
    assert load(write(f"spec.{format}", run("export", path, "--to", format).stdout)) == load(path)


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        (spec("x < 1"), [], "--to sql"),
        (spec("x < 1"), ["--to", "sql"], "--dialect: duckdb, sqlite, postgres, spark"),
        (spec("x < 1"), ["--to", "sql", "--dialect", "mysql"], 'not "mysql"'),
        (spec("x < 1"), ["--to", "json", "--table", "t"], "--table is for SQL"),
        (spec("x < 1"), [*SQLITE, "--columns", "notes"], 'no "notes"'),
        (spec("x < 1"), [*SQLITE, "--table", "a..b"], "--table takes"),
        (spec("x < 1"), [*SQLITE, "--column", "y=z"], "does not read"),
        (spec("x < 1"), [*SQLITE, "-o", "s.yaml"], "named like a spec"),
        (spec("x < 1", "features: {x: {type: float32}}"), SQLITE, '"x" is a float32'),
        (spec("x < 1e19", "features: {x: {type: integer}}"), SQLITE, "64-bit"),
        (spec("a / b < 1"), SQLITE, "tests a / b"),
        (spec("x < 1 and X < 1"), SQLITE, "cannot tell"),
        (spec("tree_leaf < 1"), SQLITE, "--prefix"),
        (spec("tt_value < 1"), ["--to", "sql", "--dialect", "duckdb"], "its own column"),
        (spec("`${x}` < 1"), SQLITE, "not safe"),
    ],
)
def test_refusals(text, arguments, message, write, tmp_path):
    done = run("export", write("s.yaml", text), *arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in unwrapped(done.stderr)
