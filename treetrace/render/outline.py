"""The whole tree as indented text."""

from collections.abc import Iterator

from treetrace.model.conditions import ALWAYS
from treetrace.model.notation import show
from treetrace.model.tree import STOP, Fallback, Node, Tree
from treetrace.render.results import figures, result_text
from treetrace.render.text import WIDTH, Palette, paragraph, plural, wrap

_NARROWEST = 40  # deep in a tree, lines run past the margin rather than become a column of words


def outline(tree: Tree, depth: int | None, paint: Palette) -> Iterator[str]:
    """Splits below `depth` are folded, with a count of what is hidden."""
    heading = [text for text in (tree.name, tree.description) if text]
    yield "".join(paragraph(line) for text in heading for line in text.strip().split("\n")) + "\n" * bool(heading)
    stack = [(tree.root, "", "", 0)]
    while stack:
        node, lead, indent, level = stack.pop()
        children = node.children if depth is None or level < depth else ()
        stem = paint(indent + ("│  " if children else "   "), "dim")
        width = max(_NARROWEST, WIDTH - len(indent) - 3)
        first, *others = wrap(_title(tree, node), width)
        style = "bold green" if node.split is None else "bold"
        yield f"{paint(lead, 'dim')}{paint(first, style)}\n"
        yield from (f"{stem}{paint(line, style)}\n" for line in others)
        yield from (f"{stem}{line}\n" for item in _details(node, bool(children)) for line in wrap(item, width))
        for index, child in enumerate(reversed(children)):
            stack.append((child, indent + ("├─ " if index else "└─ "), indent + ("│  " if index else "   "), level + 1))


def _title(tree: Tree, node: Node) -> list[str]:
    result = result_text(tree.target, node.result)
    name = f"{'Node' if node.split else 'Leaf'} {node.id}" + (f": {result}" if result else "")
    if node is tree.root:
        return [name]
    return [f"otherwise ({show(node.when)})" if node.otherwise else show(node.when), f"→ {name}"]


def _details(node: Node, is_open: bool) -> Iterator[list[str]]:
    for label, phrases in figures(node.result):
        yield ["n =" if label == "n" else f"{label.lower()}:", *phrases]
    if node.note:
        yield [f"note: {node.note.strip()}"]
    if node.split and is_open:
        if node.split.undecided:
            yield [f"undecided: {show(node.split.undecided)}"]
        yield from ([_fallback_text(entry)] for entry in node.split.fallback)
    elif node.split:
        below = [other for other in node.walk() if other is not node]
        leaves = plural(sum(other.is_leaf for other in below), "leaf", "leaves")
        yield [f"… {plural(len(below), 'more node')} below, with {leaves}"]


def _fallback_text(entry: Fallback) -> str:
    action = "stop here" if entry.go == STOP else f"go to {entry.go}"
    return f"fallback: {action}" + ("" if entry.when == ALWAYS else f" if {show(entry.when)}")
