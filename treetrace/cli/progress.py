"""A progress bar for long runs, on a terminal that the output is not using."""

import os
import stat
import time
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager

from treetrace.engine.sink import Sink
from treetrace.records.blocks import Block
from treetrace.records.table import Table

_PATIENCE = 0.5  # seconds before the bar appears
_INTERVAL = 0.1


@contextmanager
def with_progress(table: Table, sink: Sink | None) -> Iterator[Table]:
    # Output to a pipe may well end up on this terminal too, through `less` or `head`.
    if not os.isatty(2) or (sink is not None and not _is_off_screen(sink.descriptor)):
        yield table
        return
    with closing(_watched(table)) as blocks:
        yield table.with_blocks(blocks)


def _is_off_screen(descriptor: int) -> bool:
    mode = os.fstat(descriptor).st_mode
    return stat.S_ISREG(mode) or (stat.S_ISCHR(mode) and not os.isatty(descriptor))


def _watched(table: Table) -> Generator[Block, None, None]:
    due = time.monotonic() + _PATIENCE
    for block in table.blocks:
        yield block
        if time.monotonic() > due:
            yield from _with_bar(table)


def _with_bar(table: Table) -> Iterator[Block]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    source = table.source
    columns = (
        BarColumn(),
        TaskProgressColumn(),
        TextColumn("{task.fields[lines]:,} lines"),
        TimeElapsedColumn(),
    )
    # Without a thread of its own to refresh it, since workers may yet be forked.
    with Progress(*columns, console=Console(stderr=True), transient=True, auto_refresh=False) as bar:
        task = bar.add_task("", total=source.size if source else None, lines=0)
        due = 0.0
        for block in table.blocks:
            if time.monotonic() > due:
                done = source.position() if source and source.size else 0
                bar.update(task, completed=done, lines=block.line, refresh=True)
                due = time.monotonic() + _INTERVAL
            yield block
