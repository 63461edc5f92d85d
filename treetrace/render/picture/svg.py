"""A scene as SVG. Its text stays text, which can be searched and copied, and its groups keep their names."""

import math
from html import escape

from treetrace.render.picture.colours import WHITE
from treetrace.render.picture.scene import Box, Group, Scene, Shape, Text, Wire

_FONTS = "Helvetica, Arial, 'Liberation Sans', 'DejaVu Sans', sans-serif"
_ANCHORS: dict[float, str] = {0: "", 0.5: ' text-anchor="middle"', 1: ' text-anchor="end"'}


def svg_text(scene: Scene) -> str:
    width, height = math.ceil(scene.width), math.ceil(scene.height)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        f'role="img" font-family="{_FONTS}" xml:space="preserve">\n<title>{escape(scene.title)}</title>\n'
        f'<rect width="{width}" height="{height}" fill="{WHITE}"/>\n{"".join(map(_group, scene.groups))}</svg>\n'
    )


def _group(group: Group) -> str:
    opacity = f' opacity="{group.opacity}"' if group.opacity < 1 else ""
    shapes = "".join(map(_shape, group.shapes))
    return f'<g id="{group.name}" transform="translate({_numbers(*group.origin)})"{opacity}>{shapes}</g>\n'


def _shape(shape: Shape) -> str:
    if isinstance(shape, Wire):
        dashes = ' stroke-dasharray="6 4"' * shape.dashed
        return f'<path d="{_path(shape)}" fill="none"{_stroke(shape)}{dashes}/>'
    start = f'x="{_numbers(shape.x)}" y="{_numbers(shape.y)}" fill="{shape.fill}"'
    if isinstance(shape, Text):
        weight = ' font-weight="bold"' * shape.bold
        return f'<text {start} font-size="{shape.size}"{weight}{_ANCHORS[shape.anchor]}>{escape(shape.text)}</text>'
    radius = f' rx="{shape.radius}"' if shape.radius else ""
    return f'<rect {start} width="{_numbers(shape.width)}" height="{_numbers(shape.height)}"{radius}{_stroke(shape)}/>'


def _stroke(shape: Box | Wire) -> str:
    return f' stroke="{shape.stroke}" stroke-width="{_numbers(shape.thickness)}"' if shape.stroke else ""


def _path(wire: Wire) -> str:
    parts, pen = [], None
    for first, *others in wire.strokes:
        parts += [f"M{_numbers(*first)}"] if first != pen else []
        parts.append(("L" if len(others) == 1 else "C") + " ".join(_numbers(*point) for point in others))
        pen = others[-1]
    return "".join(parts)


def _numbers(*values: float) -> str:
    return " ".join(f"{value:.1f}".removesuffix(".0") for value in values)
