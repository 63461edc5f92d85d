import pytest

from tests.support import tree_of


def rule_through(*whens, **features):
    node = {"id": "end", "predict": 1}
    for when in reversed(whens):
        node = {"branches": [{"when": when} | node, {"when": "otherwise", "predict": 2}]}
    return tree_of({"features": features, "tree": node}).rules()[0].rule


@pytest.mark.parametrize(
    ("whens", "rule"),
    [
        ([], "always"),
        (["x > 10000", "y = a", "x <= 18000.0", "x > 5"], "10000 < x <= 18000.0 and y = a"),
        (["x >= 2", "x <= 2.0"], "x = 2"),
        (["x > 0", "x != 5", "x != 7"], "x > 0 and x not in [5, 7]"),
        (["x != 5", "x >= 5"], "x > 5"),
        (["x < 1 or x > 5", "x > 0"], "0 < x < 1 or x > 5"),
        (["x < 9.5 or x is missing", "y < 1", "x < 5 or x is missing"], "(x < 5 or x is missing) and y < 1"),
        (["x < 9.5 or x is missing", "x > 1"], "1 < x < 9.5"),
        (["r != Online", "r = Partner"], "r = Partner"),
        (["r != North", "r not in [East]"], "r not in [North, East]"),
        (['r in [a, "b c", d]', "r != a"], 'r in ["b c", d]'),
        (["r is not missing", "r != a"], "r != a"),
        (["a / b > 0.1", "a / b <= 0.5"], "0.1 < a / b <= 0.5"),
    ],
)
def test_tests_on_one_feature_merge(whens, rule):
    assert rule_through(*whens) == rule


def test_ordered_levels_merge():
    grade = {"levels": ["a", "b", "c", "d"], "ordered": True}
    assert rule_through("g < d", "g < c", g=grade) == "g < c"
    assert rule_through("g < c", "g > a", g=grade) == "g = b"


def test_a_rule_leaves_out_what_a_fallback_sends_elsewhere():
    branches = [{"when": "x < 4", "id": "low", "predict": 1}, {"when": "x >= 4", "predict": 2}]
    tree = tree_of({"tree": {"undecided": "3.9 < x < 4.1", "fallback": [{"go": "low"}], "branches": branches}})
    assert [(rule.rule, rule.fallback) for rule in tree.rules()] == [("x < 4", True), ("x >= 4.1", False)]
