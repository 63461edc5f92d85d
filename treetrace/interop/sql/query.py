"""The whole query:

    WITH treetrace_ends(...) AS (VALUES ...)          a row for each place where a route can end (ends.py)
    SELECT r.*, e.leaf AS tree_leaf, ...
    FROM the_table AS r
    CROSS JOIN LATERAL (SELECT ...) AS v              each feature's value, and if it is invalid (inputs.py)
    LEFT JOIN treetrace_ends AS e ON e.end_id = CASE  the tree (walk.py)

Joins, unlike stacked SELECTs, leave no working columns in the result. SQLite has no LATERAL, so there `v` is
read by a subquery.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from sqlglot import exp

from treetrace.interop.sql import terms
from treetrace.interop.sql.conditions import Conditions
from treetrace.interop.sql.dialects import refuse_inexact
from treetrace.interop.sql.ends import Ends
from treetrace.interop.sql.inputs import SOURCE, VALUES, inputs_of
from treetrace.interop.sql.terms import Sql
from treetrace.interop.sql.trail import Trail
from treetrace.interop.sql.walk import Walk
from treetrace.model.errors import TreetraceError
from treetrace.model.tree import Tree
from treetrace.records.columns import resolve_options
from treetrace.records.options import ReadOptions
from treetrace.records.table import wanted_by

COLUMNS = ("leaf", "prediction", "status", "rule", "path", "probabilities")
_END, _END_ID = "e", "end_id"
_NAME_PART = r'"(?:[^"]|"")+"|`(?:[^`]|``)+`|[^."`][^.]*'
_POSTGRES_NAME_BYTES = 63
_SQLITE_ROWS = 10_000  # its planner misjudges a much longer VALUES, and then scans all of it for each record


@dataclass(frozen=True)
class QueryOptions:
    """`mapped` gives features their columns. `absent` features have none."""

    dialect: str
    table: str = "records"
    columns: Sequence[str] = COLUMNS[:4]
    prefix: str = "tree_"
    mapped: Mapping[str, str] = field(default_factory=dict)
    absent: Sequence[str] = ()


def to_sql(tree: Tree, options: QueryOptions, heading: Sequence[str] = ()) -> str:
    """One statement, under the lines of `heading` as comments. It has no semicolon, so that it can be a subquery."""
    refuse_inexact(tree, options.dialect)
    query = _Query(tree, options).select().sql(options.dialect, copy=False, pretty=True, max_text_width=100)
    return "".join(f"-- {terms.harmless(line)}\n" for line in heading) + query + "\n"


class _Query:
    def __init__(self, tree: Tree, options: QueryOptions) -> None:
        self._tree, self._options = tree, options
        reading = ReadOptions(columns=dict(options.mapped), absent=tuple(options.absent))
        columns, _ = resolve_options(wanted_by(tree), reading)
        _check_names(columns, options)
        self._inputs = inputs_of(tree, columns, options.dialect)
        self._conditions = Conditions(self._inputs)
        self._ends = Ends(tree)
        self._rules = self._ends.stored_rules() if "rule" in options.columns else {}

    def select(self) -> Sql:
        options, source = self._options, _table(self._options.table)
        ends_name = "treetrace_ends" + "_" * (source.name.lower() == "treetrace_ends")
        added = [exp.Alias(this=self._added(c), alias=terms.identifier(options.prefix + c)) for c in options.columns]
        query = exp.Select(expressions=[exp.Column(this=exp.Star(), table=exp.Identifier(this=SOURCE)), *added])
        query.from_(source, copy=False)
        if self._inputs and options.dialect != "sqlite":
            query.append("joins", exp.Join(this=exp.Lateral(this=self._values()), kind="CROSS"))
        end_number = self._with_values(Walk(self._ends, self._conditions).end_number())
        reached = exp.EQ(this=terms.field(_END, _END_ID), expression=end_number)
        ends = exp.Table(this=exp.Identifier(this=ends_name), alias=_alias(_END))
        query.append("joins", exp.Join(this=ends, side="LEFT", on=reached))
        return query.with_(_alias(ends_name, [_END_ID, *options.columns]), self._rows(), copy=False)

    def _rows(self) -> Sql:
        rows = list(self._ends.rows(self._options.columns, self._rules, self._options.dialect))
        if self._options.dialect != "sqlite" or len(rows) <= _SQLITE_ROWS:
            return exp.Values(expressions=rows)
        lists = (exp.Subquery(this=exp.Values(expressions=list(run))) for run in terms.runs(rows, _SQLITE_ROWS))
        return exp.union(*(exp.select("*").from_(part, copy=False) for part in lists), distinct=False, copy=False)

    def _added(self, name: str) -> Sql:
        stored = terms.field(_END, name)
        if name == "prediction" and self._tree.target.type == "number":
            return terms.cast(stored, "double")
        if name == "probabilities":  # all of them may be NULL, which has no type
            return terms.cast(stored, "text")
        has_fallback = any(node.split and node.split.fallback for node in self._tree.nodes)
        if name == "rule" and (has_fallback or len(self._rules) < len(self._tree.nodes)):
            trail = Trail(self._ends, self._conditions, lambda: terms.call("ABS", terms.field(_END, _END_ID)))
            return terms.call("COALESCE", stored, self._with_values(trail.rule()))
        return stored

    def _values(self) -> Sql:
        values = exp.Select(expressions=[part for source in self._inputs.values() for part in source.projections()])
        if self._options.dialect == "postgres":  # or the planner would copy each value's expression to every test
            values.offset(0, copy=False)
        return exp.Subquery(this=values, alias=_alias(VALUES))

    def _with_values(self, reader: Sql) -> Sql:
        if self._options.dialect != "sqlite" or not self._inputs:
            return reader
        return exp.Subquery(this=exp.Select(expressions=[reader]).from_(self._values(), copy=False))


def _alias(name: str, columns: Sequence[str] = ()) -> exp.TableAlias:
    return exp.TableAlias(this=exp.Identifier(this=name), columns=[exp.Identifier(this=column) for column in columns])


def _table(name: str) -> exp.Table:
    if not re.fullmatch(rf"(?:{_NAME_PART})(?:\.(?:{_NAME_PART})){{0,2}}", name):
        raise TreetraceError(
            f'--table takes a name like claims or sales.claims, with a part that holds a dot in quotes; not "{name}".'
        )
    parts = [p[1:-1].replace(p[0] * 2, p[0]) if p[0] in '"`' else p for p in re.findall(_NAME_PART, name)]
    places = zip(("this", "db", "catalog"), map(terms.identifier, reversed(parts)), strict=False)
    return exp.Table(**dict(places), alias=_alias(SOURCE))


def _check_names(columns: Mapping[str, str], options: QueryOptions) -> None:
    """Engines would let these through, and read or write the wrong column."""
    is_postgres = options.dialect == "postgres"
    seen: dict[str, str] = {}
    for feature, column in columns.items():
        if not column:
            raise TreetraceError(f'--column gives "{feature}" no column. Write --column "{feature}=NAME".')
        key = column.encode(errors="replace")[:_POSTGRES_NAME_BYTES].hex() if is_postgres else column.lower()
        if seen.setdefault(key, column) != column:
            raise TreetraceError(
                f'{options.dialect} cannot tell the column "{column}" from "{seen[key]}". Rename one, and name it '
                f'with --column "{feature}=NAME".'
            )
    read = {column.lower() for column in columns.values()}
    for title in (options.prefix + name for name in options.columns):
        if title.lower() in read:
            raise TreetraceError(
                f'The tree reads a column "{title}", which would clash with the one to be added. Name the new '
                "columns with --prefix, such as --prefix second_."
            )
