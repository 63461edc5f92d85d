"""Records from a file, a pipe or `--set`: what every command that takes records opens."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace

from treetrace.model.notation import quoted
from treetrace.model.tree import Tree
from treetrace.records.blocks import Block, cut_blocks
from treetrace.records.cells import RowReader
from treetrace.records.columns import Wanted, explain_mismatch, match_columns, resolve_options
from treetrace.records.header import Layout, find_header
from treetrace.records.options import ReadOptions
from treetrace.records.rows import Batch, RowParser, join_cells
from treetrace.records.source import CHUNK_BYTES, Source


@dataclass(frozen=True)
class Table:
    """`blocks` can be read once."""

    layout: Layout
    blocks: Iterator[Block]
    options: ReadOptions
    source: Source | None = None

    def batches(self) -> Iterator[Batch]:
        """For a job that runs in one process. Others go through `engine.stream`."""
        parser = RowParser(self.layout)
        return (batch for block in self.blocks for batch in parser.batches(block))

    def with_blocks(self, blocks: Iterator[Block]) -> "Table":
        return replace(self, blocks=blocks)


def wanted_by(*trees: Tree, also: tuple[str, ...] = ()) -> Wanted:
    """The columns that trees read, and `also` others, such as the truth. Fallbacks' own may be absent."""
    required = dict.fromkeys([*(name for tree in trees for name in tree.required_features), *also])
    optional = dict.fromkeys(name for tree in trees for name in tree.used_features if name not in required)
    return Wanted(list(required), list(optional))


def row_reader(tree: Tree, layout: Layout, options: ReadOptions) -> RowReader:
    columns = {name: layout.columns[name] for name in tree.used_features if name in layout.columns}
    return RowReader(tree, columns, options, layout.delimiter)


@contextmanager
def open_table(path: str, wanted: Wanted, options: ReadOptions, chunk_bytes: int = CHUNK_BYTES) -> Iterator[Table]:
    """`-` is standard input."""
    with closing(Source(path, options.encoding, chunk_bytes)) as source:
        layout, pieces, line = find_header(source, wanted, options)
        yield Table(layout, cut_blocks(source, pieces, layout.delimiter, line), options, source)


def one_record(cells: Mapping[str, str], wanted: Wanted, options: ReadOptions) -> Table:
    """Names match as headers do, and what is not set is missing."""
    header, delimiter = list(cells), options.delimiter or ","
    sought, _ = resolve_options(wanted, options)
    match = match_columns(header, sought, set())
    if match.doubled:
        raise explain_mismatch("--set", header, sought, match)
    layout = Layout("--set", delimiter, header, join_cells(header, delimiter), match.columns, is_typed=True)
    text = join_cells(cells.values(), delimiter)
    return Table(layout, iter([Block((text if text.strip() else quoted(text)) + "\n", 1)]), options)
