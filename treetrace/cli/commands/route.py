from fractions import Fraction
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
from treetrace.model.numbers import is_number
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
    near: Annotated[
        list[str] | None,
        Option("--near", metavar="[NAME=]AMOUNT", help="Note values this close to a threshold: 1% or premium=50."),
    ] = None,
    columns: options.Columns = None,
    prefix: options.Prefix = "tree_",
    max_undetermined: Annotated[
        str,
        Option("--max-undetermined", metavar="N", help="Exit 1 past this many undetermined records, or N%."),
    ] = "0",
    literal: options.Literal = False,
) -> None:
    """Trace each record to its leaf.

    \b
    Examples:
      treetrace route specs/claim-cost.yaml specs/claim-cost.csv
      treetrace route specs/claim-cost.yaml --set tenure=3.5 --set prior_claims=2
      treetrace route specs/claim-cost.yaml specs/claim-cost.csv -o scored.csv
    """
    format = choose_format(format, output, FORMATS)
    formatter = _formatter(format, columns, prefix, output_palette(output))
    _allowed(max_undetermined, 0)
    tree = load(spec, literal=literal).structure
    nearness = parse_nearness(tree, near or ())
    with open_sink(output) as opened, records.open(wanted_by(tree), opened) as table:
        sink, layout = for_format(opened, format), table.layout
        sink.write(formatter(tree, layout, row_reader(tree, layout, table.options)).header())
        make_job = partial(RouteJob, tree, layout, table.options, nearness, formatter)
        summary = Summary.of(stream.run(table, make_job, sink, records.jobs))
    tell(summary_text(summary, tree, layout))
    raise Exit(int(summary.undetermined > _allowed(max_undetermined, summary.records)))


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


def _allowed(limit: str, records: int) -> Fraction:
    amount = limit.removesuffix("%")
    if not is_number(amount) or float(amount) < 0 or (amount == limit and not amount.isdigit()):
        raise TreetraceError(f'--max-undetermined takes a count or a share, like 10 or 0.5%; not "{limit}".')
    return Fraction(amount) if amount == limit else Fraction(amount) * records / 100
