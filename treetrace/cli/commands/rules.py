from typing import Annotated

from typer import Option

from treetrace.api import load
from treetrace.cli import options
from treetrace.cli.output import choose_format, output_palette, write_output
from treetrace.logic.rules import RuleBook
from treetrace.render.rules import RuleViews

FORMATS = ("text", "json", "csv", "markdown")


def command(
    spec: options.Spec,
    leaf: Annotated[list[str] | None, Option("--leaf", metavar="ID", help="Only this leaf. Repeatable.")] = None,
    raw: Annotated[bool, Option("--raw", help="Leave the tests unmerged, one for each split.")] = False,
    words: Annotated[bool, Option("--words", help="Write the rules in plain English.")] = False,
    format: Annotated[str | None, options.format_option(*FORMATS)] = None,
    output: options.Output = None,
    literal: options.Literal = False,
) -> None:
    """List one rule for each leaf.

    \b
    Examples:
      treetrace rules specs/titanic.yaml
      treetrace rules specs/claim-cost.yaml --leaf 4 --words
    """
    format = choose_format(format, output, FORMATS)
    tree = load(spec, literal=literal).structure
    views = RuleViews(tree, RuleBook(tree).rules(map(tree.leaf, leaf) if leaf else tree.leaves, raw), words)
    write_output(views.text(output_palette(output)) if format == "text" else getattr(views, format)(), output, format)
