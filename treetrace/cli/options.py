"""Arguments and options that several commands share, declared once."""

from collections.abc import Callable
from fractions import Fraction
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from treetrace.model.errors import TreetraceError
from treetrace.model.numbers import is_number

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
Absent = Annotated[
    list[str] | None, Option("--absent", metavar="NAME", help="This feature has no column: it is missing.")
]
Truth = Annotated[str | None, Option("--truth", metavar="COLUMN", help="Score against this column.")]
MaxUndetermined = Annotated[
    str, Option("--max-undetermined", metavar="N", help="Exit 1 past this many undetermined records, or N%.")
]


def allowance(limit: str) -> Callable[[int], Fraction]:
    """From --max-undetermined: how many may be undetermined among so many records."""
    amount = limit.removesuffix("%")
    if not is_number(amount) or float(amount) < 0 or (amount == limit and not amount.isdigit()):
        raise TreetraceError(f'--max-undetermined takes a count or a share, like 10 or 0.5%; not "{limit}".')
    return lambda records: Fraction(amount) if amount == limit else Fraction(amount) * records / 100


def format_option(*formats: str) -> object:
    """For `Annotated[str | None, format_option(...)]`."""
    help_text = f"Default: from the extension of -o, or else {formats[0]}."
    return Option("--format", "-f", metavar="|".join(formats), help=help_text)
