from hashlib import sha256
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from treetrace.api import examine
from treetrace.cli import options
from treetrace.cli.output import write_output
from treetrace.cli.records import pairs
from treetrace.interop.models import MODEL_EXTENSIONS
from treetrace.interop.sql.dialects import DIALECTS, dialect_named
from treetrace.model.errors import TreetraceError, did_you_mean
from treetrace.model.extras import require
from treetrace.render.trace_csv import parse_columns
from treetrace.spec.writer import spec_text

FORMATS = ("sql", "yaml", "json")


def command(
    spec: options.Spec,
    to: Annotated[
        str | None, Option("--to", metavar="|".join(FORMATS), help="Default: from the extension of -o.")
    ] = None,
    dialect: Annotated[str | None, Option("--dialect", metavar="NAME", help=f"{', '.join(DIALECTS)}.")] = None,
    table: Annotated[
        str | None, Option("--table", metavar="NAME", help="The table or view to read. Default: records.")
    ] = None,
    columns: Annotated[
        str | None,
        Option(
            "--columns", metavar="A,B", help="The columns to add: leaf, prediction, status, rule, path, probabilities."
        ),
    ] = None,
    prefix: options.Prefix = "tree_",
    column: options.Column = None,
    absent: options.Absent = None,
    output: options.Output = None,
    literal: options.Literal = False,
) -> None:
    """Write the tree as one SQL SELECT, or as a YAML or JSON spec.

    \b
    Examples:
      treetrace export specs/claim-cost.yaml --to sql --dialect duckdb --table claims
      treetrace export specs/claim-cost.yaml --to json
    """
    format = _format(to, output)
    if format != "sql":
        given = {"dialect": dialect, "table": table, "columns": columns, "column": column, "absent": absent}
        for name, value in (given | {"prefix": None if prefix == "tree_" else prefix}).items():
            if value is not None:
                raise TreetraceError(f"--{name} is for SQL. Leave it out, or give --to sql.")
        write_output([spec_text(examine(spec, literal).proved().structure, format)], output, format)
        return
    dialect = dialect_named(dialect)
    require("sql", "sqlglot")
    from treetrace.interop.sql.query import COLUMNS, QueryOptions, to_sql

    added, mapped = parse_columns(columns, COLUMNS), pairs(column, "--column", "feature=column")
    query = QueryOptions(dialect, "records" if table is None else table, added, prefix, mapped, absent or ())
    examined = examine(spec, literal)
    tree = examined.proved().structure
    heading = [
        f"{tree.name or spec.stem}, exported by treetrace for {dialect}",
        f"From {spec.name}",
        f"SHA-256 {sha256(examined.data).hexdigest()}",
    ]
    write_output([to_sql(tree, query, heading)], output, format)


def _format(to: str | None, output: Path | None) -> str:
    extension = output.suffix.lower() if output else ""
    implied = extension[1:].replace("yml", "yaml")
    format = implied if to is None else to.lower()
    if to is None and format not in FORMATS:
        raise TreetraceError("Say what to write, with --to sql, --to yaml or --to json.")
    if format not in FORMATS:
        raise TreetraceError(f'--to takes {", ".join(FORMATS)}, not "{to}".{did_you_mean(format, FORMATS)}')
    if format == "sql" and implied in ("yaml", "json"):
        raise TreetraceError(f"{output} is named like a spec, which SQL would replace. End its name in .sql.")
    if extension in MODEL_EXTENSIONS and (format, extension) != ("sql", ".txt"):
        raise TreetraceError(f"{output} would be read as a model. End its name in .{format}.")
    return format


def may_replace(arguments: dict[str, Any]) -> str | None:
    return None if _format(arguments["to"], arguments["output"]) == "sql" else "spec"
