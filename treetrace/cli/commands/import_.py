from pathlib import Path
from typing import Annotated

from typer import Argument

from treetrace.api import load
from treetrace.cli import options
from treetrace.cli.output import check_spec_name, choose_format, write_output
from treetrace.spec.writer import spec_text

FORMATS = ("yaml", "json")


def command(
    model: Annotated[
        Path,
        Argument(metavar="MODEL", help="An .rds, .skops, .pmml or .xml file, or a printed tree as .txt."),
    ],
    format: Annotated[str | None, options.format_option(*FORMATS)] = None,
    output: options.Output = None,
    literal: options.Literal = False,
) -> None:
    """Write a fitted tree as a spec that routes identically.

    \b
    Examples:
      treetrace import model.rds -o spec.yaml
      treetrace import printout.txt --literal
    """
    check_spec_name(output)
    format = choose_format(format, output, FORMATS)
    write_output([spec_text(load(model, literal=literal).structure, format)], output, format)
