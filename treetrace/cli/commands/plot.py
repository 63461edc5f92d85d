from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from treetrace.analysis.survey import Survey, Wishes, survey
from treetrace.analysis.tiles import tiled_features
from treetrace.api import load
from treetrace.cli import options
from treetrace.cli.output import choose_format, tell
from treetrace.cli.records import Records, takes_records
from treetrace.model.errors import TreetraceError
from treetrace.model.extras import require
from treetrace.model.tree import Tree
from treetrace.records.table import wanted_by
from treetrace.render.files import open_sink
from treetrace.render.picture.diagram import Diagram
from treetrace.render.picture.formats import TEXT_WRITERS, partition_picture, tree_picture
from treetrace.render.summary import details_text
from treetrace.render.text import paragraph, plural

FORMATS = ("svg", "png", "pdf", "dot", "mmd")
_POINTS = 5000


@takes_records
def command(
    spec: options.Spec,
    records: Records,
    output: Annotated[
        Path,
        Option("--output", "-o", metavar="FILE", help="A .svg, .png, .pdf, .dot or .mmd file, or - with --format."),
    ],
    format: Annotated[
        str | None, Option("--format", "-f", metavar="|".join(FORMATS), help="Default: from the extension of -o.")
    ] = None,
    kind: Annotated[
        str, Option("--kind", metavar="tree|partition", help="A partition needs one or two numeric features.")
    ] = "tree",
    depth: Annotated[int | None, Option("--depth", min=0, metavar="N", help="Fold what lies deeper.")] = None,
    direction: Annotated[
        str | None, Option("--direction", metavar="down|right", help="Default: down, unless that is very wide.")
    ] = None,
    row: Annotated[int | None, Option("--row", min=1, metavar="N", help="Highlight this record of RECORDS.")] = None,
    truth: Annotated[
        str | None,
        Option("--truth", metavar="COLUMN", help="A partition's true outcomes. Default: the target's column, if any."),
    ] = None,
    literal: options.Literal = False,
) -> None:
    """Draw the tree, or how it divides one or two features.

    \b
    Examples:
      treetrace plot specs/titanic.yaml -o titanic.png
      treetrace plot specs/claim-cost.yaml specs/claim-cost.csv --row 1 -o path.svg
      treetrace plot tree.yaml train.csv --kind partition -o steps.pdf
    """
    format = _format(format, output)
    _check_options(kind, format, depth, direction, truth)
    if row and (records.cells or not records.path):
        raise TreetraceError("--row highlights a record of RECORDS. Name the file, and leave out --set.")
    if truth is not None and not records.path:
        raise TreetraceError("--truth names a column of RECORDS. Name the file too.")
    if format not in TEXT_WRITERS:
        require("plot", "matplotlib")
    tree = load(spec, literal=literal).structure
    if kind == "partition":
        tiled_features(tree)
    with open_sink(output) as sink:
        one = _one_record(tree, records)
        many = _all_records(tree, records, Wishes(truth, points=_POINTS * (kind == "partition"), row=row))
        title = tree.name or spec.name
        if kind == "partition":
            picture = partition_picture(tree, title, many, one or many, format)
        else:
            chosen = one.chosen if one else many.chosen if many else None
            diagram = Diagram(tree, depth, many.traffic if many else None, chosen)
            picture = tree_picture(diagram, title, direction, format)
        sink.write_bytes(picture.data)
    tell("".join(map(paragraph, picture.notices)))


def _format(given: str | None, output: Path) -> str:
    extension = {".gv": "dot", ".mermaid": "mmd"}.get(output.suffix.lower(), output.suffix.lower()[1:])
    if given is None and extension not in FORMATS:
        raise TreetraceError(
            f'The name "{output}" does not say what to write. End it in .{", .".join(FORMATS)}, or give --format.'
        )
    return choose_format(given or extension, output, FORMATS)


def _check_options(kind: str, format: str, depth: int | None, direction: str | None, truth: str | None) -> None:
    if kind not in ("tree", "partition"):
        raise TreetraceError(f'--kind takes tree or partition, not "{kind}".')
    if direction not in (None, "down", "right"):
        raise TreetraceError(f'--direction takes down or right, not "{direction}".')
    if kind == "tree" and truth is not None:
        raise TreetraceError("--truth places the records in a partition. Add --kind partition, or leave it out.")
    if kind == "partition" and (depth is not None or direction):
        raise TreetraceError("--depth and --direction shape a tree. Leave them out of --kind partition.")
    if kind == "partition" and format in TEXT_WRITERS:
        raise TreetraceError(f"A partition cannot be written as {format}. Write .svg, .png or .pdf.")


def _one_record(tree: Tree, records: Records) -> Survey | None:
    if not records.cells:
        return None
    # Beside a file, the options that name columns are about the file.
    alone = replace(records, path=None, column=None, absent=None) if records.path else records
    with alone.open(wanted_by(tree)) as table:
        found = survey(tree, table, Wishes(row=1), jobs=1)
    return replace(found, chosen=found.chosen and found.chosen._replace(row=0))


def _all_records(tree: Tree, records: Records, wishes: Wishes) -> Survey | None:
    if records.path is None:
        return None
    wanted = wanted_by(tree, also=() if wishes.truth is None else (wishes.truth,))
    implied = tree.target.name if wishes.points and wishes.truth is None else None
    if implied and implied not in tree.used_features:
        wanted = wanted._replace(optional=[*wanted.optional, implied])
    with replace(records, cells=None).open(wanted) as table:
        found = survey(tree, table, wishes._replace(truth=implied or wishes.truth), records.jobs)
    if wishes.row and not found.chosen:
        count = plural(found.traffic.records, "record")
        raise TreetraceError(f"There is no row {wishes.row:,}: {table.layout.name} has {count}. Give a lower --row.")
    summary = found.evaluation.summary
    if details := details_text(summary, tree, table.layout):
        tell(f"{plural(summary.records, 'record')}, {summary.undetermined:,} undetermined.\n{details}")
    return found
