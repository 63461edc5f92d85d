from fractions import Fraction

import pytest

from tests.support import examine
from treetrace.model.errors import LimitError


def split(*whens, **keys):
    return {"branches": [{"when": when, "predict": 1} for when in whens], **keys}


def problems(tree, **features):
    return examine({"features": features, "tree": tree}).problems


@pytest.mark.parametrize(
    ("whens", "feature", "kind", "example", "words"),
    [
        (["x < 4", "x > 4"], {}, "gap", "4", 'Write "<= 4" or ">= 4"'),
        (["x <= 70", "x >= 70"], {}, "overlap", "70", "Two branches take x = 70"),
        (["x = 0", "x >= 1"], {"min": 0}, "gap", "0.1", "type: integer"),
        (["x < 0", "x > 10"], {"missing": [0]}, "gap", "1", "0 < x <= 10"),
        (["x = a", "x = b"], {}, "gap", "other", "levels"),
        (["x = a", "x = b"], {"levels": ["a", "b", "c"]}, "gap", "c", "x = c"),
        (["x < 2024-03-01", "x > 2024-03-01"], {}, "gap", "2024-03-01", "x = 2024-03-01"),
        (["x < 1 or x is missing", "x >= 1 or x is missing"], {}, "overlap", "", "x is missing"),
        (["x <= 1", "x >= 1.0000000000000004"], {}, "gap", "1.0000000000000002", "1 < x <"),
    ],
)
def test_a_flaw_comes_with_an_example_and_a_cure(whens, feature, kind, example, words):
    (problem,) = problems(split(*whens), x=feature)
    assert (problem.kind, problem.example) == (kind, {"x": example})
    assert words in problem.message


@pytest.mark.parametrize(
    ("whens", "feature"),
    [
        (["x = 0", "x >= 1"], {"type": "integer", "min": 0}),
        (["x <= 2024-02-28", "x >= 2024-02-29"], {}),
        (["x <= 16777216", "x >= 16777218"], {"type": "float32"}),
        (["-x < 5", "x <= -5"], {}),
        (["x != -99", "x is missing"], {"missing": [-99]}),
        (["x - 2*y > 1", "2*y - x >= -1"], {}),
        (["x + y < 1", "x + y >= 1", "x is missing or y is missing"], {}),
    ],
)
def test_a_complete_split(whens, feature):
    assert problems(split(*whens), x=feature) == []


@pytest.mark.parametrize(
    ("formula", "threshold", "a", "b"),
    [
        ("a / b", "0.36", {}, {}),
        ("a / b", "0.36", {"type": "integer"}, {"type": "integer", "min": 1}),
        ("a + b", "150", {"min": 0, "max": 80}, {"min": 0, "max": 80}),
        ("a / b", "0.5", {"min": 0, "max": 1}, {"min": 0, "max": 0.5}),
    ],
)
def test_the_example_of_a_gap_in_a_formula_falls_into_it(formula, threshold, a, b):
    (problem,) = problems(split(f"{formula} < {threshold}", f"{formula} > {threshold}"), a=a, b=b)
    first, second = (Fraction(problem.example[name]) for name in "ab")
    assert (first / second if "/" in formula else first + second) == Fraction(threshold)


def test_a_sum_of_whole_numbers_is_whole():
    assert problems(split("a + b <= 1", "a + b >= 2"), a={"type": "integer"}, b={"type": "integer"}) == []


def test_a_gap_is_described_by_the_values_that_arrive():
    below = split("p = a and x < 3", "p = b and 3 <= x < 6", when="(p = a and x < 3) or (p = b and x >= 3)")
    (problem,) = problems({"branches": [below, {"when": "otherwise", "predict": 1}]})
    assert problem.message.startswith("No branch takes p = b and x >= 6. Add a branch")


def test_otherwise_beside_a_long_condition():
    triples = " or ".join(f"(a{n} > 1 and b{n} > 1 and c{n} > 1)" for n in range(6))
    assert problems(split(triples, "otherwise")) == []
    assert problems(split(" or ".join(f"a{n} > 1" for n in range(150)), "otherwise")) == []


def test_a_misspelt_declaration():
    (problem,) = problems(split("age < 5", "otherwise"), Age={"missing": [-99]})
    assert (problem.kind, 'Did you mean "age"' in problem.message) == ("unused", True)


def test_a_fault_hides_only_what_may_depend_on_it():
    rest = split("x > 7", "5 < x <= 7", when="y < 1"), {"when": "y > 1", "predict": 1}
    tree = {"branches": [{"when": "x =< 5", "predict": 1}, {"when": "otherwise", "branches": rest}]}
    found = problems(tree, y={"unti": "kg"})
    assert sorted((p.kind, p.example) for p in found) == [("gap", {"y": "1"}), ("schema", None), ("syntax", None)]


def test_a_gap_that_no_record_can_reach_is_none():
    below = split("a >= 1", "a < 1 and b >= 1", when="otherwise")
    assert problems({"branches": [{"when": "a < 1 and b < 1", "predict": 1}, below]}) == []


def test_what_a_fallback_brings_must_be_covered():
    low = split("x < 2", "2 <= x < 4", when="x < 4", id="low")
    tree = {"undecided": "3.9 < x < 4.1", "branches": [low, {"when": "x >= 4", "predict": 1}]}
    assert problems(tree) == []
    assert [p.example for p in problems(tree | {"fallback": [{"go": "low"}]})] == [{"x": "4"}]


def test_an_unreachable_branch_and_an_unused_limit():
    tree = {"branches": [split("x < 5", "x >= 5", when="x > 10"), {"when": "otherwise", "predict": 1}]}
    unreachable, unused = problems(tree, age={"min": 18})
    assert '"x < 5" cannot hold below "x > 10"' in unreachable.message
    assert (unused.kind, unused.severity) == ("unused", "warning")


@pytest.mark.parametrize(
    ("parent", "left", "right", "warns"),
    [
        ({"n": 40}, {"n": 16}, {"n": 25}, True),
        ({"n": 40}, {"n": 16}, {"n": 23}, True),
        ({"n": 40, "predict": 1, "fallback": [{"go": "stop"}]}, {"n": 16}, {"n": 23}, False),
        ({"weight": 0.3}, {"weight": 0.1}, {"weight": 0.2}, False),
        ({"counts": {"1": 3}}, {"counts": {"1": 1}}, {"counts": {"1": 1}}, True),
        ({"predict": "12.0"}, {"n": 16, "predict": "8.0"}, {"n": 24, "predict": "14.6667"}, False),
        ({"predict": "12.2"}, {"n": 16, "predict": "8.0"}, {"n": 24, "predict": "14.6667"}, True),
        ({}, {"probabilities": {"1": 0.33, "2": 0.33, "3": 0.33}}, {}, False),
        ({}, {"probabilities": {"1": 0.5, "2": 0.4}}, {}, True),
    ],
)
def test_figures_must_add_up_to_the_digits_shown(parent, left, right, warns):
    branches = [{"when": "x < 1", "predict": 1} | left, {"when": "x >= 1", "predict": 1} | right]
    assert [problem.kind for problem in problems({"branches": branches} | parent)] == ["summary"] * warns


def test_too_many_regions_are_refused_by_name():
    tangle = " and ".join(f"(a{n} < 1 or b{n} < 1)" for n in range(20))
    with pytest.raises(LimitError, match="10,000 regions"):
        problems(split(tangle, "otherwise"))
