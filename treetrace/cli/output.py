"""Choosing a command's format and writing its output. Data goes to stdout, and all else to stderr."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any

from treetrace.engine.sink import OutputClosedError, Sink
from treetrace.interop.models import MODEL_EXTENSIONS
from treetrace.model.errors import TreetraceError, did_you_mean
from treetrace.render.files import open_sink
from treetrace.render.text import Palette

_FORMATS_BY_EXTENSION = {".txt": "text", ".md": "markdown", ".ndjson": "jsonl", ".yml": "yaml"}
_KNOWN_FORMATS = ("text", "csv", "tsv", "json", "jsonl", "markdown", "yaml", "xlsx", "parquet", "html")
_WRITE_SIZE = 2**16


def choose_format(given: str | None, output: Path | None, formats: Sequence[str]) -> str:
    """What --format says, or else the extension of -o, or else the first of the command's formats."""
    choices = ", ".join(formats)
    if given is not None:
        if given.lower() not in formats:
            raise TreetraceError(f'--format takes {choices}, not "{given}".{did_you_mean(given, formats)}')
        return given.lower()
    extension = output.suffix.lower() if output else ""
    implied = _FORMATS_BY_EXTENSION.get(extension, extension[1:])
    if implied in _KNOWN_FORMATS and implied not in formats and implied != "text":
        raise TreetraceError(f"This command cannot write {extension}. Name another file, or give --format: {choices}.")
    return implied if implied in formats else formats[0]


def sparing_inputs(
    command: Callable[..., None], may_replace: Callable[[dict[str, Any]], str | None] | None
) -> Callable[..., None]:
    """The command, refusing an output file that would destroy an input or that nothing could read."""

    @wraps(command)
    def checked(**arguments: Any) -> None:
        output: Any = arguments.get("output")
        if output and output.suffix.lower() == ".gz":
            raise TreetraceError(f"treetrace does not compress. Leave out -o, and add: | gzip > {output}")
        for name, given in arguments.items() if output and output.is_file() else ():
            is_input = name != "output" and (isinstance(given, Path) or (name == "path" and given is not None))
            if is_input and _is_same_file(given, output) and not (may_replace and may_replace(arguments) == name):
                raise TreetraceError(f"{output} is an input, and this output would not hold all of it. Name another.")
        command(**arguments)

    return checked


def check_spec_name(output: Path | None) -> None:
    """For commands that write a spec."""
    if output and output.suffix.lower() in MODEL_EXTENSIONS:
        raise TreetraceError(f"{output} would be read as a model, not as a spec. End its name in .yaml or .json.")


def _is_same_file(given: str | Path, output: Path) -> bool:
    return Path(given).exists() and output.samefile(given)


def palette_for(descriptor: int) -> Palette:
    return Palette(os.isatty(descriptor) and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb")


def output_palette(output: Path | None) -> Palette:
    return palette_for(1) if output is None else Palette()


def for_format(sink: Sink, format: str) -> Sink:
    """Text is escaped as it is made. Data holds users' text as it is, which a terminal must not obey."""
    return sink._replace(defuse=format != "text" and os.isatty(sink.descriptor))


def write_output(pieces: Iterable[str], output: Path | None, format: str = "text") -> None:
    with open_sink(output) as opened:
        sink = for_format(opened, format)
        held: list[str] = []
        size = 0
        for piece in pieces:
            held.append(piece)
            if (size := size + len(piece)) > _WRITE_SIZE:
                sink.write("".join(held))
                held, size = [], 0
        sink.write("".join(held))


def tell(text: str) -> None:
    """Write to standard error. If that cannot be done, there is nowhere to say so."""
    with suppress(OutputClosedError, TreetraceError):
        Sink(2, "standard error").write(text)
