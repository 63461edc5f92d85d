"""How each engine puts a query's parts together, so that no working column is left in the result."""

from collections.abc import Mapping
from typing import NamedTuple

from sqlglot import exp

from treetrace.interop.sql import terms
from treetrace.interop.sql.inputs import CASTS, SOURCE, VALUES
from treetrace.interop.sql.terms import Sql, alias, named

END, END_ID = "tt_end", "end_id"
_DUCKDB_CHOICES = 4  # it may turn a longer IN (...) into a join, but not IN [...]
_SQLITE_ROWS = 10_000  # its planner misjudges a much longer VALUES, and then scans all of it for each record

Stages = Mapping[str, Mapping[str, Sql]]
"""Named groups of working values. Each reads the table and the group before it."""


class Parts(NamedTuple):
    """`ends` has a row of `end_columns` for each `end_number`. The `added` columns read it, and the stages."""

    source: exp.Table
    stages: Stages
    end_number: Sql
    end_columns: list[str]
    ends: dict[int, list[Sql]]
    added: list[Sql]


def joined(parts: Parts, dialect: str) -> Sql:
    """SELECT r.*, ... FROM the_table AS r CROSS JOIN LATERAL (each stage) LEFT JOIN the ends ON the walk.

    SQLite never reorders a LEFT JOIN, so its rows come in the table's order.
    """
    own_columns = exp.Column(this=exp.Star(), table=exp.Identifier(this=SOURCE))
    query = exp.Select(expressions=[own_columns, *parts.added]).from_(parts.source, copy=False)
    for name, values in ({} if dialect == "sqlite" else parts.stages).items():
        stage = _select(values)
        if dialect == "postgres":  # or the planner would copy each value's expression to every test
            stage.offset(0, copy=False)
        query.append(
            "joins", exp.Join(this=exp.Lateral(this=exp.Subquery(this=stage, alias=alias(name))), kind="CROSS")
        )
    reached = exp.EQ(this=terms.field(END, END_ID), expression=reading(parts.stages, parts.end_number, dialect))
    name = _unlike(parts.source, "treetrace_ends")
    ends = exp.Table(this=exp.Identifier(this=name), alias=alias(END))
    query.append("joins", exp.Join(this=ends, side="LEFT", on=reached))
    return query.with_(alias(name, parts.end_columns), _rows(parts, dialect), copy=False)


def stacked(parts: Parts) -> Sql:
    """For DuckDB, whose joins lose the table's order: each SELECT adds a struct, and the last leaves them out."""
    structs = {
        name: terms.call(
            "STRUCT_PACK", *(exp.PropertyEQ(this=exp.Identifier(this=k), expression=v) for k, v in values.items())
        )
        for name, values in parts.stages.items()
    }
    structs[END] = terms.call("LIST_EXTRACT", _list(parts), parts.end_number)
    own_columns = exp.Star(except_=[exp.column(name) for name in structs])
    query, source = exp.Select(expressions=[own_columns, *parts.added]), parts.source
    for name, struct in structs.items():
        step = _unlike(parts.source, f"with_{name}")
        select = exp.Select(expressions=[exp.Star(), named(struct, name)]).from_(source, copy=False)
        query.with_(alias(step), select, copy=False)
        source = exp.Table(this=exp.Identifier(this=step), alias=alias(SOURCE))
    for test in list(query.find_all(exp.In)):
        if len(test.expressions) > _DUCKDB_CHOICES:
            test.set("field", exp.Array(expressions=test.expressions))
            test.set("expressions", None)
    return query.from_(source, copy=False)


def reading(stages: Stages, reader: Sql, dialect: str) -> Sql:
    """An expression that reads the stages. SQLite has no LATERAL, so there it becomes a subquery over them."""
    if dialect != "sqlite" or not stages:
        return reader
    query = inner = exp.Select(expressions=[reader])
    for name in (VALUES, CASTS):
        if name in stages:
            outer, inner = inner, _select(stages[name])
            outer.from_(exp.Subquery(this=inner, alias=alias(name)), copy=False)
            if name == VALUES:  # or the planner would copy each value's expression to every test
                inner.limit(1, copy=False).offset(0, copy=False)
    return exp.Subquery(this=query)


def _select(values: Mapping[str, Sql]) -> exp.Select:
    return exp.Select(expressions=[named(value.copy(), name) for name, value in values.items()])


def _unlike(source: exp.Table, name: str) -> str:
    return name + "_" * (source.name.lower() == name)


def _rows(parts: Parts, dialect: str) -> Sql:
    rows = [exp.Tuple(expressions=cells) for cells in parts.ends.values()]
    if dialect != "sqlite" or len(rows) <= _SQLITE_ROWS:
        return exp.Values(expressions=rows)
    lists = (exp.Subquery(this=exp.Values(expressions=list(run))) for run in terms.runs(rows, _SQLITE_ROWS))
    return exp.union(*(exp.select("*").from_(part, copy=False) for part in lists), distinct=False, copy=False)


def _list(parts: Parts) -> Sql:
    """Each end stands at its number. DuckDB counts a negative one from the back of the list."""

    def item(number: int) -> Sql:
        if number not in parts.ends:
            return exp.Null()
        cells = zip(parts.end_columns, parts.ends[number], strict=True)
        return exp.Struct(expressions=[exp.PropertyEQ(this=terms.text(name), expression=cell) for name, cell in cells])

    return exp.Array(expressions=[item(n) for n in (*range(1, max(parts.ends) + 1), *range(min(parts.ends), 0))])
