import duckdb
import pytest

from tests.interop.sql.checks import Checks, ladder, split_on
from tests.interop.sql.engines import Embedded, assert_agrees
from treetrace.interop.sql.query import QueryOptions, to_sql


@pytest.fixture(scope="module", params=["duckdb", "sqlite"])
def engine(request):
    return Embedded(request.param)


@pytest.fixture
def random_trees():
    return 40


class TestEmbedded(Checks):
    pass


@pytest.mark.parametrize(
    ("when", "features", "valid"),
    [
        ("x < 4", {}, ("3.5", " 5 ")),
        (f"x <= {2**53}", {"x": {"type": "integer"}}, (str(2**53), str(2**53 + 1))),
        ("x < 2024-03-01", {}, ("2024-02-29", "2024-03-01")),
    ],
)
def test_text_in_a_column_of_numbers_or_dates(engine, when, features, valid):
    records = [{"x": cell} for cell in ("", "NA", "junk", "3 apples", *valid)]
    answers = assert_agrees(engine, split_on(when, features, fallback=[{"go": "b"}]), records, {"x": "text"})
    assert [answer[4] for answer in answers] == ["fallback"] * 2 + ["undetermined"] * 2 + ["ok"] * 2


def test_duckdb_keeps_the_order_of_a_table_that_it_scans_in_parallel():
    database = duckdb.connect(config={"threads": 2})
    database.execute("create table records as select i, nullif(i % 7, 0) x, i % 5 s from range(300000) t(i)")
    tree = split_on(f"x in {list(range(3, 300))}", fallback=[{"when": "s < 2", "go": "a"}])
    query = to_sql(tree.structure, QueryOptions("duckdb"))
    assert "JOIN" not in database.execute(f"explain {query}").fetchone()[1]
    database.execute(f"create table scored as {query}")
    assert database.execute("select count(*) from scored where rowid = i").fetchone() == (300_000,)


def test_a_rule_too_long_to_store_is_joined_from_its_steps(engine, monkeypatch):
    monkeypatch.setattr("treetrace.interop.sql.ends.LONGEST_STORED_RULE", 20)
    record = {f"x{n}": 99.0 for n in range(1, 21)}
    assert_agrees(engine, ladder(20, "x{}".format), [record, record | {"x18": 0.0}, record | {"x9": float("inf")}])


def test_size_is_linear(monkeypatch):
    monkeypatch.setattr("treetrace.interop.sql.ends.LONGEST_STORED_RULE", 200)
    small, large = (len(to_sql(ladder(depth, "x{}".format).structure, QueryOptions("duckdb"))) for depth in (50, 200))
    assert large < 4.4 * small


def test_sqlite_takes_many_ends_in_several_lists(monkeypatch):
    monkeypatch.setattr("treetrace.interop.sql.layouts._SQLITE_ROWS", 4)
    assert_agrees(Embedded("sqlite"), ladder(5), [{"x": x, "s": 2.5} for x in (None, 0.0, 3.0, 9.0)])


def test_a_collation_that_ignores_case_does_not_merge_levels():
    database = duckdb.connect()
    database.execute("create table records (x text collate nocase); insert into records values ('ab'), ('AB'), ('Ab')")
    query = to_sql(split_on("x = ab", features={"x": {"levels": ["ab", "AB"]}}).structure, QueryOptions("duckdb"))
    assert database.execute(f"select tree_leaf from ({query})").fetchall() == [("a",), ("b",), (None,)]
