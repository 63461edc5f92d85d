"""PNG and PDF, through matplotlib. No window opens, and the user's matplotlibrc changes nothing."""

import io
import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib
from matplotlib.artist import Artist
from matplotlib.backend_bases import GraphicsContextBase, RendererBase
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import BoxStyle
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

from treetrace.model.errors import LimitError
from treetrace.render.picture.colours import WHITE, mix
from treetrace.render.picture.fonts import Lettering, text_width
from treetrace.render.picture.scene import Box, Group, Scene, Text, Wire

_PIXELS_PER_INCH = 96
_MOST_PIXELS = 64_000_000
_LONGEST_PNG = 65_000
_LONGEST_PDF = 200 * _PIXELS_PER_INCH  # readers refuse a longer page
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


@contextmanager
def styled() -> Iterator[None]:
    """Make and save figures within this. `$` is then no formula, and the same input gives the same file."""
    logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)  # it reports each borrowed font's lack of bold
    with matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(
            {
                "text.parse_math": False,
                "text.hinting": "none",
                "svg.fonttype": "none",
                "svg.hashsalt": "treetrace",
                "pdf.fonttype": 42,
            }
        )
        yield


def figure_bytes(figure: Figure, format: str, zoom: float = 2, tight: bool = False) -> bytes:
    file = io.BytesIO()
    crop = {"bbox_inches": "tight", "pad_inches": 0.2} if tight else {}
    figure.savefig(file, format=format, dpi=_PIXELS_PER_INCH * zoom, metadata=_UNDATED.get(format), **crop)  # type: ignore[arg-type]
    return file.getvalue()


def scene_bytes(scene: Scene, format: str, spell: Lettering) -> bytes:
    longest = max(scene.width, scene.height)
    zoom = min(2, math.sqrt(_MOST_PIXELS / (scene.width * scene.height)), _LONGEST_PNG / longest)
    if format == "png" and zoom < 0.75:
        raise LimitError(
            f"At {scene.width:,.0f} by {scene.height:,.0f} pixels, this picture is too large for a readable PNG. "
            "Write .svg or .pdf, or fold the tree with --depth."
        )
    inches = min(1, _LONGEST_PDF / longest if format == "pdf" else 1) / _PIXELS_PER_INCH
    with styled():
        figure = Figure((scene.width * inches, scene.height * inches))
        figure.add_artist(_Painter(scene, spell.families, inches * 72))
        return figure_bytes(figure, format, zoom)


class _Painter(Artist):
    """One artist for the whole scene: an artist for each shape would take several times as long."""

    def __init__(self, scene: Scene, families: list[str], points: float) -> None:
        super().__init__()
        self._scene = scene
        self._families = families
        self._points = points
        """In one of the scene's pixels."""

    def draw(self, renderer: RendererBase) -> None:
        scale = float(renderer.points_to_pixels(self._points))  # type: ignore[arg-type]
        for group in self._scene.groups:
            x, y = group.origin
            transform = Affine2D().translate(x, y - self._scene.height).scale(scale, -scale)
            for shape in group.shapes:
                pen = renderer.new_gc()
                pen.set_snap(False)
                if isinstance(shape, Text):
                    self._write(renderer, pen, transform, shape, group)
                else:
                    self._paint(renderer, pen, transform, shape, group)
                pen.restore()

    def _write(self, renderer: RendererBase, pen: GraphicsContextBase, to: Affine2D, text: Text, group: Group) -> None:
        x, y = to.transform((text.x - text.anchor * text_width(text.text, text.size, text.bold), text.y))
        y = renderer.get_canvas_width_height()[1] - y if renderer.flipy() else y
        font = FontProperties(self._families, weight="bold" if text.bold else "normal", size=text.size * self._points)
        pen.set_foreground(_faded(text.fill, group))
        renderer.draw_text(pen, x, y, text.text, font, 0)

    def _paint(
        self, renderer: RendererBase, pen: GraphicsContextBase, to: Affine2D, shape: Box | Wire, group: Group
    ) -> None:
        pen.set_linewidth(shape.thickness * self._points if shape.stroke else 0)
        pen.set_foreground(_faded(shape.stroke or WHITE, group))
        if isinstance(shape, Box):
            outline = BoxStyle.Round(pad=0, rounding_size=shape.radius)(*shape[:4], 1)
            renderer.draw_path(pen, outline, to, to_rgba(_faded(shape.fill, group)))
            return
        if shape.dashed:
            pen.set_dashes(0, [6 * self._points, 4 * self._points])
        renderer.draw_path(pen, _path(shape), to)


def _faded(colour: str, group: Group) -> str:
    return colour if group.opacity == 1 else mix(colour, WHITE, 1 - group.opacity)


def _path(wire: Wire) -> Path:
    points: list[tuple[float, float]] = []
    codes = []
    for first, *others in wire.strokes:
        if points[-1:] != [first]:
            points.append(first)
            codes.append(Path.MOVETO)
        points += others
        codes += [Path.LINETO] if len(others) == 1 else [Path.CURVE4] * 3
    return Path(points, codes)
