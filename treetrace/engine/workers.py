"""Worker processes. The parent deals blocks round in turn, and the workers write the output themselves.

Two tokens go round the ring of workers: the next row number, and the turn to write. Each process holds
only its own ends of the pipes, so when one dies, the others see end-of-file and stop too.
"""

import multiprocessing
import os
import signal
from collections.abc import Iterator
from contextlib import suppress
from itertools import cycle
from multiprocessing.connection import Connection
from typing import Any, NamedTuple, TypeVar

from treetrace.engine.sink import Sink
from treetrace.engine.stream import Plan, Share, start_job
from treetrace.model.errors import TreetraceError
from treetrace.records.blocks import Block
from treetrace.records.rows import Batch

R = TypeVar("R")
_HELD_BYTES = 2**23  # with this much output in hand, a worker waits for its turn before it makes more


class _Ends(NamedTuple):
    blocks: Connection
    report: Connection
    row_in: Connection
    row_out: Connection
    turn_in: Connection
    turn_out: Connection


def run_in_workers(plan: Plan[R], blocks: Iterator[Block], sink: Sink | None, count: int, row: int) -> list[Share[R]]:
    inboxes, reports, rows, turns = ([multiprocessing.Pipe(duplex=False) for _ in range(count)] for _ in range(4))
    everything = [end for pipes in (inboxes, reports, rows, turns) for pipe in pipes for end in pipe]
    senders, receivers = [pipe[1] for pipe in inboxes], [pipe[0] for pipe in reports]
    rows[0][1].send(row)
    turns[0][1].send_bytes(b"")
    # Wrapped as a connection, the output's descriptor also reaches a process that is spawned.
    output = Connection(os.dup(sink.descriptor), readable=False) if sink else None
    processes = []
    try:
        for i, after in enumerate([*range(1, count), 0]):
            ends = _Ends(inboxes[i][0], reports[i][1], rows[i][0], rows[after][1], turns[i][0], turns[after][1])
            processes.append(_start(plan, ends, everything, sink, output))
        for end in {*everything} - {*senders, *receivers}:
            end.close()
        return _deal(blocks, senders, receivers)
    finally:
        for process in processes:
            process.kill()
            process.join()
        for end in [*everything, output] if output else everything:
            end.close()


def _start(
    plan: Plan[R], ends: _Ends, everything: list[Connection], sink: Sink | None, output: Connection | None
) -> Any:
    is_forked = multiprocessing.get_start_method() == "fork"
    foreign = [end for end in everything if end not in ends] if is_forked else []
    process = multiprocessing.Process(target=_work, args=(plan, ends, foreign, sink, output), daemon=True)
    # A worker inherits this, so that Ctrl-C never reaches it: the parent ends it.
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        process.start()
    except OSError as error:
        raise TreetraceError(f"Cannot start a worker process: {error.strerror}. Try --jobs 1.") from None
    finally:
        signal.signal(signal.SIGINT, handler)
    return process


def _deal(blocks: Iterator[Block], senders: list[Connection], receivers: list[Connection]) -> list[Share[Any]]:
    """Send every block, and gather the shares. An error is raised once the blocks before it are written."""
    import fcntl

    for sender in senders:
        with suppress(AttributeError, OSError):  # Linux only: room for a few blocks keeps a worker busy
            fcntl.fcntl(sender.fileno(), fcntl.F_SETPIPE_SZ, 2**20)
    unreadable: list[Exception] = []
    try:
        with suppress(BrokenPipeError):
            for sender, block in zip(cycle(senders), blocks):
                sender.send(block)
    except TreetraceError as error:
        unreadable.append(error)
    for sender in senders:
        with suppress(BrokenPipeError):
            sender.send(None)
        sender.close()
    reports = [_report_of(receiver) for receiver in receivers]
    for failure in [*(report for report in reports if isinstance(report, Exception)), *unreadable]:
        raise failure
    if None in reports:
        raise TreetraceError("A worker process died, so the output is not complete. Check the memory, or try --jobs 1.")
    return reports


def _report_of(receiver: Connection) -> Any:
    try:
        return receiver.recv()
    except (EOFError, OSError):
        return None


def _work(plan: Plan[R], ends: _Ends, foreign: list[Connection], sink: Sink | None, output: Connection | None) -> None:
    for end in foreign:
        end.close()
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    report: object
    try:
        report = _Worker(plan, ends, sink._replace(descriptor=output.fileno()) if sink and output else None).run()
    except (EOFError, OSError):
        report = None  # a neighbour or the parent has gone
    except Exception as error:
        report = error
    for end in (ends.blocks, ends.row_out, ends.turn_out):
        end.close()
    with suppress(OSError):
        ends.report.send(report)


class _Worker:
    def __init__(self, plan: Plan[Any], ends: _Ends, sink: Sink | None) -> None:
        self.job, self.parser = start_job(plan)
        self.ends = ends
        self.sink = sink

    def run(self) -> Share[Any]:
        for block in iter(self.ends.blocks.recv, None):
            self.write_in_turn(self.outputs(self.parser.batches(block)))
        return Share(self.job.result(), self.parser.blank_rows)

    def outputs(self, batches: Iterator[Batch]) -> Iterator[str]:
        row = 0
        if self.job.numbered:
            parsed = list(batches)
            row, batches = self.ends.row_in.recv(), iter(parsed)
            with suppress(BrokenPipeError):  # the next worker may have finished
                self.ends.row_out.send(row + sum(len(batch.lines) for batch in parsed))
        for batch in batches:
            yield self.job.process(batch, row)
            row += len(batch.lines)

    def write_in_turn(self, outputs: Iterator[str]) -> None:
        if self.sink is None:
            for _ in outputs:
                pass
            return
        held, size = [], 0
        for output in outputs:
            held.append(self.sink.encode(output))
            if (size := size + len(output)) > _HELD_BYTES:
                break
        self.ends.turn_in.recv_bytes()
        for data in held:
            self.sink.write_bytes(data)
        for output in outputs:
            self.sink.write(output)
        with suppress(BrokenPipeError):
            self.ends.turn_out.send_bytes(b"")
