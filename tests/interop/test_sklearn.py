import io
import math
import zipfile

import numpy as np
import pandas as pd
import pytest
import skops.io
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, ExtraTreeRegressor

from tests.interop.importing import imported, predictions, refusal, rules, sound
from treetrace.interop.sklearn import from_sklearn
from treetrace.model.errors import LimitError, TreetraceError

SEEDS = st.integers(0, 2**32 - 1)
X, Y = [[1.0], [2.0], [3.0], [4.0]], [0, 0, 1, 1]


def probes(model, rows):
    """For each split, a row that reaches it, moved to its threshold, to the values beside it and to NaN."""
    tree, visits = model.tree_, model.decision_path(rows).toarray()
    for node in np.flatnonzero(tree.children_left >= 0):
        row, at = rows[visits[:, node].argmax()], min(tree.threshold[node], 1e30)
        near = [
            at,
            float(np.float32(at)),
            *(float(np.nextafter(np.float32(at), np.float32(s))) for s in (-1e38, 1e38)),
        ]
        middles = [(near[1] + side) / 2 for side in near[2:]]
        beside = [math.nextafter(value, side) for value in [at, *middles] for side in (-math.inf, math.inf)]
        for value in [*near, *middles, *beside, math.nan]:
            yield np.where(np.arange(len(row)) == tree.feature[node], value, row)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(SEEDS)
def test_agrees_at_and_beside_every_threshold(seed):
    rng = np.random.default_rng(seed)
    rows = (rng.normal(size=(80, 3)) * 10.0 ** rng.integers(-3, 10, 3)).round(rng.integers(0, 6))
    rows[rng.random(rows.shape) < rng.choice([0, 0.2])] = np.nan
    kind = rng.choice([DecisionTreeClassifier, DecisionTreeRegressor, ExtraTreeRegressor])
    model = kind(max_depth=5, max_leaf_nodes=rng.choice([None, 9]), random_state=0)
    model.fit(rows, rng.integers(0, 3, 80), sample_weight=rng.choice([1, rng.choice([1, 0.3])], 80))
    tree = sound(from_sklearn(model, ["a", "b", "c"]))
    points = np.array([*rows, *probes(model, rows)])
    traces = list(tree.route(dict(zip("abc", point, strict=True)) for point in points))
    assert [int(trace.leaf) for trace in traces] == model.apply(points).tolist()
    assert [float(trace.prediction) for trace in traces] == model.predict(points).tolist()
    if kind is DecisionTreeClassifier:
        assert np.allclose([list(trace.probabilities.values()) for trace in traces], model.predict_proba(points))


@pytest.mark.filterwarnings("ignore:Found unknown categories")
@settings(max_examples=30, derandomize=True, deadline=None)
@given(SEEDS)
def test_one_hot_pipelines_agree_on_every_level(seed):
    rng = np.random.default_rng(seed)
    levels = ["North", "north", "?", "South East", "rare", *[np.nan] * rng.integers(2)]

    def frame(size, regions, tiers):
        region = pd.Series([regions[i] for i in rng.integers(len(regions), size=size)], dtype=object)
        flags, fees = rng.random(size) < 0.5, rng.integers(9, size=size)
        return pd.DataFrame({"fee": fees, "region": region, "tier": rng.choice(tiers, size), "flag": flags})

    unknown = str(rng.choice(["error", "ignore", "infrequent_if_exist"]))
    encoder = OneHotEncoder(
        handle_unknown=unknown,
        drop=rng.choice([None, "first", "if_binary"]),
        max_categories=rng.choice([None, 3]),
        sparse_output=bool(rng.integers(2)),
    )
    columns = make_column_transformer((encoder, ["region", "tier", "flag"]), remainder="passthrough")
    model = make_pipeline(columns, DecisionTreeRegressor(max_depth=rng.integers(1, 7), random_state=0))
    model.fit(frame(120, levels, [1, 2, 10]), rng.random(120))
    unseen = unknown != "error"
    records = frame(150, levels + ["West", np.nan] * unseen, [1, 2, 10] + [7] * unseen)
    traces = sound(from_sklearn(model)).route(records.to_dict("records"))
    assert [trace.prediction for trace in traces] == model.predict(records).tolist()


def test_rules_name_raw_levels():
    frame = pd.DataFrame({"region": ["East", "North", "South East", "West"]})
    model = make_pipeline(OneHotEncoder(), DecisionTreeRegressor(max_depth=2)).fit(frame, [0, 0, 5, 90])
    tree = imported(skops.io.dumps(model), "model.skops")
    assert rules(tree) == ["region in [East, North]", 'region = "South East"', "region = West"]
    assert predictions(tree, "region", ["West", "Mars", None]) == [90, None, None]


def test_thresholds_have_the_fewest_digits():
    tree = sound(from_sklearn(DecisionTreeRegressor().fit([[0.6], [1.0]], [0, 1]), ["x"]))
    assert rules(tree) == ["x <= 0.8", "x > 0.8"]


def test_a_leaf_for_missing_values_has_a_true_rule():
    model = DecisionTreeRegressor().fit([[1], [1], [9], [np.nan]], [0, 0, 10, 12])
    assert rules(sound(from_sklearn(model, ["x"]))) == ["x <= 5", "x > 5", "x is missing"]


def test_counts_carry_over_and_the_first_class_wins_a_tie():
    root = sound(from_sklearn(DecisionTreeClassifier().fit([[1], [1]], [10, 2]))).structure.root
    assert (root.result.predict, root.result.n, root.result.counts) == ("2", 2, {"2": 1, "10": 1})


@pytest.mark.parametrize(
    "model",
    [
        DecisionTreeRegressor(criterion="absolute_error", max_depth=3),
        DecisionTreeRegressor(monotonic_cst=[1, 0], random_state=0),
        DecisionTreeClassifier(monotonic_cst=[1, 0], random_state=0),
        DecisionTreeClassifier(class_weight="balanced", ccp_alpha=0.005),
    ],
)
def test_figures_that_are_not_plain_means_raise_no_warning(model):
    rng = np.random.default_rng(0)
    rows = rng.random((200, 2))
    model.fit(rows, rows[:, 0] + rng.random(200) > 1.2)
    traces = sound(from_sklearn(model, ["a", "b"])).route({"a": a, "b": b} for a, b in rows)
    assert [int(trace.leaf) for trace in traces] == model.apply(rows).tolist()


def test_depth_is_limited_by_name():
    def chain(size):
        return DecisionTreeClassifier().fit(np.arange(size)[:, None], np.arange(size) % 2)

    assert len(sound(from_sklearn(chain(501))).rules()) == 501
    with pytest.raises(LimitError, match="500 levels"):
        from_sklearn(chain(502))


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (RandomForestRegressor(2).fit(X, Y), "RandomForestRegressor is an ensemble"),
        (LinearRegression().fit(X, Y), "LinearRegression is not a decision tree"),
        (DecisionTreeRegressor(), "not fitted"),
        (DecisionTreeRegressor().fit(X, np.c_[Y, Y]), "2 outputs"),
        (make_pipeline(StandardScaler(), DecisionTreeRegressor()).fit(X, Y), "StandardScaler"),
        (
            make_pipeline(FunctionTransformer(np.log), DecisionTreeRegressor()).fit(X, Y),
            "FunctionTransformer",
        ),
    ],
)
def test_what_a_spec_cannot_state_is_refused_by_name(model, cause):
    with pytest.raises(TreetraceError, match=cause):
        from_sklearn(model)
    assert cause in refusal(skops.io.dumps(model), "model.skops")


def test_feature_names_must_fit():
    with pytest.raises(TreetraceError, match="must list 1 distinct"):
        from_sklearn(DecisionTreeRegressor().fit(X, Y), ["a", "b"])


def test_types_that_a_tree_does_not_need_are_not_loaded():
    model = make_pipeline(FunctionTransformer(math.sqrt), DecisionTreeRegressor())
    assert "holds math.sqrt" in refusal(skops.io.dumps(model), "model.skops")


def test_damaged_files_get_a_clear_error():
    model = DecisionTreeRegressor().fit(X, Y)
    assert "damaged" in refusal(skops.io.dumps(model)[:-30], "model.skops")
    model.tree_.children_right[0] = 0
    assert "do not form a tree" in refusal(skops.io.dumps(model), "model.skops")
    with zipfile.ZipFile(other := io.BytesIO(), "w") as archive:
        archive.writestr("notes.txt", "")
    assert "not one that skops wrote" in refusal(other.getvalue(), "model.skops")


def test_a_subclass_is_taken_only_if_it_predicts_as_a_tree_does():
    class Renamed(DecisionTreeClassifier):
        pass

    class Contrary(DecisionTreeClassifier):
        def predict(self, rows):
            return 1 - super().predict(rows)

    assert predictions(sound(from_sklearn(Renamed().fit(X, Y))), "feature_0", [1, 4]) == ["0", "1"]
    with pytest.raises(TreetraceError, match="Contrary has a predict"):
        from_sklearn(Contrary().fit(X, Y))


def test_a_search_at_the_end_of_a_pipeline_gives_its_best_tree():
    search = GridSearchCV(DecisionTreeRegressor(), {"max_depth": [1]}, cv=2)
    model = make_pipeline(OneHotEncoder(), search).fit(pd.DataFrame({"plan": list("abab")}), [1, 5, 1, 5])
    assert predictions(sound(from_sklearn(model)), "plan", "ab") == [1, 5]


@pytest.mark.parametrize("dtype", ["datetime64[ns]", "datetime64[s]", object])
def test_times_as_categories_are_refused_rather_than_taken_for_unseen_levels(dtype):
    frame = pd.DataFrame({"day": pd.to_datetime(["2024-01-01", "2024-01-02"])}).astype(dtype)
    model = make_pipeline(OneHotEncoder(handle_unknown="ignore"), DecisionTreeRegressor()).fit(frame, [1, 2])
    with pytest.raises(TreetraceError, match='"day" has times'):
        from_sklearn(model)


def test_a_model_that_is_not_loaded_is_still_named():
    model = HistGradientBoostingRegressor(max_iter=1).fit(X, Y)
    assert "HistGradientBoostingRegressor" in refusal(skops.io.dumps(model), "model.skops")
