"""A partition as a matplotlib figure, and as a file."""

from matplotlib.figure import Figure

from treetrace.analysis.tiles import tiled_features
from treetrace.render.picture.canvas import figure_bytes, styled
from treetrace.render.picture.fonts import Lettering
from treetrace.render.picture.partition.chart import Partition
from treetrace.render.picture.partition.rectangles import Rectangles
from treetrace.render.picture.partition.steps import Steps


def partition_bytes(partition: Partition, format: str, spell: Lettering) -> bytes:
    with styled():
        return figure_bytes(partition_figure(partition, spell), format, tight=True)


def partition_figure(partition: Partition, spell: Lettering) -> Figure:
    chart = (Steps if len(tiled_features(partition.tree)) == 1 else Rectangles)(partition, spell)
    chart.draw()
    chart.annotate()
    for text in chart.figure.findobj(lambda artist: hasattr(artist, "set_fontfamily")):
        text.set_fontfamily([*spell.families, "sans-serif"])  # type: ignore[attr-defined]
    return chart.figure
