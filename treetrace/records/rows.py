"""A block of text to batches of rows. The csv module does it, unless splitting gives the same."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import repeat
from typing import NamedTuple

from treetrace.records.blocks import Block, unclosed_quote
from treetrace.records.header import Layout

BATCH_ROWS = 512  # few enough that a batch and its output stay in the processor's cache
_GROUPED_DIGITS = re.compile(r"_(?<=\d_)\d")


class Batch(NamedTuple):
    """Records of the header's width. `lines` has the text of each, without its line end."""

    lines: list[str]
    delimiter: str
    parsed: list[list[str]] | None = None
    bare: list[str] | None = None
    """Where rows are not `parsed`: the lines without their quotes, ready to be split."""
    float_safe: bool = False
    """No cell is like `1_0`, which `float` takes for a number."""
    malformed: list[str] | None = None
    """The cells of a record of another width. It is alone in its batch, and cut or padded in `lines`."""

    def rows(self, last_column: int = -2) -> Iterable[list[str]]:
        """The cells of each record. Those past `last_column`, if it is given, may be left as one."""
        if self.parsed is not None:
            return self.parsed
        return map(str.split, self.bare or self.lines, repeat(self.delimiter), repeat(last_column + 1))


def quote_cell(cell: str, delimiter: str) -> str:
    if delimiter in cell or '"' in cell or "\n" in cell or "\r" in cell:
        return '"' + cell.replace('"', '""') + '"'
    return cell


def join_cells(cells: Iterable[str], delimiter: str) -> str:
    return delimiter.join([quote_cell(cell, delimiter) for cell in cells])


class RowParser:
    """`blank_rows` counts the rows skipped so far."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.blank_rows = 0
        self._width = len(layout.header)
        self._named_width = max((index + 1 for index, title in enumerate(layout.header) if title.strip()), default=1)
        self._blank_line = layout.delimiter * (self._width - 1)
        self._not_structure = bytes(set(range(256)) - set(f'{layout.delimiter}"\r\n'.encode()))
        self._breaks_as_line_feeds = bytes.maketrans(f"{layout.delimiter}\r".encode(), b"\n\n")
        csv.field_size_limit(2**31 - 1)

    def batches(self, block: Block) -> Iterator[Batch]:
        float_safe = "_" not in block.text or not _GROUPED_DIGITS.search(block.text)
        plain = self._split_plainly(block.text)
        if plain is None:
            yield from self._parse(block, float_safe)
            return
        lines, bare = plain
        for start in range(0, len(lines), BATCH_ROWS):
            rows = slice(start, start + BATCH_ROWS)
            yield Batch(lines[rows], self.layout.delimiter, None, bare and bare[rows], float_safe)

    def _split_plainly(self, text: str) -> tuple[list[str], list[str] | None] | None:
        """The lines and, if they have quotes, the same without. None if the csv module is needed.

        The skeleton is the text's separators, quotes and line ends. It shows that each line has the
        header's width, and that no separator or line end stands between two quotes.
        """
        data = text.encode("utf-8", "surrogatepass")
        skeleton = data.translate(None, self._not_structure)
        has_quotes = '"' in text
        if has_quotes and not self._quotes_only_wrap_cells(data, skeleton):
            return None
        lines = text.splitlines()  # where it breaks at more than CR and LF, the skeleton will not match
        line_end = "\r\n" if text.endswith("\r\n") else text[-1]
        if skeleton.translate(None, b'"') != (self._blank_line + line_end).encode() * len(lines):
            return None
        bare = data.translate(None, b'"').decode("utf-8", "surrogatepass").splitlines() if has_quotes else None
        has_blank = self._blank_line in (bare or lines) if self._width > 1 else not all(map(str.strip, bare or lines))
        return None if has_blank else (lines, bare)

    def _quotes_only_wrap_cells(self, data: bytes, skeleton: bytes) -> bool:
        """Whether each cell with quotes has just two, and opens with one."""
        pairs = skeleton.count(b'""')
        if skeleton.count(b'"') != 2 * pairs:
            return False
        return pairs == data.translate(self._breaks_as_line_feeds).count(b'\n"') + data.startswith(b'"')

    def _parse(self, block: Block, float_safe: bool) -> Iterator[Batch]:
        delimiter, width = self.layout.delimiter, self._width
        lines: list[str] = []
        rows: list[list[str]] = []
        for text, cells in self._records(block):
            if len(cells) != width:
                fitted = (cells + [""] * width)[:width]
                text = join_cells(fitted, delimiter) if '"' in text else delimiter.join(fitted)
                if not self._differs_only_in_trailing_separators(cells):
                    if rows:
                        yield Batch(lines, delimiter, rows, float_safe=float_safe)
                    yield Batch([text], delimiter, [fitted], malformed=cells)
                    lines, rows = [], []
                    continue
                cells = fitted
            lines.append(text)
            rows.append(cells)
            if len(rows) == BATCH_ROWS:
                yield Batch(lines, delimiter, rows, float_safe=float_safe)
                lines, rows = [], []
        if rows:
            yield Batch(lines, delimiter, rows, float_safe=float_safe)

    def _records(self, block: Block) -> Iterator[tuple[str, list[str]]]:
        """The text and the cells of each record that is not blank."""
        lines = io.StringIO(block.text, newline="").readlines()
        reader = csv.reader(lines, delimiter=self.layout.delimiter)
        start, keeps_empty = 0, self.layout.keeps_empty_cells
        for cells in reader:
            end = reader.line_num
            text = lines[start] if end == start + 1 else self._spanning(lines[start:end], block.line + start)
            start = end
            if text.strip(" \r\n") and (any(cells) or (keeps_empty and len(cells) == self._width)):
                yield text.rstrip("\r\n"), cells
            else:
                self.blank_rows += 1

    def _spanning(self, lines: list[str], line: int) -> str:
        """A record of several lines must close its quotes properly, or else it has swallowed others."""
        try:
            next(csv.reader(lines, delimiter=self.layout.delimiter, strict=True))
        except csv.Error:
            raise unclosed_quote(self.layout.name, line) from None
        return "".join(lines)

    def _differs_only_in_trailing_separators(self, cells: list[str]) -> bool:
        if len(cells) < self._width:
            return len(cells) >= self._named_width
        return len(cells) - self._width <= self.layout.trailing and not "".join(cells[self._width :]).strip()
