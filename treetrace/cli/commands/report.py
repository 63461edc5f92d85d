from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from treetrace import __version__
from treetrace.analysis.survey import Wishes, survey
from treetrace.api import examine
from treetrace.cli import options
from treetrace.cli.output import tell
from treetrace.cli.records import Records, takes_records
from treetrace.model.errors import TreetraceError
from treetrace.model.extras import require
from treetrace.records.table import wanted_by
from treetrace.render.files import open_sink
from treetrace.render.summary import summary_text


@takes_records
def command(
    spec: options.Spec,
    records: Records,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE.html", help="The page to write, or -.")],
    truth: options.Truth = None,
    depth: Annotated[
        int | None, Option("--depth", min=0, metavar="N", help="Fold what lies deeper in the picture.")
    ] = None,
    max_undetermined: options.MaxUndetermined = "0",
    literal: options.Literal = False,
) -> None:
    """Write one self-contained page for a reviewer.

    \b
    Examples:
      treetrace report specs/churn.yaml -o churn.html
      treetrace report specs/churn.yaml specs/churn.csv --truth outcome -o churn.html
    """
    if output.suffix.lower() not in (".html", ".htm", ""):
        raise TreetraceError(f'A report is a web page. End "{output}" in .html; a browser can print that as a PDF.')
    if truth is not None and not records.given:
        raise TreetraceError("--truth names a column of RECORDS. Name the file too, or - for standard input.")
    allowed = options.allowance(max_undetermined)
    require("plot", "matplotlib", "jinja2")
    from treetrace.render.report.page import SAMPLED_RECORDS, Source, report_html

    examined = examine(spec, literal)
    tree, found = examined.proved().structure, None
    with open_sink(output) as sink:
        if records.given:
            with records.open(wanted_by(tree, also=() if truth is None else (truth,))) as table:
                found = survey(tree, table, Wishes(truth, traces=SAMPLED_RECORDS), records.jobs)
        source = Source(spec.name, examined.data, examined.problems, __version__, literal)
        sink.write(report_html(tree, source, found, depth))
    if found:
        summary = found.evaluation.summary
        tell(summary_text(summary, tree, found.layout))
        raise Exit(int(summary.undetermined > allowed(summary.records)))
