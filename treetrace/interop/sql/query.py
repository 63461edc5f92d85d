"""The whole query: the table's columns, then those of the end that each record reaches.

It reads each feature's value (inputs.py), walks the tree to an end's number (walk.py) and looks that up (ends.py).
layouts.py puts these parts together.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from sqlglot import exp

from treetrace.interop.sql import terms
from treetrace.interop.sql.conditions import Conditions
from treetrace.interop.sql.dialects import refuse_inexact
from treetrace.interop.sql.ends import Ends
from treetrace.interop.sql.inputs import CASTS, SOURCE, VALUES, inputs_of
from treetrace.interop.sql.layouts import END, END_ID, Parts, joined, reading, stacked
from treetrace.interop.sql.terms import Sql
from treetrace.interop.sql.trail import Trail
from treetrace.interop.sql.walk import Walk
from treetrace.model.errors import TreetraceError
from treetrace.model.tree import Tree
from treetrace.records.columns import resolve_options
from treetrace.records.options import ReadOptions
from treetrace.records.table import wanted_by

COLUMNS = ("leaf", "prediction", "status", "rule", "path", "probabilities")
_NAME_PART = r'"(?:[^"]|"")+"|`(?:[^`]|``)+`|[^."`][^.]*'
_POSTGRES_NAME_BYTES = 63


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
        naming = ReadOptions(columns=dict(options.mapped), absent=tuple(options.absent))
        columns, _ = resolve_options(wanted_by(tree), naming)
        _check_names(columns, options)
        inputs = inputs_of(tree, columns, options.dialect)
        casts = {name: sql for source in inputs.values() for name, sql in source.casts().items()}
        values = {name: sql for source in inputs.values() for name, sql in source.values().items()}
        self._stages = {name: stage for name, stage in ((CASTS, casts), (VALUES, values)) if stage}
        self._conditions = Conditions(inputs)
        self._ends = Ends(tree)
        self._rules = self._ends.stored_rules() if "rule" in options.columns else {}

    def select(self) -> Sql:
        options = self._options
        parts = Parts(
            _table(options.table),
            self._stages,
            Walk(self._ends, self._conditions).end_number(),
            [END_ID, *options.columns],
            self._ends.rows(options.columns, self._rules, options.dialect),
            [exp.Alias(this=self._added(c), alias=terms.identifier(options.prefix + c)) for c in options.columns],
        )
        return stacked(parts) if options.dialect == "duckdb" else joined(parts, options.dialect)

    def _added(self, name: str) -> Sql:
        stored = terms.field(END, name)
        if name == "prediction" and self._tree.target.type == "number":
            return terms.cast(stored, "double")
        if name == "probabilities":  # all of them may be NULL, which has no type
            return terms.cast(stored, "text")
        has_fallback = any(node.split and node.split.fallback for node in self._tree.nodes)
        if name == "rule" and (has_fallback or len(self._rules) < len(self._tree.nodes)):
            trail = Trail(self._ends, self._conditions, lambda: terms.call("ABS", terms.field(END, END_ID)))
            return terms.call("COALESCE", stored, reading(self._stages, trail.rule(), self._options.dialect))
        return stored


def _table(name: str) -> exp.Table:
    if not re.fullmatch(rf"(?:{_NAME_PART})(?:\.(?:{_NAME_PART})){{0,2}}", name):
        raise TreetraceError(
            f'--table takes a name like claims or sales.claims, with a part that holds a dot in quotes; not "{name}".'
        )
    parts = [p[1:-1].replace(p[0] * 2, p[0]) if p[0] in '"`' else p for p in re.findall(_NAME_PART, name)]
    places = zip(("this", "db", "catalog"), map(terms.identifier, reversed(parts)), strict=False)
    return exp.Table(**dict(places), alias=terms.alias(SOURCE))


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
    if options.dialect == "duckdb" and (taken := sorted(read & {CASTS, VALUES, END})):
        raise TreetraceError(f'The query has its own column "{taken[0]}". Rename yours, and name it with --column.')
    for title in (options.prefix + name for name in options.columns):
        if title.lower() in read:
            raise TreetraceError(
                f'The tree reads a column "{title}", which would clash with the one to be added. Name the new '
                "columns with --prefix, such as --prefix second_."
            )
