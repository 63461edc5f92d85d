import gc
from typing import Annotated

from treetrace.analysis.cases import cases_of
from treetrace.api import load
from treetrace.cli import options
from treetrace.cli.output import choose_format, tell, write_output
from treetrace.render.cases import cases_csv, cases_summary

FORMATS = ("csv", "tsv")


def command(
    spec: options.Spec,
    format: Annotated[str | None, options.format_option(*FORMATS)] = None,
    output: options.Output = None,
    literal: options.Literal = False,
) -> None:
    """Write test records for every leaf, boundary and fallback.

    \b
    Example:
      treetrace cases specs/claim-cost.yaml -o cases.csv
    """
    format = choose_format(format, output, FORMATS)
    gc.set_threshold(10**7)  # the regions stay alive and hold no cycles, so collecting would only cost time
    tree = load(spec, literal=literal).structure
    cases = cases_of(tree)
    write_output(cases_csv(tree, cases, "\t" if format == "tsv" else ","), output, format)
    tell(cases_summary(tree, cases))
