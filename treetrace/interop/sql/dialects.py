"""The engines that exported SQL is tested on, and what a tree must not have to be exact on them."""

from treetrace.model.conditions import Formula
from treetrace.model.errors import TreetraceError, did_you_mean
from treetrace.model.notation import show_subject
from treetrace.model.tree import Tree

DIALECTS = ("duckdb", "sqlite", "postgres", "spark")
_OTHER_NAMES = {"postgresql": "postgres", "sqlite3": "sqlite", "pyspark": "spark"}


def dialect_named(name: str | None) -> str:
    choices = ", ".join(DIALECTS)
    if name is None:
        raise TreetraceError(f"Say which engine the SQL is for, with --dialect: {choices}.")
    dialect = _OTHER_NAMES.get(name.lower(), name.lower())
    if dialect not in DIALECTS:
        raise TreetraceError(f'--dialect takes {choices}, not "{name}".{did_you_mean(name, DIALECTS)}')
    return dialect


def refuse_inexact(tree: Tree, dialect: str) -> None:
    for test in tree.tests:
        if isinstance(test.subject, Formula):
            raise TreetraceError(
                f"The tree tests {show_subject(test.subject)}. treetrace computes a weighted sum or a ratio exactly, "
                f"and {dialect} would round it, so a record on the boundary could reach another leaf. Compute it as "
                "a column of the table, and test that column in the spec."
            )
    singles = [name for name in tree.used_features if tree.features[name].type == "float32"]
    if singles and dialect == "sqlite":
        raise TreetraceError(
            f'"{singles[0]}" is a float32, and SQLite has no single precision, so a value beside a threshold could '
            "reach another leaf. Use --dialect duckdb, which can read an SQLite file."
        )
