"""Two features: the leaves as rectangles, with the records on them."""

from typing import Any

from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import Normalize, to_hex

from treetrace.analysis.points import Dot
from treetrace.model.tree import Node
from treetrace.render.picture.colours import ALERT, INK, MUTED, OTHER, RULE, WHITE, mix
from treetrace.render.picture.fonts import text_width
from treetrace.render.picture.partition.chart import HATCH, HEIGHT, SIZE, WIDTH, Chart
from treetrace.render.picture.partition.scales import drawable

_MARKERS = "o^sDvPX*"


class Rectangles(Chart):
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
        self.axes.add_collection(PolyCollection([points for leaf, points in corners if not leaf], **HATCH))
        for leaf, x, y in boxes:
            if leaf:
                self._name(leaf, x, y)
        self._scatter()
        if spot := self.partition.spot:
            self.axes.scatter(*spot, s=260, marker="*", facecolors=ALERT, edgecolors=WHITE, zorder=7)  # type: ignore[misc]
            self.mark_legend("highlighted", "*", ALERT, WHITE, 13)
        self.label_thresholds(across, "top")
        self.label_thresholds(up, "right")

    def _colour_bar(self) -> ScalarMappable:
        """One scale serves the records' truths and, paler, the leaves' results."""
        values = [dot.truth for dot in self.dots if dot.truth is not None]
        values += [tile.leaf.result.predict or 0 for tile in self.tiles if tile.leaf]
        numbers = [drawable(float(value), "the result") for value in values] or [0]
        shades = ScalarMappable(Normalize(min(numbers), max(numbers)), "viridis_r")
        bar = self.axes.inset_axes((0, -50 / HEIGHT, 0.4, 8 / HEIGHT))
        self.figure.colorbar(shades, bar, orientation="horizontal").outline.set_visible(False)
        bar.tick_params(labelsize=SIZE, color=RULE, labelcolor=MUTED)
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
            (x[1] - x[0]) / (across.high - across.low) * WIDTH,
            (y[1] - y[0]) / (up.high - up.low) * HEIGHT,
        )
        name, result = self.spell(leaf.id), self.spell(self.results[leaf])
        for lines in ([f"Leaf {name}", result], [f"Leaf {name}: {result}"], [f"Leaf {name}"], [name]):
            size = max(text_width(line, SIZE) for line in lines) + 4, 12 * len(lines) - 3.5
            for angle, (long, tall) in ((0, size), (90, size[::-1])):
                if long <= width and tall <= height:
                    plate = {"boxstyle": "round,pad=0.1", "facecolor": self._fill(leaf), "alpha": 0.85, "linewidth": 0}
                    style: dict[str, Any] = {"ha": "center", "va": "center", "size": SIZE, "color": INK, "zorder": 6}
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
            self.axes.scatter(x, y, self.dot_size() * (1 if self._shades else 1.5), facecolors=fill, **style)
