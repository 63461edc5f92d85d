"""Shapes on a page, in CSS pixels from the top left. SVG, PNG and PDF all draw the same scene."""

from typing import NamedTuple, TypeAlias

from treetrace.render.picture.colours import INK

XY: TypeAlias = tuple[float, float]


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    fill: str
    stroke: str | None = None
    thickness: float = 1
    radius: float = 0


class Text(NamedTuple):
    """`y` is the baseline. `anchor` is the part of the text that lies left of `x`: 0, 0.5 or 1."""

    x: float
    y: float
    text: str
    size: float
    fill: str = INK
    bold: bool = False
    anchor: float = 0


class Wire(NamedTuple):
    """Each stroke is a line of two points, or a cubic curve of four. One that starts where the last ended joins it."""

    strokes: list[tuple[XY, ...]]
    stroke: str
    thickness: float
    dashed: bool = False


Shape: TypeAlias = Box | Text | Wire


class Group(NamedTuple):
    """Shapes, measured from `origin`. `name` lets a page find the group: `n7` is a node, and `e7` its edge."""

    name: str
    origin: XY
    shapes: list[Shape]
    opacity: float = 1


class Scene(NamedTuple):
    title: str
    width: float
    height: float
    groups: list[Group]
