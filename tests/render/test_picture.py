from itertools import combinations
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.pictured import AWKWARD, awkward_spec, balanced
from tests.strategies import specs
from tests.support import EXAMPLES, chain, tree_of
from treetrace.model.errors import LimitError
from treetrace.model.notation import show
from treetrace.render.picture import diagram as diagram_module
from treetrace.render.picture.canvas import scene_bytes
from treetrace.render.picture.diagram import Diagram
from treetrace.render.picture.drawing import draw
from treetrace.render.picture.fonts import Lettering, text_width
from treetrace.render.picture.graph_text import dot_text, mermaid_text
from treetrace.render.picture.scene import Box, Scene, Text
from treetrace.render.picture.svg import svg_text
from treetrace.render.picture.wording import amount, percent, short_results


def diagram_of(spec, **options):
    return Diagram(tree_of(spec).structure, **options)


def words(group):
    return " ".join(shape.text for shape in group.shapes if isinstance(shape, Text))


def frame(group):
    (x, y), boxes = group.origin, [shape for shape in group.shapes if isinstance(shape, Box)]
    return x, y, x + max(box.x + box.width for box in boxes), y + max(box.y + box.height for box in boxes)


def assert_tidy(diagram, direction):
    """Nothing overlaps or leaves the page, text stays in its box, and each edge has its whole condition."""
    scene = draw(diagram, Lettering(), "Title", direction)
    panels = {group.name: group for group in scene.groups if group.name[0] in "nl"}
    frames = [frame(group) for group in panels.values()]
    for a, b in combinations(frames, 2):
        assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]
    for group, (left, top, right, bottom) in zip(panels.values(), frames, strict=True):
        assert 0 < left < right < scene.width and 0 < top < bottom < scene.height
        for text in (shape for shape in group.shapes if isinstance(shape, Text)):
            width = text_width(text.text, text.size, text.bold)
            assert 0 < text.x - text.anchor * width < right - left - width and 0 < text.y < bottom - top
    for _, (dx, dy), (wire,), _ in (group for group in scene.groups if group.name[0] == "e"):
        for stroke in wire.strokes:  # a curve lies within the box of its points
            xs, ys = [x + dx for x, _ in stroke], [y + dy for _, y in stroke]
            for left, top, right, bottom in frames:
                assert min(xs) > right - 0.1 or max(xs) < left + 0.1 or min(ys) > bottom - 0.1 or max(ys) < top + 0.1
    for card in diagram.cards[1:]:
        assert words(panels[f"l{card.number}"]) == show(card.node.when)


@settings(max_examples=30)
@given(specs(), st.sampled_from(["down", "right"]), st.sampled_from([None, None, 1]))
def test_any_tree_is_tidy(spec, direction, depth):
    assert_tidy(diagram_of(spec, depth=depth), direction)


LEVELS = ", ".join(f'"level {number}"' for number in range(200))
SHAPES = {
    "lone root": "tree: {predict: 1}",
    "64 leaves": balanced(6),
    "awkward text": awkward_spec(),
    "long labels": {
        "tree": {"branches": [{"when": w, "predict": "a " * 90} for w in (f"x in [{LEVELS}]", "otherwise")]}
    },
    **{path.stem: path.read_text("utf-8") for path in EXAMPLES},
}


@pytest.mark.parametrize("name", SHAPES)
def test_these_trees_are_tidy(name):
    assert_tidy(diagram_of(SHAPES[name]), None)


def test_a_wide_tree_grows_to_the_right():
    diagram = diagram_of(balanced(6))
    assert draw(diagram, Lettering()) == draw(diagram, Lettering(), direction="right")
    assert draw(diagram, Lettering()).width < draw(diagram, Lettering(), direction="down").width / 3


def test_the_deepest_tree_is_drawn_whole():
    assert svg_text(draw(diagram_of(chain(500)), Lettering())).count('<g id="n') == 1001


def test_a_card_has_id_result_cover_and_a_bar_to_scale():
    scene = draw(diagram_of(SHAPES["titanic"]), Lettering())
    groups = {group.name: group for group in scene.groups}
    assert words(groups["n1"]) == "Leaf 2 n = 658 · 63% died died 523 · 79% survived 135 · 21%"
    track, died, survived = (shape for shape in groups["n1"].shapes if isinstance(shape, Box) and shape.height == 9)
    assert (died.width / track.width, survived.width / track.width) == pytest.approx((523 / 658, 135 / 658))
    legend = [shape.fill for shape in groups["heading"].shapes if isinstance(shape, Box)]
    assert legend == [died.fill, survived.fill] and words(groups["heading"]).startswith("outcome: died survived")


def test_folding_says_how_much_is_hidden():
    diagram = diagram_of(SHAPES["titanic"], depth=1)
    assert diagram.folding == "Folded below depth 1: 2 nodes, with 2 of the 3 leaves."
    assert [remark.text for remark in diagram.cards[-1].remarks] == ["+ 2 nodes, 2 leaves"]
    assert diagram_of(SHAPES["titanic"], depth=9).folding == ""


def test_a_large_tree_is_folded_unless_a_depth_is_given(monkeypatch):
    tree = tree_of(balanced(10)).structure
    assert Diagram(tree).folding == "Folded below depth 6: 1,920 nodes, with all 1,024 leaves."
    assert len(Diagram(tree, 99).cards) == 2047
    monkeypatch.setattr(diagram_module, "MOST_CARDS", 1500)
    with pytest.raises(LimitError, match="--depth 9 or less"):
        Diagram(tree, 10)


def test_splits_without_counts_get_their_childrens():
    assert [card.cover for card in diagram_of(balanced(1)).cards] == ["n = 2 · 100%", "n = 1 · 50%", "n = 1 · 50%"]


def test_a_probability_that_differs_from_the_counts_is_shown():
    card = diagram_of("tree: {counts: {a: 8, b: 2}, probabilities: {a: 0.3, b: 0.7}}").cards[0]
    assert (card.headline, card.slices[0].share, card.remarks[0].text) == ("b", 0.8, "stated probability 70%")


def test_many_classes_share_a_colour_and_a_line():
    diagram = diagram_of({"tree": {"counts": {f"c{number}": number + 1 for number in range(12)}}})
    assert diagram.colours.legend()[-1][0] == "4 other classes"
    assert [part.name for part in diagram.cards[0].listed_slices()] == ["c11", "c10", "c9", "c8", "8 others"]


@pytest.mark.parametrize(
    ("stated", "shown"),
    [
        (["11.3333", "1234567.89"], ["11.3333", "1234567.89"]),
        (["22.532806324110698", "1234567.891234567"], ["≈ 22.53", "≈ 1234568"]),
        (["22.532806324110698", "22.534106324110698"], ["≈ 22.533", "≈ 22.534"]),
        (["0.33333333333333331", "0.33333333333333337"], ["≈ 0.3333", "≈ 0.3333"]),
    ],
)
def test_a_shortened_result_says_so_and_tells_leaves_apart(stated, shown):
    branches = [{"when": when, "predict": text} for when, text in zip(("x < 1", "x >= 1"), stated, strict=True)]
    assert list(short_results(tree_of({"tree": {"branches": branches}}).structure).values()) == ["", *shown]


@pytest.mark.parametrize(("n", "is_said"), [(3, True), (10, False)])
def test_weighted_counts_are_said_to_be_so(n, is_said):
    (caption,) = diagram_of({"tree": {"n": n, "weight": 10, "counts": {"a": 7.5, "b": 2.5}}}).captions()
    assert ("weighted" in caption) == is_said


def test_rounded_figures_never_claim_all_or_nothing():
    assert [percent(share) for share in (0, 0.001, 0.5, 0.999, 1)] == ["0%", "<1%", "50%", ">99%", "100%"]
    assert [amount(count) for count in (1200, 2.5, 1 / 3)] == ["1,200", "2.5", "≈0.333"]


def test_users_text_stays_text_in_svg():
    root = ElementTree.fromstring(svg_text(draw(diagram_of(awkward_spec()), Lettering(), "\x01\uffff\u202e")))
    assert {element.tag.split("}")[1] for element in root.iter()} == {"svg", "title", "g", "rect", "path", "text"}
    texts = [element.text for element in root.iter()]
    assert all(f"Leaf {text}" in texts for text in AWKWARD) and "\\x01\\uffff\\u202e" in texts


def test_users_text_stays_text_in_dot_and_mermaid():
    diagram = diagram_of(awkward_spec())
    assert r"Leaf say \"hi\" \\N \\l &amp;amp; <!--" in dot_text(diagram, "", None)
    source = mermaid_text(diagram, "direction LR", None)
    assert "Leaf #36;5 and #36;6#95;#94;" in source and "direction#32;LR" in source
    assert not set("<>$`\\&{") & set(source.replace("<br>", ""))


def test_a_character_without_a_glyph_is_written_as_an_escape():
    unassigned, spell = "é\U000e0fff", Lettering(embedded=True)
    assert (spell(unassigned), spell.escaped) == ("é\\U000e0fff", {"\U000e0fff"})
    assert Lettering()(unassigned) == unassigned


def test_a_png_too_large_to_read_is_refused():
    with pytest.raises(LimitError, match=r"Write \.svg or \.pdf"):
        scene_bytes(Scene("", 500, 200_000, []), "png", Lettering())
