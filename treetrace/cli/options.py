"""Arguments and options that several commands share, declared once."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Spec = Annotated[
    Path,
    Argument(metavar="SPEC", help="A YAML or JSON spec, or a model: .rds, .skops, .pmml, .xml or a printed .txt."),
]
Literal = Annotated[bool, Option("--literal", help="Take the digits of a printed tree as exact.")]
Output = Annotated[
    Path | None,
    Option("--output", "-o", metavar="FILE", help="Write here, replacing the file only when the run finishes."),
]
Columns = Annotated[
    str | None,
    Option(
        "--columns",
        metavar="A,B",
        help="The columns to add: leaf, prediction, status, rule, notes, path, probabilities.",
    ),
]
Prefix = Annotated[str, Option("--prefix", metavar="TEXT", help="Start the added columns' names with this.")]
Column = Annotated[
    list[str] | None,
    Option("--column", metavar="FEATURE=HEADER", help="Read a feature from this column. Repeatable."),
]


def format_option(*formats: str) -> object:
    """For `Annotated[str | None, format_option(...)]`."""
    help_text = f"Default: from the extension of -o, or else {formats[0]}."
    return Option("--format", "-f", metavar="|".join(formats), help=help_text)
