"""What both kinds of partition share: axes, thresholds, legend, captions and the key of rules."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from treetrace.analysis.points import Points
from treetrace.analysis.samples import TracedRecord
from treetrace.analysis.tiles import tiled_features, tiles
from treetrace.logic.rules import RuleBook
from treetrace.model.tree import Tree
from treetrace.render.picture import wording
from treetrace.render.picture.colours import INK, MUTED, RULE, Colours
from treetrace.render.picture.fonts import Lettering, text_width
from treetrace.render.picture.partition.scales import Scale, tick_text
from treetrace.render.results import clause_phrases
from treetrace.render.text import plural, wrap

WIDTH, HEIGHT = 520, 340  # of the axes, in points
SIZE = 8.5  # of small text
HATCH: dict[str, Any] = {"facecolor": "none", "edgecolor": RULE, "hatch": "////", "linewidth": 0}
_KEYED_LEAVES = 16


class Partition(NamedTuple):
    """`record` is marked at `spot`, unless one of its values is missing or invalid."""

    tree: Tree
    title: str
    points: Points | None = None
    record: TracedRecord | None = None
    spot: Sequence[float] | None = None


class Chart:
    def __init__(self, partition: Partition, spell: Lettering) -> None:
        self.partition, self.tree, self.spell = partition, partition.tree, spell
        self.tiles, self.colours = tiles(self.tree), Colours(self.tree)
        self.results = wording.short_results(self.tree)
        self.dots = partition.points.dots if partition.points else []
        places = [dot.place for dot in self.dots] + ([partition.spot] if partition.spot else [])
        self.scales = [
            Scale(self.tree.features[name], [tile.spans[i] for tile in self.tiles], [place[i] for place in places])
            for i, name in enumerate(tiled_features(self.tree))
        ]
        self.figure = Figure((WIDTH / 72, HEIGHT / 72))
        self.axes = self.figure.add_axes((0, 0, 1, 1))
        self.axes.set(xlim=(self.scales[0].low, self.scales[0].high), xlabel=spell(self.scales[0].title))
        self.axes.yaxis.set_major_formatter(tick_text)
        self.axes.tick_params(labelsize=9, color=RULE, labelcolor=MUTED)
        self.axes.spines[:].set_color(RULE)
        self.scales[0].mark(self.axes.xaxis)
        self.legend: list[Artist] = []
        self.captions: list[str] = []
        self.footroom = 42.0
        self._headroom = self._elbow_room = 0.0

    def draw(self) -> None:
        raise NotImplementedError

    def annotate(self) -> None:
        """The title above, the legend and captions below, and the rules at the side."""
        if any(tile.leaf is None for tile in self.tiles):
            self.legend.append(Patch(label="undecided", **HATCH))
        if self.legend:
            place: dict[str, Any] = {
                "loc": "upper left",
                "bbox_to_anchor": (0, -self.footroom / HEIGHT),
                "borderaxespad": 0,
                "borderpad": 0,
            }
            self.axes.legend(
                handles=self.legend, ncols=5, frameon=False, fontsize=9, handletextpad=0.4, columnspacing=1, **place
            )
        if points := self.partition.points:
            self.captions.insert(0, _points_caption(points))
        if record := self.partition.record:
            self.captions += wording.record_caption(self.tree, record)
        lines = [line for caption in self.captions for line in wrap(self.spell(caption), 110)]
        below = self.footroom + 4 + 15 * math.ceil(len(self.legend) / 5)
        self._write("\n".join(lines), 0, -below, color=MUTED, size=SIZE, va="top")
        title = "\n".join(wrap(self.spell(self.partition.title), 64))
        self._write(title, 0, HEIGHT + self._headroom + 16, size=14, weight="bold", va="bottom")
        self._key()

    def label_thresholds(self, scale: Scale, side: str) -> None:
        """On the far side from the ordinary ticks, with every digit."""
        length = WIDTH if side == "top" else HEIGHT
        groups = scale.threshold_labels(length // 8)
        labels = {value: ", ".join(texts) for value, texts in groups.items()}
        widest = max((text_width(text, SIZE) for text in labels.values()), default=0)
        is_turned = side == "top" and len(scale.threshold_labels(int(length / (widest + 5)) or 1)) < len(labels)
        axis = self.axes.secondary_xaxis("top") if side == "top" else self.axes.secondary_yaxis("right")
        axis.set_ticks(list(labels), list(labels.values()))
        axis.tick_params(labelsize=SIZE, color=MUTED, labelcolor=INK, labelrotation=90 * is_turned)
        axis.spines[:].set_visible(False)
        if side == "top":
            self._headroom = widest if is_turned else 10
        else:
            self._elbow_room = widest
        if (labelled := sum(map(len, groups.values()))) < len(scale.thresholds):
            counts = f"{labelled or 'none'} of the {len(scale.thresholds):,}"
            self.captions.append(f"There is room to label {counts} thresholds of {scale.feature.name}.")

    def result_title(self) -> str:
        target = self.tree.target
        unit = " ".join(filter(None, [target.scale and f"× {target.scale}", target.unit]))
        return self.spell((target.name or "result") + f" ({unit})" * bool(unit))

    def dot_size(self) -> float:
        return 18 if len(self.dots) < 1000 else 7

    def _key(self) -> None:
        """Each leaf's rule, which also says who owns each border."""
        from_left = sorted(self.tiles, key=lambda tile: self.scales[0].reach(tile.spans[0]))
        leaves = list(dict.fromkeys(tile.leaf for tile in from_left if tile.leaf))
        if len(leaves) > _KEYED_LEAVES:
            return
        x, y, widest = WIDTH + 22 + self._elbow_room, float(HEIGHT), 0.0
        for rule in RuleBook(self.tree).rules(leaves):
            name = self.spell(f"Leaf {rule.leaf}: {self.results[rule.node]}")
            lines = wrap(map(self.spell, clause_phrases(rule.clauses)), 44)
            if y < 0:
                x, y, widest = x + widest + 18, HEIGHT, 0
            widest = max(widest, text_width(name, SIZE, True), *(text_width(line, SIZE) for line in lines))
            self._write(name, x, y - 8, size=SIZE, weight="bold")
            for line in lines:
                y -= 11
                self._write(line, x, y - 8, size=SIZE, color=MUTED)
            y -= 17

    def _write(self, text: str, x: float, y: float, color: str = INK, **style: Any) -> None:
        self.axes.text(x / WIDTH, y / HEIGHT, text, transform=self.axes.transAxes, color=color, **style)

    def mark_legend(self, label: str, marker: str, fill: str, edge: str, size: float = 6) -> None:
        style: dict[str, Any] = {"marker": marker, "markersize": size, "mfc": fill, "mec": edge}
        self.legend.append(Line2D([], [], linestyle="none", label=self.spell(label), **style))


def _points_caption(points: Points) -> str:
    whole = plural(points.records, "record")
    text = f"{whole}." if points.sampled == points.records else f"An even sample of {points.sampled:,} of the {whole}."
    lost = points.sampled - len(points.dots)
    return text + f" Not drawn, for a missing or invalid value: {lost:,}." * bool(lost)
