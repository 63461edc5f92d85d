import gc
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from treetrace.analysis.census import Census, CensusJob
from treetrace.analysis.diff import diff, on_whole_numbers
from treetrace.api import load
from treetrace.cli import options
from treetrace.cli.output import choose_format, output_palette, tell, write_output
from treetrace.cli.records import Records, takes_records
from treetrace.engine import stream
from treetrace.records.table import wanted_by
from treetrace.render.diff import DiffViews, unit_warnings

FORMATS = ("text", "json")


@takes_records
def command(
    old: Annotated[Path, Argument(metavar="OLD", help="The earlier spec or model.")],
    new: Annotated[Path, Argument(metavar="NEW", help="The later spec or model.")],
    records: Records,
    whole_numbers: Annotated[
        bool, Option("--whole-numbers", help="Take a feature that is an integer in one tree for an integer in both.")
    ] = False,
    format: Annotated[str | None, options.format_option(*FORMATS)] = None,
    output: options.Output = None,
    literal: options.Literal = False,
) -> None:
    """List the regions in which two trees predict differently.

    \b
    Examples:
      treetrace diff specs/claim-cost.yaml revised.yaml
      treetrace diff specs/claim-cost.yaml revised.yaml specs/claim-cost.csv
    """
    format = choose_format(format, output, FORMATS)
    gc.set_threshold(10**7)  # the regions stay alive and hold no cycles, so collecting would only cost time
    before, after = (load(path, literal=literal).structure for path in (old, new))
    if whole_numbers:
        before, after = on_whole_numbers(before, after), on_whole_numbers(after, before)
    found, census, layout = diff(before, after), None, None
    if records.given:
        with records.open(wanted_by(before, after)) as table:
            layout = table.layout
            make_job = partial(CensusJob, before, after, found.differences, layout, table.options)
            census = Census.of(stream.run(table, make_job, None, records.jobs))
    views = DiffViews(found, census)
    write_output(views.json() if format == "json" else views.text(output_palette(output)), output, format)
    tell(unit_warnings(before, after) + views.summary(layout))
    raise Exit(int(bool(found.differences or (census and census.regions))))
