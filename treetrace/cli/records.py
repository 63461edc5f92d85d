"""RECORDS and the options for reading it, for every command that takes records."""

import inspect
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import wraps
from typing import Annotated, Any

from typer import Argument, Option

from treetrace.cli.options import Absent, Column
from treetrace.cli.output import tell
from treetrace.cli.progress import with_progress
from treetrace.engine.sink import Sink
from treetrace.model.errors import TreetraceError, did_you_mean
from treetrace.records.columns import Wanted
from treetrace.records.options import ReadOptions
from treetrace.records.table import Table, one_record, open_table
from treetrace.render.text import paragraph

_NAMED_DELIMITERS = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}


@dataclass(frozen=True)
class Records:
    """Each field is a command-line parameter. See `takes_records`."""

    path: Annotated[str | None, Argument(metavar="[RECORDS]", help="A CSV file (or .gz), or - for standard input.")] = (
        None
    )
    cells: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="Give one record instead. Repeatable.")
    ] = None
    column: Column = None
    absent: Absent = None
    missing: Annotated[
        list[str] | None, Option("--missing", metavar="TEXT", help="Another cell text that means missing.")
    ] = None
    delimiter: Annotated[
        str | None,
        Option("--delimiter", metavar="CHAR", help="What separates cells. Default: found from the header."),
    ] = None
    decimal: Annotated[str | None, Option("--decimal", metavar=".|,", help="The decimal mark.")] = None
    date_format: Annotated[
        str | None, Option("--date-format", metavar="FORMAT", help="How dates are written, like %d/%m/%Y.")
    ] = None
    encoding: Annotated[str | None, Option("--encoding", metavar="NAME", help="Default: UTF-8.")] = None
    jobs: Annotated[
        int | None,
        Option("--jobs", "-j", min=1, metavar="N", help="Processes for large input. Default: the usable cores."),
    ] = None

    @property
    def given(self) -> bool:
        """For commands that also work without records. Those read a pipe only when RECORDS is `-`."""
        return self.path is not None or bool(self.cells)

    @contextmanager
    def open(self, wanted: Wanted, sink: Sink | None = None) -> Iterator[Table]:
        """`sink` is where output goes while the records are read: a progress bar must not mix with it."""
        if self.cells:
            yield self._one_record(wanted)
            return
        if self.path is None and os.isatty(0):
            raise TreetraceError("There are no records. Name a CSV file, pipe one in, or give --set name=value.")
        with (
            open_table(self.path or "-", wanted, self.options()) as table,
            with_progress(table, sink) as watched,
        ):
            if sink and table.source and table.source.is_file_of(sink.descriptor):
                raise TreetraceError(f"{table.layout.name} is also the output. To replace it safely, name it with -o.")
            yield watched

    def options(self) -> ReadOptions:
        decimal = {"point": ".", "dot": ".", "comma": ","}.get(self.decimal or "", self.decimal)
        if decimal not in (None, ".", ","):
            raise TreetraceError(f'--decimal takes "." or ",", not "{decimal}".')
        delimiter = _NAMED_DELIMITERS.get(self.delimiter or "", self.delimiter)
        if delimiter is not None and (len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0'):
            raise TreetraceError(f'--delimiter takes one ASCII character, like ";", or "tab"; not "{delimiter}".')
        if self.date_format is not None:
            _check_date_format(self.date_format)
        columns, absent = pairs(self.column, "--column", "feature=header"), tuple(self.absent or ())
        return ReadOptions(
            delimiter, self.encoding, decimal, self.date_format, tuple(self.missing or ()), columns, absent
        )

    def _one_record(self, wanted: Wanted) -> Table:
        if self.path is not None:
            raise TreetraceError(f"Give either {self.path} or --set, not both.")
        names = [*wanted.required, *wanted.optional]
        table = one_record(pairs(self.cells, "--set", "name=value", names), wanted, self.options())
        for index, name in enumerate(table.layout.header):
            if index not in table.layout.columns.values():
                tell(paragraph(f'Warning: the tree does not use "{name}".{did_you_mean(name, names)}'))
        return table


def pairs(texts: Sequence[str] | None, option: str, form: str, names: Sequence[str] = ()) -> dict[str, str]:
    """The values of a repeated `name=value` option. One of the known `names` may itself hold `=`."""
    found: dict[str, str] = {}
    for text in texts or ():
        name = max((name for name in names if text.startswith(name + "=")), key=len, default=text.partition("=")[0])
        if name == text or not name.strip():
            raise TreetraceError(f'{option} takes {form}, not "{text}".')
        if name in found:
            raise TreetraceError(f'{option} names "{name}" twice. Keep one.')
        found[name] = text[len(name) + 1 :]
    return found


def _check_date_format(date_format: str) -> None:
    day = datetime(2013, 11, 28)
    try:
        if datetime.strptime(day.strftime(date_format), date_format).date() == day.date():
            return
    except (ValueError, re.error):
        pass
    raise TreetraceError(f'--date-format takes a form with day, month and year, like "%d/%m/%Y"; not "{date_format}".')


def takes_records(command: Callable[..., None]) -> Callable[..., None]:
    """Spread a command's parameter `records: Records` into one for each field, as typer wants them."""
    fields = inspect.signature(Records).parameters

    @wraps(command)
    def spread(**arguments: Any) -> None:
        records = Records(**{name: arguments.pop(name) for name in fields})
        command(records=records, **arguments)

    own = [parameter for name, parameter in inspect.signature(command).parameters.items() if name != "records"]
    parameters = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in (*own, *fields.values())]
    spread.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    spread.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return spread
