import json
from xml.etree import ElementTree

from tests.pictured import AWKWARD
from tests.support import tree_of
from treetrace.analysis.points import Dot, Points
from treetrace.render.picture.fonts import Lettering
from treetrace.render.picture.partition.chart import Partition
from treetrace.render.picture.partition.figure import partition_bytes, partition_figure


def split(*whens, **spec):
    branches = [{"when": when, "predict": 10 * number} for number, when in enumerate(whens, 1)]
    return tree_of({**spec, "tree": {"branches": branches}}).structure


def axes_of(tree, **options):
    return partition_figure(Partition(tree, "Title", **options), Lettering()).axes[0]


def dots(axes, name):
    return sorted(tuple(place) for c in axes.collections if c.get_gid() == name for place in c.get_offsets())


def test_closed_dots_are_on_the_side_that_owns_the_threshold():
    axes = axes_of(split("x <= 0.123456789", "0.123456789 < x < 4", "x >= 4"))
    assert dots(axes, "threshold included") == [(0.123456789, 10), (4, 30)]
    assert dots(axes, "threshold excluded") == [(0.123456789, 20), (4, 20)]
    assert [label.get_text() for label in axes.child_axes[0].get_xticklabels()] == ["0.123456789", "4"]


def test_rectangles_of_whole_numbers_meet_between_them():
    tree = split("k <= 2", "k >= 3 and x < 1", "k >= 3 and x >= 1", features={"k": {"type": "integer"}})
    left, low, high = (path.get_extents() for path in axes_of(tree).collections[0].get_paths())
    assert (left.x1, low.x0, high.x0, low.y1, high.y0) == (2.5, 2.5, 2.5, 1, 1)


def test_the_axes_cover_the_records_and_say_what_is_not_drawn():
    axes = axes_of(split("x < 1", "x >= 1"), points=Points([Dot((-50,), 3.0), Dot((70,), 99.0)], 3, 1000))
    assert axes.get_xlim()[0] < -50 and axes.get_xlim()[1] > 70 and axes.get_ylim()[1] > 99
    caption = "An even sample of 3 of the 1,000 records. Not drawn, for a missing or invalid value: 1."
    assert caption in [text.get_text() for text in axes.texts]


def test_users_text_is_no_formula():
    name = AWKWARD[1]
    branches = [{"when": f"`{name}` {test} 1", "predict": AWKWARD[i]} for i, test in enumerate(("<", ">="))]
    tree = tree_of(json.dumps({"tree": {"branches": branches}})).structure
    svg = ElementTree.fromstring(partition_bytes(Partition(tree, AWKWARD[2]), "svg", Lettering()))
    assert set(AWKWARD[:3]) <= {element.text for element in svg.iter()}
