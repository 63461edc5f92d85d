"""A picture in each of its formats. Those that need matplotlib import it only when they are asked for."""

from typing import NamedTuple

from treetrace.analysis.points import place_of, points_of
from treetrace.analysis.samples import Keeper
from treetrace.analysis.survey import Survey
from treetrace.analysis.tiles import tiled_features
from treetrace.model.errors import LimitError
from treetrace.model.tree import Tree
from treetrace.render.picture.diagram import OVERVIEW, Diagram
from treetrace.render.picture.graph_text import dot_text, mermaid_text

TEXT_WRITERS = {"dot": dot_text, "mmd": mermaid_text}


class Picture(NamedTuple):
    data: bytes
    notices: list[str]
    """What the user should be told about it."""


def tree_picture(diagram: Diagram, title: str, direction: str | None, format: str) -> Picture:
    if diagram.has_chosen_depth:
        return _written(diagram, title, direction, format)
    try:
        data, notices = _written(diagram, title, direction, format)
    except LimitError:  # a lopsided tree of few nodes can still be too large for a PNG
        diagram = Diagram(diagram.tree, None, diagram.traffic, diagram.record, whole=OVERVIEW)
        data, notices = _written(diagram, title, direction, format)
    return Picture(data, notices + [f"{diagram.folding} --depth shows more or less."] * bool(diagram.folding))


def _written(diagram: Diagram, title: str, direction: str | None, format: str) -> Picture:
    if format in TEXT_WRITERS:
        return Picture(TEXT_WRITERS[format](diagram, title, direction).encode(), [])
    from treetrace.render.picture.drawing import draw
    from treetrace.render.picture.fonts import Lettering
    from treetrace.render.picture.svg import svg_text

    spell = Lettering(embedded=format != "svg")
    scene = draw(diagram, spell, title, direction)
    if format == "svg":
        return Picture(svg_text(scene).encode(), [])
    from treetrace.render.picture.canvas import scene_bytes

    return Picture(scene_bytes(scene, format, spell), _escapes(spell.escaped))


def partition_picture(tree: Tree, title: str, records: Survey | None, marked: Survey | None, format: str) -> Picture:
    """The points come from `records`, and the record to mark from `marked`."""
    from treetrace.render.picture.fonts import Lettering
    from treetrace.render.picture.partition.chart import Partition
    from treetrace.render.picture.partition.figure import partition_bytes

    names, spell = tiled_features(tree), Lettering(embedded=format != "svg")
    partition = Partition(tree, title, points_of(tree, records, names) if records else None)
    if marked and marked.chosen:
        rows = Keeper(tree, marked.layout, marked.options).rows
        partition = partition._replace(record=marked.chosen, spot=place_of(rows, marked.chosen.cells, names))
    return Picture(partition_bytes(partition, format, spell), _escapes(spell.escaped) if format != "svg" else [])


def _escapes(characters: set[str]) -> list[str]:
    return [
        f'No installed font has "{example}", so it and its like are written as {ascii(example)[1:-1]}. '
        "Write .svg, which uses the reader's fonts."
        for example in sorted(characters)[:1]
    ]
