"""Running a job over a table, block by block, with the output in input order."""

import gc
import os
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Generic, NamedTuple, Protocol, TypeVar

from treetrace.engine.sink import Sink
from treetrace.records.blocks import Block
from treetrace.records.header import Layout
from treetrace.records.rows import Batch, RowParser
from treetrace.records.table import Table

R = TypeVar("R", covariant=True)

SMALL_INPUT = 2**21
"""Starting workers takes about as long as routing this many bytes."""
_MAX_WORKERS = 24  # one parent cannot feed more, and each takes ten file descriptors while they start


class Job(Protocol[R]):
    """Each process makes its own, so the factory and the result must pickle."""

    numbered: bool
    """Whether `process` uses `first_row`. Workers must then wait for each other's counts."""

    def prepare(self, records: int) -> None:
        """About so many records are coming."""

    def process(self, batch: Batch, first_row: int) -> str:
        """The batch's output."""

    def result(self) -> R: ...


class Share(NamedTuple, Generic[R]):
    """What one process did."""

    result: R
    blank_rows: int


class Plan(NamedTuple, Generic[R]):
    make_job: Callable[[], Job[R]]
    layout: Layout
    records: int
    """About how many each process can expect."""


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run(
    table: Table,
    make_job: Callable[[], Job[R]],
    sink: Sink | None = None,
    jobs: int | None = None,
    small_input: int = SMALL_INPUT,
) -> list[Share[R]]:
    """One share for each process that took part. Small input, and the start of a pipe, needs no workers."""
    first = next(table.blocks, None)
    blocks = chain([first], table.blocks) if first else iter(())
    size = (table.source.size if table.source else None) or 0
    # Workers write to the output themselves, through a descriptor that only POSIX can hand them.
    workers = min(jobs or usable_cores(), _MAX_WORKERS)
    workers = workers if os.name == "posix" else 1
    records = size * (first.text.count("\n") + 1) // len(first.text) if first else 0
    plan = Plan(make_job, table.layout, records // workers if size > small_input else records)
    shares, next_row = [], 1
    if workers == 1 or size <= small_input:
        share, next_row = _run_here(plan, blocks if workers == 1 else _up_to(blocks, small_input), sink)
        shares.append(share)
    if (more := next(blocks, None)) is not None:
        from treetrace.engine.workers import run_in_workers

        shares += run_in_workers(plan, chain([more], blocks), sink, workers, next_row)
    return shares


def start_job(plan: Plan[R]) -> tuple[Job[R], RowParser]:
    # The tree and its compiled code stay alive, and batches have no cycles: the collector would mostly waste its time.
    gc.freeze()
    gc.set_threshold(1_000_000)
    job = plan.make_job()
    job.prepare(plan.records)
    return job, RowParser(plan.layout)


def _run_here(plan: Plan[R], blocks: Iterator[Block], sink: Sink | None) -> tuple[Share[R], int]:
    job, parser = start_job(plan)
    row = 1
    for block in blocks:
        for batch in parser.batches(block):
            output = job.process(batch, row)
            row += len(batch.lines)
            if sink:
                sink.write(output)
    return Share(job.result(), parser.blank_rows), row


def _up_to(blocks: Iterator[Block], size: int) -> Iterator[Block]:
    while size > 0 and (block := next(blocks, None)):
        yield block
        size -= len(block.text)
