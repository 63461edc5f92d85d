from typing import Annotated

from typer import Option

from treetrace.api import load
from treetrace.cli import options
from treetrace.cli.output import output_palette, write_output
from treetrace.render.outline import outline


def command(
    spec: options.Spec,
    depth: Annotated[int | None, Option("--depth", min=0, metavar="N", help="Fold what lies deeper.")] = None,
    output: options.Output = None,
    literal: options.Literal = False,
) -> None:
    """Show the tree, with its counts and distributions.

    \b
    Example:
      treetrace show specs/titanic.yaml --depth 1
    """
    write_output(outline(load(spec, literal=literal).structure, depth, output_palette(output)), output)
