import csv
import gc
from pathlib import Path
from typing import Annotated

from typer import Option

from treetrace.cli import options
from treetrace.cli.output import check_spec_name, choose_format, for_format, palette_for, tell, write_output
from treetrace.cli.records import Records, takes_records
from treetrace.interop.fitting.settings import Settings
from treetrace.model.errors import TreetraceError
from treetrace.model.extras import require
from treetrace.model.limits import MAX_DEPTH
from treetrace.render.files import STANDARD_OUTPUT, open_sink
from treetrace.render.fitted import fitted_text
from treetrace.render.summary import details_text
from treetrace.render.text import paragraph
from treetrace.spec.writer import spec_text

FORMATS = ("yaml", "json")
_TASKS = {"class": "class", "classification": "class", "number": "number", "regression": "number"}


@takes_records
def command(
    records: Records,
    target: Annotated[str, Option("--target", metavar="COLUMN", help="The column to predict.")],
    features: Annotated[
        list[str] | None, Option("--features", metavar="A,B", help="The columns to split on. Default: all others.")
    ] = None,
    categorical: Annotated[
        list[str] | None, Option("--categorical", metavar="A,B", help="Columns whose numbers are codes for levels.")
    ] = None,
    weights: Annotated[str | None, Option("--weights", metavar="COLUMN", help="The column of case weights.")] = None,
    task: Annotated[
        str | None, Option("--task", metavar="class|number", help="Default: class for text or 0 and 1, else number.")
    ] = None,
    min_split: Annotated[
        int, Option("--min-split", min=1, metavar="N", help="The fewest records in a node that is split.")
    ] = Settings.min_split,
    min_leaf: Annotated[
        int, Option("--min-leaf", min=1, metavar="N", help="The fewest records in a leaf.")
    ] = Settings.min_leaf,
    max_depth: Annotated[
        int, Option("--max-depth", min=0, max=MAX_DEPTH, metavar="N", help="The most splits on the way to a leaf.")
    ] = Settings.max_depth,
    cp: Annotated[
        float, Option("--cp", metavar="SHARE", help="The share of the root's error that a split must save.")
    ] = Settings.cp,
    test_fraction: Annotated[
        float, Option("--test-fraction", metavar="SHARE", help="Hold out this share of the records, and score it.")
    ] = Settings.test_fraction,
    seed: Annotated[
        int, Option("--seed", min=0, max=2**32 - 1, metavar="N", help="Decides ties, and what is held out.")
    ] = Settings.seed,
    format: Annotated[str | None, options.format_option(*FORMATS)] = None,
    output: options.Output = None,
) -> None:
    """Fit a tree to records, and write its spec.

    \b
    Examples:
      treetrace fit train.csv --target survived -o tree.yaml
      treetrace fit train.csv --target price --features area,rooms --test-fraction 0.25 -o tree.yaml
    """
    _check_files(records, output)
    _check_values(task, cp, test_fraction)
    format = choose_format(format, output, FORMATS)
    columns = target, _names(features, "--features"), _names(categorical, "--categorical") or (), weights or None
    limits = min_split, min_leaf, max_depth, cp
    settings = Settings(*columns, _TASKS[task.lower()] if task else None, *limits, test_fraction, seed)
    require("sklearn", "sklearn")
    from treetrace.interop.fitting.columns import HeldTable

    gc.set_threshold(10**6)  # a large tree stays alive to the end, so frequent collecting would only cost time
    with open_sink(output) as sink:
        with records.open(settings.wanted(records.options())) as opened:
            table = HeldTable(opened)
        from treetrace.interop.fitting.fit import fit  # only now, so that a mistyped name is reported at once

        fitted = fit(table, settings)
        for_format(sink, format).write(spec_text(fitted.tree, format))
    if sink is STANDARD_OUTPUT:
        tell("".join(fitted_text(fitted.training, fitted.held_out, palette_for(2))))
    else:
        write_output(fitted_text(fitted.training, fitted.held_out, palette_for(1)), None)
    tell("".join(paragraph(f"Warning: {remark}") for remark in fitted.remarks))
    tell(details_text(fitted.training.summary, fitted.tree, fitted.layout))


def _names(texts: list[str] | None, option: str) -> list[str] | None:
    """Each text is a line of CSV, so that a name with a comma can be quoted."""
    if not texts:
        return None
    rows = csv.reader((line for text in texts for line in text.splitlines()), skipinitialspace=True)
    names = [name.strip() for row in rows for name in row if name.strip()]
    if not names:
        raise TreetraceError(f"{option} takes the names of columns, like age,income.")
    return names


def _check_files(records: Records, output: Path | None) -> None:
    if records.cells:
        raise TreetraceError("fit cannot learn from the one record of --set. Name a CSV file.")
    check_spec_name(output)


def _check_values(task: str | None, cp: float, test_fraction: float) -> None:
    if task is not None and task.lower() not in _TASKS:
        raise TreetraceError(f'--task takes class or number, not "{task}".')
    if not 0 <= cp <= 1:
        raise TreetraceError(f"--cp takes a share from 0 to 1, like 0.01; not {cp:g}.")
    if not 0 <= test_fraction < 1:
        raise TreetraceError(f"--test-fraction takes a share below 1, like 0.25; not {test_fraction:g}.")
