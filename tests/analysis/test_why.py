import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests import oracle, strategies
from tests.analysis.grids import cells_of, routes, small_specs, split
from tests.support import chain, tree_of
from treetrace.analysis.why import Inquiry, Question, leaves_predicting
from treetrace.model.errors import TreetraceError
from treetrace.model.notation import show
from treetrace.records.cells import RowReader
from treetrace.records.options import ReadOptions


def ask(tree, goals, record, kept=()):
    names, options = tree.used_features, ReadOptions()
    rows = RowReader(tree, {name: column for column, name in enumerate(names)}, options)
    inquiry = Inquiry(Question(tree, goals, frozenset(kept)), rows, options)
    return inquiry.answer([record.get(name, "") for name in names], routes(tree, [record])[0])


def why(node, prediction, record, kept=(), **features):
    tree = tree_of({"features": features, "tree": node} if features else {"tree": node}).structure
    return ask(tree, leaves_predicting(tree, prediction), record, kept)


def fewest_changes(tree, goals, record, free):
    """By trying everything."""
    candidates = [(0, record)]
    for name in free:
        candidates += [(count + 1, other | {name: cell}) for count, other in candidates for cell in cells_of(name)]
    routed = routes(tree, [other for _, other in candidates])
    return min(
        (count for (count, _), route in zip(candidates, routed, strict=True) if route.leaf in goals), default=None
    )


@given(st.data())
def test_a_change_reaches_its_target_and_none_with_fewer_features_does(data):
    spec = data.draw(small_specs(depth=3))
    tree = tree_of(spec).structure
    kept = data.draw(st.sets(st.sampled_from(list(spec["features"])), max_size=1))
    for record in data.draw(st.lists(strategies.records(spec, invalid=True), min_size=2, max_size=3)):
        leaf = data.draw(st.sampled_from(tree.leaves))
        for goals in ([leaf], leaves_predicting(tree, leaf.result.predict)):
            answer = ask(tree, goals, record, kept)
            fewest = fewest_changes(tree, goals, record, [name for name in record if name not in kept])
            assert (None if answer.changes is None else len(answer.changes)) == fewest
            assert answer.leaf in goals
            if answer.changes is not None:
                assert oracle.route(spec, record | answer.changes)[0] == answer.leaf.id
                assert not kept & answer.changes.keys()
            assert answer.satisfied == all(verdict.status == "held" for verdict in answer.verdicts)


@settings(max_examples=settings().max_examples // 2)
@given(strategies.specs_with_records(most=4, invalid=False))
def test_verdicts_and_changes_are_true_with_formulas_too(case):
    spec, records = case
    tree = tree_of(spec).structure
    for record, leaf in zip(records, tree.leaves, strict=False):
        answer = ask(tree, [leaf], record)
        if answer.changes:
            assert routes(tree, [record | answer.changes])[0].leaf is leaf
        for condition, status in answer.verdicts:
            if status != "unknown":
                assert oracle.truth(show(condition), record) is (status == "held")


@pytest.mark.parametrize(
    ("when", "cell", "feature", "changed"),
    [
        ("x < 5.0", "7", {}, "4.9"),
        ("x <= 5.0", "7", {}, "5.0"),
        ("4.95 < x < 5.0", "7", {}, "4.99"),
        ("x < 1 or x > 9", "7", {}, "10"),
        ("x < 1", "7", {"min": 0.5}, "0.9"),
        ("x < 1", "7", {"missing": [0]}, "0.9"),
        ("x > 2.5", "0", {"type": "integer"}, "3"),
        ("x > 0.1", "0", {"type": "float32"}, "0.2"),
        ("x < 2024-03-01", "2025-01-01", {}, "2024-02-29"),
        ("x in [a, d]", "c", {"levels": ["a", "b", "c", "d"], "ordered": True}, "d"),
        ("x != a", "a", {}, "other"),
        ("x != a", "a", {"missing": ["other"]}, "other2"),
        ("x < 2024-03-01", "2025-01-01", {"missing": ["2024-02-29"]}, "2024-02-28"),
        ("x < 2024-03-01", "", {"min": "1900-01-01", "missing": ["1900-01-01"]}, "1900-01-02"),
        ("x >= 3", "", {}, "3"),
        ("x >= 3", "junk", {}, "3"),
    ],
)
def test_changes_are_near_readable_and_valid(when, cell, feature, changed):
    features = {"x": feature} if feature else {}
    assert why(split((when, "in"), ("otherwise", "out")), "in", {"x": cell}, **features).changes == {"x": changed}


def test_nearness_is_relative_to_the_spread_of_thresholds():
    low = split(("income < 10000", "no"), ("otherwise", split(("age < 20", "no"), ("age >= 20", "maybe"))))
    tree = split(("income >= 50000 or age >= 60", "yes"), ("otherwise", low))
    assert why(tree, "yes", {"income": "49000", "age": "55"}).changes == {"income": "50000"}
    assert why(tree, "yes", {"income": "40000", "age": "55"}).changes == {"age": "60"}
    assert why(tree, "yes", {"income": "40000", "age": "55"}, kept=["age"]).changes == {"income": "50000"}
    assert why(tree, "yes", {"income": "40000", "age": "55"}, kept=["age", "income"]).obstacle == "keep"


def test_a_value_is_removed_only_if_nothing_else_will_do():
    assert why(split(("x < 1 or x is missing", "a"), ("otherwise", "b")), "a", {"x": "900"}).changes == {"x": "0"}
    assert why(split(("x is missing", "a"), ("otherwise", "b")), "a", {"x": "900"}).changes == {"x": ""}


def test_no_change_to_a_formula_is_proposed():
    answer = why(split(("a / b < 1", "low"), ("otherwise", "high")), "low", {"a": "5", "b": "1"})
    assert (answer.changes, answer.obstacle) == (None, "formula")


def test_an_undecided_value_is_named_though_the_rule_holds():
    answer = why(split(("x < 4", "a"), ("x >= 4", "b"), undecided="x = 3"), "a", {"x": "3"})
    assert [(show(condition), status) for condition, status in answer.verdicts] == [
        ("x < 4", "held"),
        ("x != 3", "failed"),
    ]


def test_an_unknown_prediction_lists_the_nearest():
    with pytest.raises(TreetraceError, match=r"The tree predicts 20, 10\."):
        why(split(("x < 4", 10), ("x >= 4", 20)), "19", {})


def test_the_deepest_tree():
    tree = tree_of(chain(500)).structure
    assert ask(tree, leaves_predicting(tree, "0"), {"x": "1"}).changes == {"x": "500"}
