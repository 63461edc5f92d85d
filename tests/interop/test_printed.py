import csv

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier, export_text

from tests.interop.importing import FIXTURES, imported, predictions, refusal, rules

RPART = """n= 50

node), split, n, loss, yval, (yprob)
      * denotes terminal node

1) root 50 20 no (0.6000000 0.4000000)
  2) age< 9.725 30  6 no (0.8000000 0.2000000) *
  3) age>=9.725 20  6 yes (0.3000000 0.7000000) *
"""
SKLEARN = """|--- petal width (cm) <= 0.80
|   |--- weights: [50.00, 0.00] class: setosa
|--- petal width (cm) >  0.80
|   |--- weights: [1.00, 49.00] class: not setosa
"""


def tree(text, literal=False):
    return imported(text, "model.txt", literal)


def with_splits(left, right):
    return RPART.replace("age< 9.725", left).replace("age>=9.725", right)


def test_rparts_printout_agrees_with_predict_wherever_it_answers():
    with (FIXTURES / "answers.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    traces = imported((FIXTURES / "plain.txt").read_bytes(), "model.txt").route(rows)
    pairs = [(trace.leaf, row["plain.leaf"]) for trace, row in zip(traces, rows, strict=True) if trace.leaf]
    assert len(pairs) > 100
    assert all(got == wanted for got, wanted in pairs)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(0, 2**32 - 1), st.integers(0, 4))
def test_export_text_is_never_wrong(seed, decimals):
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(60, 2)) * 10.0 ** rng.integers(-2, 10, 2)
    model = DecisionTreeClassifier(random_state=0).fit(rows, rng.integers(0, 3, 60))
    text = export_text(model, max_depth=99, decimals=decimals, spacing=int(rng.integers(1, 5)))
    points = np.vstack([rows, rng.permuted(rows, axis=0), rows.round(decimals), rows * 100])
    traces = tree(text).route({"feature_0": a, "feature_1": b} for a, b in points)
    pairs = [(int(t.leaf), leaf) for t, leaf in zip(traces, model.apply(points), strict=True) if t.leaf]
    assert pairs
    assert all(got == wanted for got, wanted in pairs)


def test_values_within_the_rounding_are_undecided_unless_literal():
    ages, widths = [9.724999, 9.725, 9.725001, None], [0.79, 0.8, 0.804, 0.81]
    assert predictions(tree(RPART), "age", ages) == ["no", None, "yes", None]
    assert predictions(tree(RPART, literal=True), "age", ages) == ["no", "yes", "yes", None]
    assert predictions(tree(SKLEARN), "petal width (cm)", widths) == ["setosa", None, None, "not setosa"]
    assert predictions(tree(SKLEARN, True), "petal width (cm)", widths) == ["setosa"] * 2 + ["not setosa"] * 2


def test_a_printout_with_fewer_digits_leaves_more_undecided():
    short = RPART.replace("9.725", "9.73").replace("0000", "")
    assert predictions(tree(short), "age", [9.72, 9.726, 9.74]) == ["no", None, "yes"]


def test_distributions_carry_over_where_their_columns_are_clear():
    assert tree(RPART).trace({"age": 1}).probabilities == {"no": 0.8, "yes": 0.2}
    assert tree(SKLEARN).structure.leaves[1].result.counts == {"setosa": 1, "not setosa": 49}
    assert tree(RPART.replace("yes", "no")).trace({"age": 1}).probabilities is None


@pytest.mark.parametrize(
    ("left", "right", "wanted"),
    [
        ("plan=tier 1,tier 20", "plan=tier 2", ['plan in ["tier 1", "tier 20"]', 'plan = "tier 2"']),
        ("size=< 5", "size=>=5", ['size = "< 5"', 'size = ">=5"']),
        ("area=Asia, Pacific,EMEA", "area=US", ['area in ["Asia, Pacific", EMEA]', "area = US"]),
        (
            "cut(x, breaks = 3)=(0,1],(1,2]",
            "cut(x, breaks = 3)=(2,3]",
            ['`cut(x, breaks = 3)` in ["(0,1]", "(1,2]"]', '`cut(x, breaks = 3)` = "(2,3]"'],
        ),
        ("dose>=1.5e-09", "dose< 1.5e-09", ["dose >= 1.5e-09", "dose < 1.5e-09"]),
    ],
)
def test_unquoted_names_and_levels(left, right, wanted):
    assert rules(tree(with_splits(left, right))) == wanted


def test_a_level_that_is_not_printed_is_undecided():
    assert predictions(tree(with_splits("plan=a,b", "plan=c")), "plan", "acd") == ["no", "yes", None]


@pytest.mark.parametrize("text", [RPART, SKLEARN])
@pytest.mark.parametrize("margin", ["## ", "#> ", "> ", "    ", "\xa0"])
def test_a_pasted_printout_gives_the_same_tree(text, margin):
    pasted = "\ufeff> fit\r\n" + "".join(f"{margin}{line}\r\n" for line in text.splitlines()) + "Thanks!"
    assert tree(pasted) == tree(text)


@pytest.mark.parametrize("text", [RPART, SKLEARN])
def test_a_printout_that_lacks_a_line_is_refused(text):
    lines = text.splitlines()
    for dropped in (-1, -2, -3):
        assert refusal("\n".join(lines[:dropped] + lines[dropped:][1:]), "model.txt")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            SKLEARN.replace("weights: [1.00, 49.00] class: not setosa", "truncated branch of depth 3"),
            "max_depth",
        ),
        (RPART[:-3], "truncated"),
        ("|--- value: [1.00, 2.00]", "several outputs"),
        (SKLEARN * 2, "one tree"),
        (RPART * 2, "node 1, on line 14"),
        (with_splits("age < 9", "age > 9"), "not the two sides"),
        ("tree: {predict: 1}", "end its name in .yaml"),
    ],
)
def test_faulty_printouts_are_refused_by_name(text, cause):
    assert cause in refusal(text, "model.txt")


@pytest.mark.parametrize("printout", [RPART, SKLEARN])
@pytest.mark.parametrize(("margin", "end"), [("# ", "\n"), ("> ## ", "\r\n"), (">> ", "\n"), ("", "\r")])
def test_margins_and_line_ends_change_nothing(printout, margin, end):
    pasted = "".join(margin + line + end for line in printout.splitlines())
    assert tree(pasted).structure == tree(printout).structure
