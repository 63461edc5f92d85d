import math
import pickle
import statistics
from collections import Counter
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import chain, tree_of
from treetrace.analysis.evaluate import EvaluateJob, Tally
from treetrace.analysis.evaluation import Evaluation
from treetrace.engine.summary import Summary
from treetrace.model.errors import LimitError
from treetrace.records.header import Layout
from treetrace.records.options import ReadOptions
from treetrace.records.rows import Batch

LAYOUT = Layout("records.csv", ",", ["x", "y"], "x,y", {"x": 0, "y": 1})


def two_leaves(low, high, **rest):
    return {"tree": {"branches": [{"when": "x < 5", **low}, {"when": "x >= 5", **high}]}, **rest}


def evaluated(spec, rows, processes=1, options=None):
    """Deal the rows out, as workers get them, and add up what comes back."""
    tree = tree_of(spec).structure
    make_job, results = partial(EvaluateJob, tree, LAYOUT, options or ReadOptions(), "y"), []
    for process in range(processes):
        job = make_job()
        job.process(Batch([f"{x},{y}" for x, y in rows[process::processes]], ","))
        results.append(pickle.loads(pickle.dumps(job.result())))
    summary = Summary.of((summary, 0) for summary, _ in results)
    return Evaluation(tree, summary, Tally.of(tally for _, tally in results), "y")


cells = st.sampled_from(["1", "5", "9", "", "junk"])


@given(st.lists(st.tuples(cells, st.sampled_from(["a", "b", "c", ""]))), st.integers(1, 3))
def test_class_figures_are_those_of_counting_by_hand(rows, processes):
    result = evaluated(two_leaves({"predict": "a"}, {"predict": "b"}), rows, processes)
    placed = [("a" if x == "1" else "b", y) for x, y in rows if x.isdigit()]
    pairs = [(y, predicted) for predicted, y in placed if y]
    assert result.class_scores.confusion == Counter(pairs)
    assert (result.summary.undetermined, result.tally.missing) == (len(rows) - len(placed), len(placed) - len(pairs))
    if pairs:
        assert result.class_scores.accuracy == sum(y == predicted for y, predicted in pairs) / len(pairs)
        assert result.class_scores.baseline == max(Counter(y for y, _ in pairs).values()) / len(pairs)


@given(
    st.lists(st.tuples(st.sampled_from([1, 9]), st.integers(-50, 50)), min_size=1),
    st.sampled_from([0, 10**9]),
    st.integers(1, 3),
)
def test_number_figures_keep_their_precision_far_from_zero(rows, offset, processes):
    spec = two_leaves({"predict": offset + 2}, {"predict": offset + 7})
    scores = evaluated(spec, [(x, y + offset) for x, y in rows], processes).number_scores
    errors = [y - (2 if x < 5 else 7) for x, y in rows]
    mean_square, variance = statistics.fmean(e * e for e in errors), statistics.pvariance([y for _, y in rows])
    assert scores.rmse == pytest.approx(math.sqrt(mean_square), abs=1e-5)
    assert scores.mae == pytest.approx(statistics.fmean(map(abs, errors)))
    assert scores.r2 == (pytest.approx(1 - mean_square / variance, rel=1e-5, abs=1e-5) if variance else None)


def test_true_numbers_are_read_as_any_cell_is():
    rows = [(1, y) for y in ("3", "$5", "NA", "-99", "nan", "inf", "1_0", "junk")]
    for markers, values in (((), [3, 5, -99]), (("-99",), [3, 5])):
        result = evaluated(two_leaves({"predict": 4}, {"predict": 0}), rows, options=ReadOptions(missing=markers))
        assert result.leaves[0].mean == pytest.approx(statistics.fmean(values))
        assert (result.tally.missing, result.tally.invalid.total()) == (5 - len(values), 3)


def test_true_classes_match_as_levels_do():
    spec = two_leaves({"predict": "1"}, {"predict": "NA"}, target={"type": "class"})
    result = evaluated(spec, [(1, "1.0"), (1, " 1"), (9, "NA"), (9, "null"), (9, "2")])
    assert result.class_scores.confusion == {("1", "1"): 2, ("NA", "NA"): 1, ("2", "NA"): 1}
    assert result.tally.missing == 1


def test_figures_past_the_range_of_doubles_are_undefined():
    scores = evaluated(two_leaves({"predict": 0}, {"predict": 0}), [(1, "1e308"), (1, "-1e308")]).number_scores
    assert scores == (None, None, None)


def test_a_column_of_identifiers_is_refused_as_a_truth():
    with pytest.raises(LimitError, match="1,000 values"):
        evaluated(two_leaves({"predict": "a"}, {"predict": "b"}), [(1, f"P{n}") for n in range(1001)])


def test_a_split_where_records_stop_has_the_training_share_that_its_children_lack():
    spec = two_leaves({"predict": 1, "n": 5}, {"predict": 1, "n": 3})
    spec["tree"] |= {"predict": 1, "n": 10, "fallback": [{"go": "stop"}]}
    result = evaluated(spec, [("", 1), (1, 1)])
    assert [(leaf.records, leaf.training_share) for leaf in result.leaves] == [(1, 0.2), (1, 0.5), (0, 0.3)]


def test_the_deepest_tree():
    result = evaluated(chain(500), [(499.5, 500), (600, 0)])
    assert (result.number_scores.rmse, len(result.unreached)) == (0, 499)
