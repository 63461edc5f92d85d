"""One feature: the step function, with open and closed dots at its thresholds."""

import math
from typing import Any

from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from treetrace.analysis.tiles import Tile
from treetrace.model.tree import Node
from treetrace.render.picture.colours import ALERT, MUTED, RULE, WHITE, mix
from treetrace.render.picture.partition.chart import HATCH, Chart
from treetrace.render.picture.partition.scales import drawable

_STEP = "#0b4f82"
_NAMED_ROWS = 30  # of classes; more names would overlap
_STRANGE_ROWS = 5


class Steps(Chart):
    def draw(self) -> None:
        scale = self.scales[0]
        self._ranks = {name: float(rank) for rank, name in enumerate(self.colours.classes)}
        self._scatter()
        steps = [(tile, self._height(tile.leaf)) for tile in self.tiles if tile.leaf]
        segments = [[(x, height) for x in scale.reach(tile.spans[0])] for tile, height in steps]
        self.axes.add_collection(LineCollection(segments, colors=_STEP, linewidths=2.4, zorder=4))
        self._ends(steps)
        self.axes.vlines(
            list(scale.marked), 0, 1, colors=RULE, linewidths=0.7, linestyles="dotted", transform=self._upright()
        )
        for tile in (tile for tile in self.tiles if tile.leaf is None):
            self.axes.axvspan(*scale.extent(tile.spans[0]), **HATCH)
        if spot := self.partition.spot:
            self.axes.axvline(spot[0], color=ALERT, linewidth=1.4, zorder=3)
            self.legend.append(Line2D([], [], color=ALERT, label="highlighted"))
        self.axes.set_ylabel(self.result_title())
        self.axes.margins(y=0.08)
        self.axes.autoscale_view(scalex=False)
        if self._ranks:
            named = list(self._ranks)[:: math.ceil(len(self._ranks) / _NAMED_ROWS)]
            self.axes.set_yticks([self._ranks[name] for name in named], list(map(self.spell, named)))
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

    def _rows(self, truths: list[str]) -> list[float]:
        """A truth that is no class of the tree gets a row of its own, but many of them share one."""
        strange = set(truths) - self._ranks.keys()
        if len(strange) > _STRANGE_ROWS:
            truths = [f"({len(strange):,} other values)" if truth in strange else truth for truth in truths]
        return [self._ranks.setdefault(truth, float(len(self._ranks))) for truth in truths]

    def _scatter(self) -> None:
        """Classes are jittered, so that their records do not hide each other. Records without a truth make a rug."""
        known = [dot for dot in self.dots if dot.truth is not None]
        if self._ranks:
            rows = self._rows([str(dot.truth) for dot in known])
            heights = [row + (i * 0.618034 % 1 - 0.5) * 0.5 for i, row in enumerate(rows)]
        else:
            heights = [drawable(float(dot.truth or 0), "the truth") for dot in known]
        if known:
            x = [dot.place[0] for dot in known]
            self.axes.scatter(x, heights, self.dot_size(), color="#e69f00", alpha=0.5, linewidths=0, zorder=2)
            self.mark_legend("record", "o", mix("#e69f00", WHITE, 0.3), "none", 5)
        if rug := [dot.place[0] for dot in self.dots if dot.truth is None]:
            self.axes.vlines(rug, 0, 0.03, colors=MUTED, alpha=0.5, linewidths=0.8, transform=self._upright())
            self.mark_legend("record, with no truth" if known else "record", "|", MUTED, MUTED, 8)
