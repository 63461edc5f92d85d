from pathlib import Path
from typing import Annotated

from typer import Argument

from treetrace.api import load
from treetrace.cli import options
from treetrace.cli.output import choose_format, write_output
from treetrace.interop.models import MODEL_EXTENSIONS
from treetrace.model.errors import TreetraceError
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
    if output and output.suffix.lower() in MODEL_EXTENSIONS:
        raise TreetraceError(f"{output} would be read as a model, not as a spec. End its name in .yaml or .json.")
    format = choose_format(format, output, FORMATS)
    write_output([spec_text(load(model, literal=literal).structure, format)], output, format)
