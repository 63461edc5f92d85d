from functools import partial
from typing import Annotated

from typer import Exit

from treetrace.analysis.evaluate import EvaluateJob
from treetrace.analysis.evaluation import Evaluation
from treetrace.api import load
from treetrace.cli import options
from treetrace.cli.output import choose_format, for_format, output_palette, tell
from treetrace.cli.records import Records, takes_records
from treetrace.engine import stream
from treetrace.records.table import wanted_by
from treetrace.render.evaluation_json import evaluation_json
from treetrace.render.evaluation_text import evaluation_text
from treetrace.render.files import open_sink
from treetrace.render.summary import details_text

FORMATS = ("text", "json")


@takes_records
def command(
    spec: options.Spec,
    records: Records,
    truth: options.Truth = None,
    format: Annotated[str | None, options.format_option(*FORMATS)] = None,
    output: options.Output = None,
    max_undetermined: options.MaxUndetermined = "0",
    literal: options.Literal = False,
) -> None:
    """Count the records at each leaf, and score the predictions.

    \b
    Examples:
      treetrace evaluate specs/claim-cost.yaml specs/claim-cost.csv
      treetrace evaluate tree.yaml test.csv --truth survived --format json
    """
    format = choose_format(format, output, FORMATS)
    allowed = options.allowance(max_undetermined)
    tree = load(spec, literal=literal).structure
    with open_sink(output) as sink:
        with records.open(wanted_by(tree, also=() if truth is None else (truth,))) as table:
            make_job = partial(EvaluateJob, tree, table.layout, table.options, truth)
            evaluation = Evaluation.of(tree, stream.run(table, make_job, jobs=records.jobs), truth)
        text = evaluation_json(evaluation) if format == "json" else evaluation_text(evaluation, output_palette(output))
        for_format(sink, format).write(text)
    summary = evaluation.summary
    tell(details_text(summary, tree, table.layout))
    raise Exit(int(summary.undetermined > allowed(summary.records)))
