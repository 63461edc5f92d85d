from collections import Counter
from functools import partial
from typing import Annotated

from typer import Option

from treetrace.analysis.why import Question, WhyJob, features_named, leaves_predicting
from treetrace.api import load
from treetrace.cli import options
from treetrace.cli.output import choose_format, for_format, output_palette, tell
from treetrace.cli.records import Records, takes_records
from treetrace.engine import stream
from treetrace.engine.summary import Summary
from treetrace.model.errors import TreetraceError
from treetrace.records.table import wanted_by
from treetrace.render.files import open_sink
from treetrace.render.summary import details_text
from treetrace.render.why import WhyJson, WhyText, why_summary

FORMATS = ("text", "jsonl")
_SMALL_INPUT = 2**17  # a search costs far more than a route, so workers pay sooner


@takes_records
def command(
    spec: options.Spec,
    records: Records,
    leaf: Annotated[str | None, Option("--leaf", metavar="ID", help="Aim at this leaf.")] = None,
    prediction: Annotated[
        str | None, Option("--prediction", metavar="VALUE", help="Aim at the nearest leaf that predicts this.")
    ] = None,
    keep: Annotated[
        list[str] | None, Option("--keep", metavar="FEATURE", help="Propose no change to this feature. Repeatable.")
    ] = None,
    format: Annotated[str | None, options.format_option(*FORMATS)] = None,
    output: options.Output = None,
    literal: options.Literal = False,
) -> None:
    """Show why a record misses a leaf, and the least change that gets there.

    \b
    Examples:
      treetrace why specs/claim-cost.yaml specs/claim-cost.csv --leaf 3
      treetrace why specs/churn.yaml specs/churn.csv --prediction stay --keep contract
    """
    format = choose_format(format, output, FORMATS)
    if (leaf is None) == (prediction is None):
        raise TreetraceError("Give either --leaf ID or --prediction VALUE. `treetrace rules SPEC` lists both.")
    tree = load(spec, literal=literal).structure
    goals = [tree.leaf(leaf or "")] if prediction is None else leaves_predicting(tree, prediction)
    question = Question(tree, goals, features_named(tree, keep or ()))
    writer = WhyJson if format == "jsonl" else partial(WhyText, output_palette(output))
    with open_sink(output) as opened, records.open(wanted_by(tree), opened) as table:
        make_job = partial(WhyJob, question, table.layout, table.options, writer)
        shares = stream.run(table, make_job, for_format(opened, format), records.jobs, _SMALL_INPUT)
    summary = Summary.of((routed, blank_rows) for (routed, _), blank_rows in shares)
    tell(why_summary(sum((counts for (_, counts), _ in shares), Counter())) + details_text(summary, tree, table.layout))
