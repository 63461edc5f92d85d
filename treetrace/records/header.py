"""Finding the header, and with it the separator."""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

from treetrace.model.errors import TreetraceError
from treetrace.model.limits import MAX_RECORD_SIZE
from treetrace.model.numbers import is_number
from treetrace.records.blocks import too_long, unclosed_quote
from treetrace.records.columns import Match, Wanted, explain_mismatch, match_columns, resolve_options
from treetrace.records.options import ReadOptions
from treetrace.records.source import Source, UndecodableError

_SEARCHED_LINES = 200
_TELLING_RECORDS = 5
_HEADER_LINES = 100  # a header's cells may hold line breaks, but an open quote must not swallow the file


@dataclass(frozen=True)
class Layout:
    """How a file's rows are laid out. `columns` has the index of each wanted column that is there."""

    name: str
    delimiter: str
    header: list[str]
    header_text: str
    columns: Mapping[str, int]
    skipped: int = 0
    """Rows above the header."""
    trailing: int = 0
    """How many separators end each record beyond the header's, as the first records show."""
    is_typed: bool = False
    """The one record was given with --set."""

    @property
    def has_label(self) -> bool:
        """Whether the first column can name a record: it is not one that the job reads."""
        return 0 not in self.columns.values() and not self.is_typed

    @property
    def keeps_empty_cells(self) -> bool:
        """Whether a row of empty cells is a record. Where the job reads every column, it may well be one."""
        return self.is_typed or len({*self.columns.values()}) == len(self.header)


class _Row(NamedTuple):
    start: int
    end: int
    delimiter: str
    cells: list[str]
    match: Match

    def rank(self) -> tuple[int, int, int]:
        return -len(self.match.lacking), len(self.match.columns), len(self.cells)


class _Lines:
    """The first lines of the text, fetched no sooner than needed: a slow pipe must not be waited for."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.pieces = source.pieces()
        self.lines: list[str] = []
        self.partial = ""

    def starting_at(self, index: int) -> Iterator[str]:
        while index < len(self.lines) or self._fetch():
            yield self.lines[index]
            index += 1

    def rest(self, index: int) -> Iterator[str]:
        return chain(["".join(self.lines[index:]) + self.partial], self.pieces)

    def _fetch(self) -> bool:
        known = len(self.lines)
        try:
            for piece in self.pieces:
                self._add(piece if self.lines or self.partial else piece.removeprefix("\ufeff"))
                if len(self.lines) > known:
                    return True
        except UndecodableError:
            raise self.source.undecodable(len(self.lines) + 1 + self.partial.endswith("\r")) from None
        if self.partial:
            self.lines.append(self.partial)
            self.partial = ""
        return len(self.lines) > known

    def _add(self, piece: str) -> None:
        may_end = "\n" in piece or "\r" in piece or self.partial.endswith("\r")
        self.partial += piece
        if may_end:
            self.lines += io.StringIO(self.partial, newline="").readlines()
            self.partial = "" if self.lines[-1].endswith("\n") else self.lines.pop()
        if len(self.partial) > MAX_RECORD_SIZE:
            raise too_long(self.source, len(self.lines) + 1)


def find_header(source: Source, wanted: Wanted, options: ReadOptions) -> tuple[Layout, Iterator[str], int]:
    """The layout, the text below the header, and the number of that text's first line."""
    finder = _Finder(source, wanted, options)
    header = finder.header()
    text = "".join(finder.lines.lines[header.start : header.end]).rstrip("\r\n")
    if "\0" in text:
        raise source.undecodable(header.start + 1)
    if header.match.lacking or header.match.doubled:
        finder.check_quotes(header)
        raise explain_mismatch(f"{source.name}, line {header.start + 1}", header.cells, finder.sought, header.match)
    trailing = finder.trailing_separators(header)
    layout = Layout(source.name, header.delimiter, header.cells, text, header.match.columns, header.start, trailing)
    return layout, finder.lines.rest(header.end), header.end + 1


class _Finder:
    def __init__(self, source: Source, wanted: Wanted, options: ReadOptions) -> None:
        self.lines = _Lines(source)
        self.sought, self.required = resolve_options(wanted, options)
        # The first serves for a file of one column.
        self.delimiters = options.delimiter or (";,\t|" if options.decimal == "," else ",;\t|")
        csv.field_size_limit(2**31 - 1)

    def header(self) -> _Row:
        """The first row that names all the required columns, or else the one that comes nearest."""
        best = None
        widths = set()
        for row in islice(self.rows(0), _SEARCHED_LINES):
            # Below rows of its own width, one with numbers in it is a record that happens to hold the name.
            filled = sum(map(bool, row.cells))
            if filled > 1 and filled in widths and any(map(is_number, row.cells)):
                continue
            if not row.match.lacking:
                return self.below_title(row)
            widths.add(filled)
            if best is None or row.rank()[:2] > best.rank()[:2] or len(best.cells) == 1 < len(row.cells):
                best = row
        if best is None:
            raise TreetraceError(f"{self.lines.source.name} is empty. It needs a header, then a row for each record.")
        return best

    def below_title(self, row: _Row) -> _Row:
        """A title may be the name of a tree's one feature. Then the row below is the header."""
        if not self.required or sum(map(bool, row.cells)) > 1:
            return row
        below = next(self.rows(row.end), None)
        is_header = below and not below.match.lacking and sum(map(bool, below.cells)) > 1
        return below if below and is_header else row

    def rows(self, start: int) -> Iterator[_Row]:
        """Each row that is not blank, split in the way that fits best."""
        for index, line in enumerate(self.lines.starting_at(start), start):
            if index == 0 and (declared := re.fullmatch(r'"?sep=([ -~\t])"?[,;\t]*\s*', line, re.IGNORECASE)):
                self.delimiters = declared[1] if len(self.delimiters) > 1 else self.delimiters
            elif line.strip(self.delimiters + ' "\r\n'):
                splits = [self.split(index, delimiter) for delimiter in self.delimiters if delimiter in line]
                splits = [row for row in splits if len(row.cells) > 1] or [self.split(index, self.delimiters[0])]
                yield max(splits, key=_Row.rank)
            elif index > start + 100_000:
                return

    def trailing_separators(self, header: _Row) -> int:
        """One record with an extra, empty cell may be a broken one. Several in a row show the file's style."""
        self.delimiters, width = header.delimiter, len(header.cells)
        surplus = set()
        for row in islice(self.rows(header.end), _TELLING_RECORDS):
            if len(row.cells) <= width or "".join(row.cells[width:]).strip():
                return 0
            surplus.add(len(row.cells) - width)
        return min(surplus, default=0)

    def split(self, index: int, delimiter: str) -> _Row:
        reader = csv.reader(islice(self.lines.starting_at(index), _HEADER_LINES), delimiter=delimiter)
        cells = next(reader)
        match = match_columns(cells, self.sought, self.required)
        return _Row(index, index + reader.line_num, delimiter, cells, match)

    def check_quotes(self, row: _Row) -> None:
        if row.end - row.start > 1 and "".join(self.lines.lines[row.start : row.end]).count('"') % 2:
            raise unclosed_quote(self.lines.source.name, row.start + 1)
