from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

from typer import Exit, Option

from treetrace.api import load
from treetrace.cli import options
from treetrace.cli.output import choose_format, for_format, output_palette, tell
from treetrace.cli.records import Records, takes_records
from treetrace.engine import stream
from treetrace.engine.jobs import FormatterFactory, RouteJob
from treetrace.engine.nearness import parse_nearness
from treetrace.engine.summary import Summary
from treetrace.model.errors import TreetraceError
from treetrace.records.table import row_reader, wanted_by
from treetrace.render.files import open_sink
from treetrace.render.summary import summary_text
from treetrace.render.text import Palette

FORMATS = ("text", "csv", "tsv", "jsonl")


@takes_records
def command(
    spec: options.Spec,
    records: Records,
    format: Annotated[str | None, options.format_option(*FORMATS)] = None,
    output: options.Output = None,
    expect: Annotated[
        str | None,
        Option("--expect", metavar="COLUMN", help="Give only the records whose prediction differs from this column."),
    ] = None,
    near: Annotated[
        list[str] | None,
        Option("--near", metavar="[NAME=]AMOUNT", help="Note values this close to a threshold: 1% or premium=50."),
    ] = None,
    columns: options.Columns = None,
    prefix: options.Prefix = "tree_",
    max_undetermined: options.MaxUndetermined = "0",
    literal: options.Literal = False,
) -> None:
    """Trace each record to its leaf.

    \b
    Examples:
      treetrace route specs/claim-cost.yaml specs/claim-cost.csv
      treetrace route specs/claim-cost.yaml --set tenure=3.5 --set prior_claims=2
      treetrace route specs/claim-cost.yaml specs/claim-cost.csv -o scored.csv
      treetrace route specs/churn.yaml specs/churn.csv --expect outcome
    """
    format = choose_format(format, output, FORMATS)
    formatter = _formatter(format, columns, prefix, output_palette(output))
    allowed = options.allowance(max_undetermined)
    tree = load(spec, literal=literal).structure
    nearness = parse_nearness(tree, near or ())
    wanted = wanted_by(tree, also=() if expect is None else (expect,))
    with open_sink(output) as opened, records.open(wanted, opened) as table:
        sink, layout = for_format(opened, format), table.layout
        if expect is not None and expect not in layout.columns:
            raise TreetraceError(f'--expect names "{expect}", but the records have no such column. Give it a value.')
        sink.write(formatter(tree, layout, row_reader(tree, layout, table.options)).header())
        make_job = partial(RouteJob, tree, layout, table.options, nearness, formatter)
        run = partial(stream.run, table, sink=sink, jobs=records.jobs)
        if expect is None:
            summary, verdict, disagreements = Summary.of(run(make_job)), "", 0
        else:
            summary, verdict, disagreements = _reconcile(run, make_job.args, expect, format)
    tell(summary_text(summary, tree, layout) + verdict)
    raise Exit(int(disagreements > 0 or summary.undetermined > allowed(summary.records)))


def _reconcile(run: Callable[..., Any], routing: tuple[Any, ...], column: str, format: str) -> tuple[Summary, str, int]:
    """Route with only the disagreements written. Gives the summary, what to say of them, and their number."""
    from treetrace.analysis.expect import ExpectJob, Reconciliation
    from treetrace.render.expect import ANNOTATIONS, reconciliation_text

    result = Reconciliation.of(run(partial(ExpectJob, column, ANNOTATIONS.get(format), *routing)))
    return result.summary, reconciliation_text(result, column), result.counts["disagree"]


def _formatter(format: str, columns: str | None, prefix: str, paint: Palette) -> FormatterFactory[Any]:
    if format in ("csv", "tsv"):
        from treetrace.render.trace_csv import CsvFormatter, parse_columns

        return partial(CsvFormatter, parse_columns(columns), prefix, "\t" if format == "tsv" else None)
    if columns is not None:
        raise TreetraceError("--columns chooses the columns of CSV or TSV. Add --format csv.")
    if format == "jsonl":
        from treetrace.render.trace_json import JsonFormatter

        return JsonFormatter
    from treetrace.render.trace_text import TextFormatter

    return partial(TextFormatter, paint)


def may_replace(arguments: dict[str, Any]) -> str | None:
    """Full CSV or TSV holds all of the records, so it can take their file's place."""
    is_table = choose_format(arguments["format"], arguments["output"], FORMATS) in ("csv", "tsv")
    return "path" if is_table and arguments["expect"] is None else None
