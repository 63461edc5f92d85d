import math
import random
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeRegressor

from tests.support import tree_of
from treetrace.interop.fitting.columns import HeldTable
from treetrace.interop.fitting.fit import fit
from treetrace.interop.fitting.settings import Settings
from treetrace.interop.fitting.statement import threshold_between
from treetrace.model.errors import TreetraceError
from treetrace.records.options import ReadOptions
from treetrace.records.table import open_table
from treetrace.spec.writer import spec_text

TINY = {"min_split": 2, "min_leaf": 1}


def fitted(header, rows, options=None, **chosen):
    """Fit `y`. Whatever the records, the spec must load without a warning and give each leaf its own."""
    chosen, options = Settings("y", **chosen), options or ReadOptions()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "train.csv")
        path.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]), "utf-8")
        with open_table(str(path), chosen.wanted(options), options) as table:
            result = fit(HeldTable(table), chosen)
    loaded = tree_of(spec_text(result.tree))
    assert (loaded.warnings, loaded.structure) == ([], result.tree)
    assert all(leaf.records == leaf.scored == leaf.node.result.n for leaf in result.training.leaves)
    assert result.training.summary.counts["fallback"] == 0
    return result


def rules(result):
    return {rule.rule: rule.prediction for rule in tree_of(spec_text(result.tree)).rules()}


def said(result):
    return " ".join(result.remarks)


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["", "0", "1", "1.0000000001", "-3e20", "0.1", "0.10000000000000002", "NA"]),
            st.sampled_from(["", "a", "A ", "b", "in", "c d", "no", "x'y", "?"]),
            st.sampled_from(["", "2024-01-01", "2024-01-02", "3 March 2024"]),
            st.sampled_from(["1", "0.1", "7"]),
            st.sampled_from(["1", "2", "2.0", "30"]),
        ),
        min_size=1,
        max_size=40,
    ),
    st.sampled_from(["class", "number"]),
    st.sampled_from([None, "w"]),
    st.sampled_from([0, 0.05]),
)
@settings(max_examples=60)
def test_records_are_routed_to_the_leaves_that_they_trained(rows, task, weights, cp):
    result = fitted("x,level,day,w,y", [(1, "a", "", 1, 1), *rows], task=task, weights=weights, cp=cp, **TINY)
    assert result.training.scored == len(rows) + 1
    for leaf in result.training.leaves if weights is None else ():
        if task == "number":
            assert leaf.mean == pytest.approx(float(leaf.node.result.predict))
        else:
            assert leaf.counts == {name: n for name, n in leaf.node.result.counts.items() if n}


@pytest.mark.parametrize("seed", range(3))
def test_regression_has_the_leaves_of_scikit_learns_own_pruning(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(400, 3)).round(2)
    y = x[:, 0] * x[:, 1] + x[:, 2] + rng.normal(size=400)
    peer = DecisionTreeRegressor(min_samples_split=20, min_samples_leaf=7, ccp_alpha=0.01 * y.var()).fit(x, y)
    result = fitted("a,b,c,y", np.column_stack([x, y]).tolist())
    assert len(result.tree.leaves) == peer.get_n_leaves()
    assert result.training.number_scores.r2 == pytest.approx(peer.score(x, y))


def test_classifiers_are_pruned_on_misclassification():
    rows = [(0, "no")] * 50 + [(1, "no")] * 30 + [(1, "yes")] * 20
    result = fitted("x,y", rows, cp=0)
    assert rules(result) == {"always": "no"} and "No split" in said(result)


def test_a_useless_split_stays_above_useful_ones():
    rows = [(a, b, "odd" if a != b else "even") for a in (0, 1) for b in (0, 1)] * 10
    assert fitted("a,b,y", rows).training.class_scores.accuracy == 1


def test_levels_are_ordered_afresh_at_each_node():
    effects = {0: {"a": 0, "b": 1, "c": 0, "d": 1}, 1: {"a": 20, "b": 20, "c": 23, "d": 23}}
    rows = [(x, level, y) for x, by_level in effects.items() for level, y in by_level.items()] * 10
    assert rules(fitted("x,g,y", rows, cp=0)) == {
        "x < 0.5 and g in [a, c]": 0,
        "x < 0.5 and g in [b, d]": 1,
        "x >= 0.5 and g in [a, b]": 20,
        "x >= 0.5 and g in [c, d]": 23,
    }


def test_several_classes_each_get_their_levels():
    rows = list(zip("abcdef", "pqrpqr", strict=True)) * 10
    assert rules(fitted("g,y", rows)) == {"g in [a, d]": "p", "g in [b, e]": "q", "g in [c, f]": "r"}


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        ((1, ""), (2, 2), {"x < 1.5 or x is missing": "a", "x >= 1.5": "b"}),
        ((1, 2), ("", "NA"), {"x is not missing": "a", "x is missing": "b"}),
        (("p", "p"), ("q", ""), {"x = p": "a", "x = q or x is missing": "b"}),
        (("2024-01-01",) * 2, ("2024-01-04",) * 2, {"x < 2024-01-03": "a", "x >= 2024-01-03": "b"}),
        ((1700000001,) * 2, (1700000002,) * 2, {"x < 1700000001.5": "a", "x >= 1700000001.5": "b"}),
    ],
)
def test_splits_are_stated_in_the_records_own_terms(low, high, expected):
    assert rules(fitted("x,y", [*((x, "a") for x in low), *((x, "b") for x in high)] * 10)) == expected


@pytest.mark.parametrize(("low", "high"), [(1e-12, 2e-12), (1e12, 1e12 + 1)])
def test_the_scale_of_the_target_does_not_matter(low, high):
    assert rules(fitted("x,y", [(0, low), (1, high)] * 10)) == {"x < 0.5": low, "x >= 0.5": high}


def test_what_training_never_saw_goes_to_the_larger_child_and_a_new_level_nowhere():
    tree = tree_of(spec_text(fitted("g,y", [("p", "a")] * 10 + [("q", "b")] * 20).tree))
    assert (tree.trace({}).status, tree.trace({}).prediction) == ("fallback", "b")
    assert tree.trace({"g": "r"}).status == "undetermined"


def test_a_missing_marker_is_kept_in_the_spec():
    result = fitted("x,y", [(1, "a"), (2, "b"), (-99, "b")] * 10, ReadOptions(missing=("-99",)))
    assert tree_of(spec_text(result.tree)).trace({"x": "-99"}).prediction == "b"


@given(st.floats(allow_nan=False, allow_infinity=False), st.floats(allow_nan=False, allow_infinity=False))
def test_a_threshold_separates_its_neighbours(one, other):
    low, high = sorted((one, other))
    if low < high:
        assert low < threshold_between(low, high) <= high
        assert threshold_between(low, math.nextafter(low, high)) > low


def test_thresholds_are_readable():
    assert [threshold_between(9.71, 9.74), threshold_between(1 / 3, 0.7)] == [9.725, 0.516667]


@pytest.mark.parametrize(
    ("name", "cell", "words"),
    [
        ("policy", lambda n: f"P{n}", "identifier"),
        ("PassengerId", lambda n: 3 * n, "identifier"),
        ("age", lambda n: "unknown" if n == 590 else n // 10, 'record 591 has "unknown"'),
        ("rate", lambda n: f"{n // 100}%", "percentage"),
        ("start", lambda n: f"0{1 + n // 100}/08/2024", "--date-format"),
        ("empty", lambda n: "", "no values"),
    ],
)
def test_a_doubtful_column_is_left_out_and_reported(name, cell, words):
    result = fitted(f"{name},x,y", [(cell(n), n % 2, n) for n in range(600)])
    assert name not in result.tree.features
    assert f'Left out "{name}"' in said(result) and words in said(result)


def test_a_named_column_is_used_or_refused():
    rows = [(n, "3+" if n > 25 else n % 3, "b" if n > 25 else "a") for n in range(40)]
    assert "identifier" in said(fitted("id,k,y", rows, features=["id"]))
    assert "If it is an identifier" in said(fitted("x,k,y", rows, features=["x"]))
    with pytest.raises(TreetraceError, match=r'"3\+".*--categorical'):
        fitted("id,k,y", rows, features=["k"])
    assert sorted(rules(fitted("id,k,y", rows, categorical=["k"])).values()) == ["a", "b"]


@pytest.mark.parametrize(
    ("name", "cell", "words"),
    [
        ("customer", lambda n: 100 + 7 * n % 60, "If it is an identifier"),
        ("customerid", lambda n: 13 * n, "If it is an identifier"),
        ("zip", lambda n: ("10001", "02134", "90210")[n // 20], '"02134", taken as numbers'),
        ("smoker", lambda n: ("1", "unknown")[n // 30], "mixes numbers and words"),
    ],
)
def test_a_column_that_may_be_something_else_is_used_and_reported(name, cell, words):
    result = fitted(f"{name},y", [(cell(n), n) for n in range(60)])
    assert name in result.tree.features
    assert f'"{name}"' in said(result) and words in said(result)


def test_ordinary_columns_draw_no_remark():
    rows = [(13 * n, n // 2, f"0.{n}", ("1st", "2nd")[n % 2], n) for n in range(60)]
    assert said(fitted("income,paid,share,cabin,y", rows)) == ""


def test_spellings_of_a_level_are_one_level():
    result = fitted("g,y", [("North", "a"), ("North", "a"), (" north", "A"), ("South", "b")] * 10)
    assert rules(result) == {"g = North": "a", "g = South": "b"} and '"north" as "North"' in said(result)


@pytest.mark.parametrize(
    ("values", "task", "classes"),
    [((0, 1), None, ("0", "1")), ((0, 1), "number", None), ((10, 2), "class", ("2", "10")), ((10, 2), None, None)],
)
def test_the_task_follows_the_target(values, task, classes):
    assert fitted("x,y", list(enumerate(values)) * 10, task=task).tree.target.classes == classes


def test_weights_count_and_records_left_out_are_reported():
    rows = [(0, 3, 10), (0, 1, 30), (0, 0, 99), (0, 1, ""), (0, 1, 2, 3)]
    result = fitted("x,w,y", rows, weights="w")
    assert result.tree.root.result[:3] == ("15", 2, 4)
    assert sum(remark.startswith("Left out 1 record") for remark in result.remarks) == 3


def test_held_out_records_are_not_learnt():
    rng = random.Random(0)
    rows = [(rng.random(), rng.random()) for _ in range(100)]
    result, again, other = (fitted("x,y", rows, cp=0, test_fraction=0.3, seed=seed, **TINY) for seed in (1, 1, 2))
    assert (result.training.scored, result.held_out.scored) == (70, 30)
    assert result.training.number_scores.r2 > 0.99 and result.held_out.number_scores.r2 < 0
    assert again.tree == result.tree and other.tree.root.result != result.tree.root.result


@pytest.mark.parametrize(
    ("header", "rows", "chosen", "words"),
    [
        ("x,y", [], {}, "no records"),
        ("y", [(1,)], {}, "no column to predict"),
        ("x,x,y", [(1, 2, 3)], {}, "doubled"),
        ("x,y", [(1, "")], {}, "has no values"),
        ("x,y", [(1, 1), (1, 2), (1,), (1, "lots")], {}, 'record 4 has "lots"'),
        ("x,y", [(1, "a")], {"task": "number"}, "does not hold numbers"),
        ("x,y", [(1, f"P{n}") for n in range(20)], {}, "identifier"),
        ("x,y", [(1, 2)], {"features": ["y"]}, "out of --features"),
        ("x,w,y", [(1, -1, 2)], {"weights": "w"}, "record 1: the weight"),
        ("x,w,y", [(1, 0, 2)], {"weights": "w"}, "weight of 0"),
        ("x,y", [(1, 2)], {"test_fraction": 0.1}, "holds out 0 of 1"),
    ],
)
def test_what_cannot_be_fitted_is_refused_with_its_cause(header, rows, chosen, words):
    with pytest.raises(TreetraceError, match=words):
        fitted(header, rows, **chosen)


def test_an_absent_column_is_left_out():
    rows, options = [(0, 0, "a"), (1, 1, "b")] * 10, ReadOptions(absent=("leak",))
    for features in (None, ["x", "leak"]):
        assert list(fitted("Leak,x,y", rows, options, features=features).tree.features) == ["x"]
    with pytest.raises(TreetraceError, match="--absent cannot"):
        fitted("x,y", [(1, 2)], ReadOptions(absent=("y",)))


@pytest.mark.filterwarnings("error")
def test_many_small_classes_raise_no_warning_of_scikit_learns():
    assert len(fitted("x,y", [(2 * n, f"c{n}") for n in range(30)], task="class", **TINY).tree.leaves) == 30
