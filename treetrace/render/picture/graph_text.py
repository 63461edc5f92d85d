"""A diagram as Graphviz or Mermaid source. Nodes go by number, so users' text appears only in labels."""

import re
from collections.abc import Iterator

from treetrace.render.picture import wording
from treetrace.render.picture.colours import INK, RULE, WHITE, WIRE
from treetrace.render.picture.diagram import Card, Diagram, Edge
from treetrace.render.text import safe, wrap

_LETTERS = 40
_MERMAID_CONFIG = "---\nconfig:\n  flowchart:\n    wrappingWidth: 480\n---\n"
_DOT_PIECE = 1000  # Graphviz reads no quoted string past 16 kB
# All but plain prose becomes an entity: Mermaid reads HTML, Markdown, formulas, icons and "direction LR" in a label.
_MERMAID_ACTIVE = re.compile(
    r"[^\w .,:=/%≈·→?+-]|(?<![^\W_])_|_(?![^\W_])|:(?! )|%(?=%)|^[-+= ]|(?<=\d)\.(?= |$)"
    r"|(?<=direction) |(?<= ) |(?<=www)\."
)


def dot_text(diagram: Diagram, title: str, direction: str | None) -> str:
    lines = [
        f"graph [label={_dot(_heading(diagram, title), 2 * _LETTERS)}, labelloc=t, fontname=Helvetica, fontsize=11, "
        f"pad=0.2, nodesep=0.5, ordering=out, rankdir={'LR' if direction == 'right' else 'TB'}]",
        'node [shape=box, style="rounded,filled", fontname=Helvetica, fontsize=11]',
        "edge [fontname=Helvetica, fontsize=11, arrowhead=none]",
    ]
    for card in diagram.cards:
        fill, stroke, thickness = _style(diagram, card)
        style = f'fillcolor="{fill}", color="{stroke}", penwidth={thickness}'
        lines.append(f"n{card.number} [label={_dot(_card_lines(card))}, {style}]")
    for parent, child, edge in _edges(diagram):
        colour, thickness = _wire(child, edge)
        style = f'color="{colour}", penwidth={thickness}' + ", style=dashed" * edge.by_fallback
        lines.append(f"n{parent.number} -> n{child.number} [label={_dot(_edge_lines(edge))}, {style}]")
    return "digraph tree {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def mermaid_text(diagram: Diagram, title: str, direction: str | None) -> str:
    lines = [f"heading[{_mermaid(_heading(diagram, title))}]", "style heading fill:none,stroke:none"]
    for card in diagram.cards:
        fill, stroke, thickness = _style(diagram, card)
        lines.append(f"n{card.number}({_mermaid(_card_lines(card))})")
        lines.append(f"style n{card.number} fill:{fill},stroke:{stroke},stroke-width:{thickness}px,color:{INK}")
    for index, (parent, child, edge) in enumerate(_edges(diagram)):
        colour, thickness = _wire(child, edge)
        link = "-.-" if edge.by_fallback else "---"
        lines.append(f"n{parent.number} {link}|{_mermaid(_edge_lines(edge))}| n{child.number}")
        lines.append(f"linkStyle {index} stroke:{colour},stroke-width:{thickness}px")
    lines.append("heading ~~~ n0")
    opening = f"flowchart {'LR' if direction == 'right' else 'TD'}\n"
    return _MERMAID_CONFIG + opening + "".join(f"  {line}\n" for line in lines)


def _heading(diagram: Diagram, title: str) -> list[str]:
    record = wording.record_caption(diagram.tree, diagram.record) if diagram.record else []
    return [title, *diagram.captions(), *record]


def _card_lines(card: Card) -> list[str]:
    counts = (f"{part.name}: {wording.slice_figures(part.amount, part.share)}" for part in card.listed_slices())
    return [card.name, card.headline, card.cover, *counts, *(remark.text for remark in card.remarks)]


def _edge_lines(edge: Edge) -> list[str]:
    return [edge.condition, *(remark.text for remark in edge.remarks)]


def _edges(diagram: Diagram) -> Iterator[tuple[Card, Card, Edge]]:
    return ((card, child, child.edge) for card in diagram.cards for child in card.children if child.edge)


def _style(diagram: Diagram, card: Card) -> tuple[str, str, float]:
    fill, stroke = (WHITE, RULE) if card.children else diagram.colours.of_node(card.node)
    return (fill, INK, 3) if card.is_lit else (fill, stroke, 1.5)


def _wire(child: Card, edge: Edge) -> tuple[str, float]:
    thickness = round(1 + 6 * min(edge.flow or 0, 1), 1)
    return (INK, max(3, thickness)) if child.is_lit else (WIRE, thickness)


def _dot(texts: list[str], letters: int = _LETTERS) -> str:
    # The spaces keep a label clear of its edge.
    text = "\n".join(f" {line} " for text in texts if text for line in wrap(text, letters))
    pieces = (text[start : start + _DOT_PIECE] for start in range(0, len(text) or 1, _DOT_PIECE))
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;", "\n": "\\n"})
    return " + ".join(f'"{piece.translate(escapes)}"' for piece in pieces)


def _mermaid(texts: list[str]) -> str:
    lines = (safe(text) for text in texts if text)
    return '"' + "<br>".join(_MERMAID_ACTIVE.sub(lambda match: f"#{ord(match[0])};", line) for line in lines) + '"'
