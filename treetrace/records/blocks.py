"""Cutting text into blocks of whole records, by the csv module's rules for quotes."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from treetrace.model.errors import LimitError, TreetraceError
from treetrace.model.limits import MAX_RECORD_SIZE
from treetrace.records.source import CHUNK_BYTES, Source, UndecodableError


class Block(NamedTuple):
    """Whole records, each with its line end. `line` is the number of the first line in the file."""

    text: str
    line: int


def count_lines(text: str) -> int:
    return text.count("\n") or text.count("\r")


def too_long(source: Source, line: int) -> LimitError:
    return LimitError(
        f"{source.name}, line {line}: this record is past the limit of {MAX_RECORD_SIZE // 2**20} MB. "
        "Look there for a quote that is never closed, or for lost line ends."
    )


def unclosed_quote(name: str, line: int) -> TreetraceError:
    return TreetraceError(
        f"{name}, line {line}: a quote opens here and is never closed. Close it, or double a quote that is "
        'part of the text ("").'
    )


def cut_blocks(source: Source, pieces: Iterable[str], delimiter: str, line: int) -> Iterator[Block]:
    scanner = _QuoteScanner(delimiter)
    pending, scanned = "", 0
    try:
        for piece in pieces:
            pending += piece
            # Searching a long record again after every piece would take quadratic time.
            if scanned > CHUNK_BYTES and len(pending) < min(2 * scanned, MAX_RECORD_SIZE):
                continue
            if end := _end_within_limit(scanner, pending, scanned, source, line):
                block, pending = Block(pending[:end], line), pending[end:]
                line += count_lines(block.text)
                yield block
            scanned = len(pending)
    except UndecodableError:
        raise source.undecodable(line + count_lines(pending)) from None
    if pending:
        pending += "" if pending.endswith("\n") else "\n"
        end = _end_within_limit(scanner, pending, scanned, source, line)
        if end:
            yield Block(pending[:end], line)
        if end < len(pending):
            raise unclosed_quote(source.name, line + count_lines(pending[: scanner.last_opening(pending, end)]))


def _end_within_limit(scanner: "_QuoteScanner", text: str, unfinished: int, source: Source, line: int) -> int:
    """Where the last whole record ends. The first one is known to run on past `unfinished`."""
    end = scanner.end_of_records(text)
    if len(text) > MAX_RECORD_SIZE // 4:  # a character takes up to four bytes
        line_end = re.compile("[\r\n]").search(text, max(0, unfinished - 1)) if end else None
        if len(text[: line_end.start() if line_end else None].encode("utf-8", "surrogatepass")) > MAX_RECORD_SIZE:
            raise too_long(source, line)
    return end


class _QuoteScanner:
    def __init__(self, delimiter: str) -> None:
        self._breaks = delimiter + "\r\n"
        # Only a quote at the start of a cell opens it; `2" pipe` is plain text.
        self._quoted = re.compile(rf'"(?<![^{re.escape(self._breaks)}]")(?:[^"]++|"")*+"?')

    def end_of_records(self, text: str) -> int:
        """The index after the last line end outside quotes, or 0. A last CR may be half of a CRLF."""
        end = _after_line_end(text, 0, len(text) - text.endswith("\r"))
        if not end or '"' not in text:
            return end
        start = self._known_outside(text, end)
        return self._scan(text, start, end) or (start and self._scan(text, 0, start))

    def last_opening(self, text: str, start: int) -> int:
        return max(match.start() for match in self._quoted.finditer(text, start))

    def _known_outside(self, text: str, end: int) -> int:
        """A place near the end that is outside quotes whatever came before, or else 0.

        A lone quote in mid-cell either closes a quoted cell or is plain text, so just after it is one.
        """
        for _ in range(50):
            end = text.rfind('"', 0, end)
            if end <= 0:
                break
            if text[end - 1] not in self._breaks and text[end - 1] != '"' and text[end + 1] != '"':
                return end + 1
        return 0

    def _scan(self, text: str, start: int, stop: int) -> int:
        end = 0
        for quoted in self._quoted.finditer(text, start, stop):
            end = _after_line_end(text, start, quoted.start()) or end
            start = quoted.end()
        return _after_line_end(text, start, stop) or end


def _after_line_end(text: str, start: int, stop: int) -> int:
    feed = text.rfind("\n", start, stop)
    return max(feed, text.rfind("\r", max(feed, start), stop)) + 1
