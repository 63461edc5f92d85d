import pytest

from tests.support import chain, tree_of


def two_way(when, feature=None, **keys):
    branches = [{"when": when, "predict": "in"}, {"when": "otherwise", "predict": "out"}]
    return tree_of({"features": {"x": feature or {}}, "tree": {"branches": branches, **keys}})


def notes(tree, **record):
    return [(note.kind, note.text) for note in tree.trace(record).notes]


@pytest.mark.parametrize(
    ("when", "feature", "cell", "across"),
    [
        ("x < 5.0", None, "5", "At 4.9 the record would reach leaf 2 (in)."),
        ("x <= 0.70", None, "0.7", "At 0.71 the record would reach leaf 3 (out)."),
        ("x >= 1", {"min": 0.5}, "1", "At 0.9 "),
        ("x >= 0", {"missing": [-1]}, "0", "At -0.1 "),
        ("x >= 0", {"min": 0}, "0", "No valid value"),
        ("x >= 2.0", {"type": "integer"}, "2", "At 1 "),
        ("x >= 2024-03-01", None, "2024-03-01", "At 2024-02-29 "),
        ("x <= 1700000000", {"type": "float32"}, "1700000000", "At 1700000100 "),
        ("1.5 < x < 2", None, "2", "At 1.9 the record would reach leaf 2 (in)."),
    ],
)
def test_a_boundary_is_crossed_by_one_unit_or_less(when, feature, cell, across):
    ((kind, text),) = notes(two_way(when, feature), x=cell)
    assert kind == "boundary" and across in text


def test_a_formula_is_exact_and_crosses_alone():
    ((_, text),) = notes(two_way("0.1*x + 0.2*y <= 0.3"), x=1, y=1)
    assert text.endswith('exactly 0.3, which "<= 0.3" includes. At 0.4 the record would reach leaf 3 (out).')


def test_near_is_off_by_default_and_includes_its_margin():
    tree = two_way("x < 100")
    assert notes(tree, x="99") == []
    for near in ("1%", "x=1", "X=1%"):
        kinds = [[kind for kind, _ in notes(tree.with_options(near=near), x=x)] for x in (98.9, 99, 100, 101, 101.1)]
        assert kinds == [[], ["near"], ["boundary"], ["near"], []]


def test_rounding_to_float32_is_noted_when_it_decides():
    tree = two_way("x <= 1.9", {"type": "float32"})
    assert [kind for kind, _ in notes(tree, x="1.90000001")] == ["float32"]
    assert notes(tree, x="1.9000002") == []


def test_an_undetermined_record_is_told_where_why_and_what_is_left():
    assert notes(two_way("x < 1"), x=None) == [
        ("missing", "Node 1 cannot place the record: x is missing. Leaves 2 and 3 are still possible.")
    ]
    assert notes(two_way("x < 1", undecided="x > 5"), x=6)[0][0] == "undecided"


def test_an_invalid_value_takes_no_fallback():
    trace = two_way("x < 1", fallback=[{"go": "2"}]).trace({"x": "1_0"})
    assert (trace.status, trace.notes[0].kind) == ("undetermined", "invalid")


def test_a_tree_500_deep_and_a_split_2000_wide():
    assert [t.prediction for t in tree_of(chain(500)).route({"x": x} for x in (0, 250, 499.5, 500))] == [1, 251, 500, 0]
    branches = [{"when": f"x = c{n}", "predict": n} for n in range(2000)] + [{"when": "otherwise", "predict": -1}]
    wide = tree_of({"tree": {"branches": branches}})
    assert [t.prediction for t in wide.route({"x": x} for x in ("c0", "c1999", "z", ""))] == [0, 1999, -1, None]


def test_spec_text_never_becomes_code():
    name, level = "a'); raise SystemExit #\n", "\\\"\"\" + str(1/0) + '''"
    quoted = level.replace('"', '""')
    assert two_way(f'`{name}` = "{quoted}"').trace({name: level}).prediction == "in"
