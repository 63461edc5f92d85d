"""A tree on one feature as a step function, or on two as rectangles, over the records."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from matplotlib.artist import Artist
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import Normalize, to_hex
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from treetrace.analysis.points import Dot, Points
from treetrace.analysis.samples import TracedRecord
from treetrace.analysis.tiles import Tile, tiled_features, tiles
from treetrace.logic.rules import RuleBook
from treetrace.model.tree import Node, Tree
from treetrace.render.picture import wording
from treetrace.render.picture.canvas import figure_bytes, styled
from treetrace.render.picture.colours import ALERT, INK, MUTED, OTHER, RULE, WHITE, Colours, mix
from treetrace.render.picture.fonts import Lettering, text_width
from treetrace.render.picture.scales import Scale, drawable
from treetrace.render.results import clause_phrases
from treetrace.render.text import plural, wrap

_WIDTH, _HEIGHT = 520, 340  # of the axes, in points
_STEP = "#0b4f82"
_MARKERS = "o^sDvPX*"
_KEYED_LEAVES = 16
_SIZE = 8.5
_HATCH: dict[str, Any] = {"facecolor": "none", "edgecolor": RULE, "hatch": "////", "linewidth": 0}


class Partition(NamedTuple):
    """`record` is marked at `spot`, unless one of its values is missing or invalid."""

    tree: Tree
    title: str
    points: Points | None = None
    record: TracedRecord | None = None
    spot: Sequence[float] | None = None


def partition_bytes(partition: Partition, format: str, spell: Lettering) -> bytes:
    with styled():
        return figure_bytes(partition_figure(partition, spell), format, tight=True)


def partition_figure(partition: Partition, spell: Lettering) -> Figure:
    chart = (_Steps if len(tiled_features(partition.tree)) == 1 else _Rectangles)(partition, spell)
    chart.draw()
    chart.annotate()
    for text in chart.figure.findobj(lambda artist: hasattr(artist, "set_fontfamily")):
        text.set_fontfamily(spell.families)  # type: ignore[attr-defined]
    return chart.figure


class _Chart:
    def __init__(self, partition: Partition, spell: Lettering) -> None:
        self.partition, self.tree, self.spell = partition, partition.tree, spell
        self.tiles, self.colours = tiles(self.tree), Colours(self.tree)
        self.dots = partition.points.dots if partition.points else []
        places = [dot.place for dot in self.dots] + ([partition.spot] if partition.spot else [])
        self.scales = [
            Scale(self.tree.features[name], [tile.spans[i] for tile in self.tiles], [place[i] for place in places])
            for i, name in enumerate(tiled_features(self.tree))
        ]
        self.figure = Figure((_WIDTH / 72, _HEIGHT / 72))
        self.axes = self.figure.add_axes((0, 0, 1, 1))
        self.axes.set(xlim=(self.scales[0].low, self.scales[0].high), xlabel=spell(self.scales[0].title))
        self.axes.ticklabel_format(useOffset=False, scilimits=(-6, 12))
        self.axes.tick_params(labelsize=9, color=RULE, labelcolor=MUTED)
        self.axes.spines[:].set_color(RULE)
        self.scales[0].mark(self.axes.xaxis)
        self.legend: list[Artist] = []
        self.captions: list[str] = []
        self.footroom = 42.0
        self._headroom = 0.0

    def draw(self) -> None:
        raise NotImplementedError

    def annotate(self) -> None:
        """The title above, the legend and captions below, and the rules at the side."""
        if any(tile.leaf is None for tile in self.tiles):
            self.legend.append(Patch(label="undecided here", **_HATCH))
        if self.legend:
            place: dict[str, Any] = {
                "loc": "upper left",
                "bbox_to_anchor": (0, -self.footroom / _HEIGHT),
                "borderaxespad": 0,
                "borderpad": 0,
            }
            self.axes.legend(handles=self.legend, ncols=4, frameon=False, fontsize=9, handletextpad=0.5, **place)
        if points := self.partition.points:
            self.captions.insert(0, _points_caption(points))
        if record := self.partition.record:
            self.captions += wording.record_caption(self.tree, record)
        lines = [line for caption in self.captions for line in wrap(self.spell(caption), 110)]
        below = self.footroom + 4 + 15 * math.ceil(len(self.legend) / 4)
        self._write("\n".join(lines), 0, -below, color=MUTED, size=_SIZE, va="top")
        title = "\n".join(wrap(self.spell(self.partition.title), 64))
        self._write(title, 0, _HEIGHT + self._headroom + 16, size=14, weight="bold", va="bottom")
        self._key()

    def label_thresholds(self, scale: Scale, side: str) -> None:
        """On the far side from the ordinary ticks, with every digit."""
        length = _WIDTH if side == "top" else _HEIGHT
        widest = max((text_width(text, _SIZE) for text in scale.thresholds.values()), default=0)
        chosen = scale.spaced_thresholds(length // 8)
        is_turned = side == "top" and len(scale.spaced_thresholds(int(length / (widest + 5)) or 1)) < len(chosen)
        axis = self.axes.secondary_xaxis("top") if side == "top" else self.axes.secondary_yaxis("right")
        axis.set_ticks(list(chosen), list(chosen.values()))
        axis.tick_params(labelsize=_SIZE, color=MUTED, labelcolor=INK, labelrotation=90 * is_turned)
        axis.spines[:].set_visible(False)
        if side == "top":
            self._headroom = widest if is_turned else 10
        if len(chosen) < len(scale.thresholds):
            counts = f"{len(chosen):,} of the {len(scale.thresholds):,}"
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
        labels = self.scales[-1].thresholds.values() if len(self.scales) > 1 else ()
        x, y = _WIDTH + 22 + max((text_width(text, _SIZE) for text in labels), default=0), float(_HEIGHT)
        for rule in RuleBook(self.tree).rules(leaves):
            name = f"Leaf {rule.leaf}: {wording.short_result(self.tree.target, rule.node.result)}"
            self._write(self.spell(name), x, y - 8, size=_SIZE, weight="bold")
            for line in wrap(map(self.spell, clause_phrases(rule.clauses)), 44):
                y -= 11
                self._write(line, x, y - 8, size=_SIZE, color=MUTED)
            y -= 17

    def _write(self, text: str, x: float, y: float, color: str = INK, **style: Any) -> None:
        self.axes.text(x / _WIDTH, y / _HEIGHT, text, transform=self.axes.transAxes, color=color, **style)

    def mark_legend(self, label: str, marker: str, fill: str, edge: str, size: float = 6) -> None:
        style: dict[str, Any] = {"marker": marker, "markersize": size, "mfc": fill, "mec": edge}
        self.legend.append(Line2D([], [], linestyle="none", label=self.spell(label), **style))


class _Steps(_Chart):
    def draw(self) -> None:
        scale = self.scales[0]
        self._ranks = {name: float(rank) for rank, name in enumerate(self.colours.classes)}
        self._scatter()
        steps = [(tile, self._height(tile.leaf)) for tile in self.tiles if tile.leaf]
        segments = [[(x, height) for x in scale.reach(tile.spans[0])] for tile, height in steps]
        self.axes.add_collection(LineCollection(segments, colors=_STEP, linewidths=2.4, zorder=4))
        self._ends(steps)
        self.axes.vlines(
            list(scale.thresholds), 0, 1, colors=RULE, linewidths=0.7, linestyles="dotted", transform=self._upright()
        )
        for tile in (tile for tile in self.tiles if tile.leaf is None):
            self.axes.axvspan(*scale.reach(tile.spans[0]), **_HATCH)
        if spot := self.partition.spot:
            self.axes.axvline(spot[0], color=ALERT, linewidth=1.4, zorder=3)
            self.legend.append(Line2D([], [], color=ALERT, label="the record"))
        self.axes.set_ylabel(self.result_title())
        self.axes.margins(y=0.08)
        self.axes.autoscale_view(scalex=False)
        if self._ranks:
            self.axes.set_yticks(list(self._ranks.values()), list(map(self.spell, self._ranks)))
            self.axes.set_ylim(-0.5, len(self._ranks) - 0.5)
        self.label_thresholds(scale, "top")

    def _upright(self) -> Any:
        return self.axes.get_xaxis_transform()

    def _height(self, leaf: Node) -> float:
        text = self.tree.target.text(leaf.result) or ""
        return self._ranks[text] if self._ranks else drawable(float(text), "the result")

    def _ends(self, steps: list[tuple[Tile, float]]) -> None:
        ends = [(end, height) for tile, height in steps for end in tile.spans[0] if end]
        size = 38 if len(steps) <= 40 else 12
        for is_closed, fill, label in ((False, WHITE, "threshold excluded"), (True, _STEP, "threshold included")):
            if places := [(end.value, height) for end, height in ends if end.is_closed == is_closed]:
                x, y = zip(*places, strict=True)
                self.axes.scatter(x, y, size, facecolors=fill, edgecolors=_STEP, linewidths=1.3, zorder=5, gid=label)
                self.mark_legend(label, "o", fill, _STEP)

    def _scatter(self) -> None:
        """Classes are jittered, so that their records do not hide each other. Records without a truth make a rug."""
        known = [dot for dot in self.dots if dot.truth is not None]
        if self._ranks:
            for dot in known:
                self._ranks.setdefault(str(dot.truth), float(len(self._ranks)))
            heights = [self._ranks[str(dot.truth)] + (i * 0.618034 % 1 - 0.5) * 0.5 for i, dot in enumerate(known)]
        else:
            heights = [drawable(float(dot.truth or 0), "the truth") for dot in known]
        if known:
            x = [dot.place[0] for dot in known]
            self.axes.scatter(x, heights, self.dot_size(), color="#e69f00", alpha=0.5, linewidths=0, zorder=2)
            self.mark_legend("record", "o", mix("#e69f00", WHITE, 0.3), "none", 5)
        if rug := [dot.place[0] for dot in self.dots if dot.truth is None]:
            self.axes.vlines(rug, 0, 0.03, colors=MUTED, alpha=0.5, linewidths=0.8, transform=self._upright())
            self.mark_legend("record, with no truth" if known else "record", "|", MUTED, MUTED, 8)


class _Rectangles(_Chart):
    def draw(self) -> None:
        across, up = self.scales
        self.axes.set(ylim=(up.low, up.high), ylabel=self.spell(up.title))
        up.mark(self.axes.yaxis)
        boxes = [(tile.leaf, across.extent(tile.spans[0]), up.extent(tile.spans[1])) for tile in self.tiles]
        corners = [(leaf, [(a, c), (b, c), (b, d), (a, d)]) for leaf, (a, b), (c, d) in boxes]
        self._shades = self._colour_bar() if self.colours.extremes else None
        fills = [self._fill(leaf) for leaf, _ in corners if leaf]
        placed = [points for leaf, points in corners if leaf]
        self.axes.add_collection(PolyCollection(placed, facecolors=fills, edgecolors=MUTED, linewidths=0.9))
        self.axes.add_collection(PolyCollection([points for leaf, points in corners if not leaf], **_HATCH))
        for leaf, x, y in boxes:
            if leaf:
                self._name(leaf, x, y)
        self._scatter()
        if spot := self.partition.spot:
            self.axes.scatter(*spot, s=260, marker="*", facecolors=ALERT, edgecolors=WHITE, zorder=7)  # type: ignore[misc]
            self.mark_legend("the record", "*", ALERT, WHITE, 13)
        self.label_thresholds(across, "top")
        self.label_thresholds(up, "right")

    def _colour_bar(self) -> ScalarMappable:
        """One scale serves the records' truths and, paler, the leaves' results."""
        values = [dot.truth for dot in self.dots if dot.truth is not None]
        values += [tile.leaf.result.predict or 0 for tile in self.tiles if tile.leaf]
        numbers = [drawable(float(value), "the result") for value in values] or [0]
        shades = ScalarMappable(Normalize(min(numbers), max(numbers)), "viridis_r")
        bar = self.axes.inset_axes((0, -50 / _HEIGHT, 0.4, 8 / _HEIGHT))
        self.figure.colorbar(shades, bar, orientation="horizontal").outline.set_visible(False)
        bar.tick_params(labelsize=_SIZE, color=RULE, labelcolor=MUTED)
        has_truth = any(dot.truth is not None for dot in self.dots)
        about = ": true for dots, predicted (paler) for rectangles" if has_truth else ", paler in the rectangles"
        bar.text(1.04, 0.45, self.result_title() + about, transform=bar.transAxes, size=9, va="center")
        self.footroom += 28
        return shades

    def _shade(self, value: float | str | None) -> str:
        assert self._shades
        return to_hex(self._shades.to_rgba(float(value or 0)))  # type: ignore[arg-type]

    def _fill(self, leaf: Node) -> str:
        return mix(self._shade(leaf.result.predict), WHITE, 0.7) if self._shades else self.colours.of_node(leaf)[0]

    def _name(self, leaf: Node, x: tuple[float, float], y: tuple[float, float]) -> None:
        """As much of the leaf's name and result as its rectangle has room for, lying or standing."""
        across, up = self.scales
        width, height = (
            (x[1] - x[0]) / (across.high - across.low) * _WIDTH,
            (y[1] - y[0]) / (up.high - up.low) * _HEIGHT,
        )
        name, result = self.spell(leaf.id), self.spell(wording.short_result(self.tree.target, leaf.result))
        for lines in ([f"Leaf {name}", result], [f"Leaf {name}: {result}"], [f"Leaf {name}"], [name]):
            size = max(text_width(line, _SIZE) for line in lines) + 4, 12 * len(lines) - 3.5
            for angle, (long, tall) in ((0, size), (90, size[::-1])):
                if long <= width and tall <= height:
                    plate = {"boxstyle": "round,pad=0.1", "facecolor": self._fill(leaf), "alpha": 0.85, "linewidth": 0}
                    style: dict[str, Any] = {"ha": "center", "va": "center", "size": _SIZE, "color": INK, "zorder": 6}
                    self.axes.text(sum(x) / 2, sum(y) / 2, "\n".join(lines), rotation=angle, bbox=plate, **style)
                    return

    def _scatter(self) -> None:
        """Each class has a shape as well as a colour."""
        colours = self.colours
        if self._shades:
            known = [dot for dot in self.dots if dot.truth is not None]
            self._plot(known, [self._shade(dot.truth) for dot in known], "o", MUTED)
        named = [(name, colour) for name, colour in colours.classes.items() if colour != OTHER]
        for (name, colour), marker in zip(named, _MARKERS, strict=False):
            self._plot([dot for dot in self.dots if dot.truth == name], colour, marker, WHITE)
            self.mark_legend(name, marker, colour, colour)
        shown = {name for name, _ in named}
        rest = [
            dot for dot in self.dots if dot.truth is None or (isinstance(dot.truth, str) and dot.truth not in shown)
        ]
        if rest:
            self._plot(rest, MUTED, ".", "none")
            self.mark_legend("record" if len(rest) == len(self.dots) else "other or no truth", ".", MUTED, MUTED)

    def _plot(self, dots: list[Dot], fill: str | list[str], marker: str, edge: str) -> None:
        if dots:
            x, y = zip(*(dot.place for dot in dots), strict=True)
            style: dict[str, Any] = {"marker": marker, "edgecolors": edge, "linewidths": 0.3, "zorder": 3}
            self.axes.scatter(x, y, self.dot_size() * 1.15, facecolors=fill, **style)


def _points_caption(points: Points) -> str:
    whole = plural(points.records, "record")
    text = f"{whole}." if points.sampled == points.records else f"An even sample of {points.sampled:,} of the {whole}."
    lost = points.sampled - len(points.dots)
    return text + f" Not drawn, for a missing or invalid value: {lost:,}." * bool(lost)
