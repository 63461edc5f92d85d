"""Trees as R's print() and scikit-learn's export_text() show them."""

import re

from treetrace.interop.printed import rpart, sklearn
from treetrace.model.errors import TreetraceError
from treetrace.model.tree import Tree

# What a knitted report, a reprex, a comment or a quoted message puts before each line.
_MARGIN = re.compile(r"[#>\s]*")
_READERS = ((rpart.START, rpart.read), (sklearn.START, sklearn.read))


def read_printed(text: str, file: str, literal: bool) -> Tree:
    """Values within a threshold's rounding are undecided, unless its digits are taken as `literal`."""
    lines = [line.replace("\xa0", " ").strip() for line in re.split(r"\r\n?|\n", text)]
    lines = [_MARGIN.sub("", line, count=1) for line in lines]
    for start, read in _READERS:
        if any(map(start.match, lines)):
            try:
                return read(lines, literal)
            except (TreetraceError, ValueError) as error:
                kind = type(error) if isinstance(error, TreetraceError) else TreetraceError
                raise kind(f"{file}: {error}") from None
    raise TreetraceError(
        f"{file}: this is neither what print() shows of an rpart tree, nor what scikit-learn's export_text() "
        "gives. Paste the whole of one or, if the file is a spec, end its name in .yaml."
    )
