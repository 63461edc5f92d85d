from typing import Annotated

from typer import Exit, Option

from treetrace.api import examine
from treetrace.cli import options
from treetrace.cli.output import choose_format, output_palette, write_output
from treetrace.logic.proof import splits_without_missing_rule
from treetrace.render.problems import missing_rules_text, problems_json, problems_text, verdict_text

FORMATS = ("text", "json")


def command(
    spec: options.Spec,
    strict: Annotated[bool, Option("--strict", help="Exit 1 on warnings too.")] = False,
    format: Annotated[str | None, options.format_option(*FORMATS)] = None,
    output: options.Output = None,
    literal: options.Literal = False,
) -> None:
    """Prove that every split is complete, and report all problems.

    \b
    Example:
      treetrace check specs/claim-cost.yaml --strict
    """
    format = choose_format(format, output, FORMATS)
    examined = examine(spec, literal)
    tree, problems, paint = examined.tree, examined.problems, output_palette(output)
    splits = list(splits_without_missing_rule(tree)) if tree and not examined.errors else []
    if format == "json":
        pieces = [problems_json(problems, splits)]
    else:
        pieces = [
            problems_text(problems, examined.file, examined.source, paint),
            verdict_text(problems, examined.file, tree, paint),
            missing_rules_text(splits, paint),
        ]
    write_output(pieces, output, format)
    raise Exit(int(bool(problems if strict else examined.errors)))
