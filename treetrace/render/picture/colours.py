"""Colours that colour-blind readers can tell apart. None is ever the only sign of anything."""

from treetrace.model.tree import Node, Tree

INK = "#1b2430"
MUTED = "#3e4857"
RULE = "#b4bcc8"
WIRE = "#a3adbb"
ALERT = "#a33a00"
WHITE = "#ffffff"
OTHER = "#9aa3ae"
# Okabe and Ito's palette.
_CLASSES = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#333333")
# It darkens steadily, so it survives grey print, and stays light enough to write on.
RAMP = ("#fffbe0", "#d9f0c6", "#a3dbcd", "#80bfeb")


def mix(colour: str, other: str, amount: float) -> str:
    """The colour that lies so far from one towards the other."""
    pairs = zip(bytes.fromhex(colour[1:]), bytes.fromhex(other[1:]), strict=True)
    return "#" + bytes(round(start + (end - start) * amount) for start, end in pairs).hex()


def ramp(position: float) -> str:
    steps = min(max(position, 0), 1) * (len(RAMP) - 1)
    index = min(int(steps), len(RAMP) - 2)
    return mix(RAMP[index], RAMP[index + 1], steps - index)


class Colours:
    """A tree's classes in a fixed order or, for numbers, the nodes with the lowest and the highest result."""

    def __init__(self, tree: Tree) -> None:
        self._target = target = tree.target
        self.classes: dict[str, str] = {}
        self.extremes: tuple[Node, Node] | None = None
        if target.type == "number":
            stated = [node for node in tree.nodes if node.result.predict is not None]
            self.extremes = min(stated, key=_number), max(stated, key=_number)
            return
        names = [*(target.classes or ())]
        for node in tree.nodes:
            names += [*(node.result.counts or ()), *(node.result.probabilities or ())]
            names += [] if node.result.predict is None else [node.result.predict]
        for index, name in enumerate(dict.fromkeys(names)):
            self.classes[name] = _CLASSES[index] if index < len(_CLASSES) else OTHER

    def _of_number(self, value: float) -> str:
        assert self.extremes
        low, high = (_number(node) / 2 for node in self.extremes)  # halved, so that no difference overflows
        return ramp((value / 2 - low) / (high - low) if high > low else 0.5)

    def of_node(self, node: Node) -> tuple[str, str]:
        """A fill to write on, and an outline."""
        text = self._target.text(node.result)
        if text is None:
            return WHITE, RULE
        if self.extremes:
            fill = self._of_number(float(text))
            return fill, mix(fill, INK, 0.4)
        return mix(self.classes[text], WHITE, 0.85), self.classes[text]

    def swatch(self, node: Node) -> str:
        """The colour that the legend gives to a node's result."""
        return self.of_node(node)[0 if self.extremes else 1]

    def legend(self) -> list[tuple[str, str]]:
        """Each class and its colour. Those past the palette's end share an entry."""
        named = [(name, colour) for name, colour in self.classes.items() if colour != OTHER]
        rest = list(self.classes)[len(named) :]
        return named + ([(rest[0] if len(rest) == 1 else f"{len(rest):,} other classes", OTHER)] if rest else [])


def _number(node: Node) -> float:
    return float(node.result.predict or 0)
