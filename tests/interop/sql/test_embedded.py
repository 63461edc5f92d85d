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


def test_text_in_an_sqlite_number_column_is_not_zero():
    records = [{"x": cell} for cell in ("", "NA", "junk", "3 apples", "3.5", " 5 ")]
    answers = assert_agrees(Embedded("sqlite"), split_on("x < 4", fallback=[{"go": "b"}]), records, {"x": "text"})
    assert [answer[4] for answer in answers] == ["fallback"] * 2 + ["undetermined"] * 2 + ["ok"] * 2


def test_a_rule_too_long_to_store_is_joined_from_its_steps(engine, monkeypatch):
    monkeypatch.setattr("treetrace.interop.sql.ends.LONGEST_STORED_RULE", 20)
    record = {f"x{n}": 99.0 for n in range(1, 21)}
    assert_agrees(engine, ladder(20, "x{}".format), [record, record | {"x18": 0.0}, record | {"x9": float("inf")}])


def test_size_is_linear(monkeypatch):
    monkeypatch.setattr("treetrace.interop.sql.ends.LONGEST_STORED_RULE", 200)
    small, large = (len(to_sql(ladder(depth, "x{}".format).structure, QueryOptions("duckdb"))) for depth in (50, 200))
    assert large < 4.4 * small


def test_sqlite_takes_many_ends_in_several_lists(monkeypatch):
    monkeypatch.setattr("treetrace.interop.sql.query._SQLITE_ROWS", 4)
    assert_agrees(Embedded("sqlite"), ladder(5), [{"x": x, "s": 2.5} for x in (None, 0.0, 3.0, 9.0)])
