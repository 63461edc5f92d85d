import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.interop import pmml_models
from tests.interop.importing import imported, predictions, refusal, rules
from tests.interop.pmml_models import REJECTED, answer, document, leaf
from treetrace.model.errors import TreetraceError

TWO_LEAVES = leaf(1, "lessThan", 5) + leaf(2)


def field(kind, inside="", optype="continuous"):
    return f'<DataField name="x" optype="{optype}" dataType="{kind}">{inside}</DataField>'


def listed(*values):
    return "".join(f'<Value value="{value}"/>' for value in values)


def derived(expression, kind="double"):
    definition = f'<DerivedField name="z" dataType="{kind}">{expression}</DerivedField>'
    return f"<LocalTransformations>{definition}</LocalTransformations>"


def tree(*args, **options):
    return imported(document(*args, **options), "model.pmml")


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.integers(0, 2**32))
def test_agrees_with_a_naive_evaluator(seed):
    rng = random.Random(seed)
    model = pmml_models.random_model(rng)
    records = [pmml_models.random_record(rng) for _ in range(30)]
    answers = [(record, wanted) for record in records if (wanted := answer(model, record)) is not REJECTED]
    try:
        trace = imported(pmml_models.text_of(model), "model.pmml").trace
    except TreetraceError as error:
        assert "gives no record an answer" in str(error)
        assert all(wanted is None for _, wanted in answers)
    else:
        assert [(record, trace(record).prediction) for record, _ in answers] == answers


def test_the_first_true_child_wins():
    nodes = leaf(1, "lessOrEqual", " 2.450") + leaf(2, "lessThan", 7) + leaf(3, "lessThan", 1) + leaf(4)
    assert rules(tree(nodes)) == ["x <= 2.45", "2.45 < x < 7", "x >= 7"]


def test_a_leaf_in_its_parents_place_becomes_a_leaf():
    compact = tree(leaf(1, "lessThan", 5), model='noTrueChildStrategy="returnLastPrediction"')
    assert [(rule.leaf, rule.rule, rule.prediction) for rule in compact.rules()] == [
        ("2", "x < 5", 1),
        ("1", "x >= 5", 0),
    ]


def test_infinity_is_never_written():
    assert rules(tree(leaf(1, "lessOrEqual", "INF") + leaf(2))) == ["x is not missing", "x is missing"]


@pytest.mark.parametrize(
    ("nodes", "fields", "cells", "wanted"),
    [
        (
            TWO_LEAVES,
            field("double", '<Interval closure="openClosed" leftMargin="0" rightMargin="9"/>'),
            [0, 1e-300, 9, 10],
            [None, 1, 2, None],
        ),
        (
            TWO_LEAVES,
            field("float", '<Interval closure="closedClosed" leftMargin="4.3" rightMargin="7.9"/>'),
            [4.3, 7.9],
            [1, None],
        ),
        (TWO_LEAVES, field("integer", listed(1, 7), "categorical"), [1, 3, 7], [1, None, 2]),
        (TWO_LEAVES, field("double", '<Value value="-9" property="missing"/>'), ["-9.0", -8], [2, 1]),
        (
            leaf(1, "lessThan", "mid") + leaf(2),
            field("string", listed("low", "mid", "high"), "ordinal"),
            ["low", "high", "top"],
            [1, 2, None],
        ),
        (
            leaf(1, "lessThan", 1) + leaf(2),
            field("integer", listed(3, 1, 0), "ordinal"),
            [3, 1, 0],
            [1, 2, 2],
        ),
        (leaf(1, "equal", "true") + leaf(2), field("boolean"), ["true", "false"], [1, 2]),
        (leaf(1, "lessThan", 0.5) + leaf(2), field("boolean"), ["true", "false"], [2, 1]),
        (leaf(1, "lessThan", "2020-01-05") + leaf(2), field("date"), ["2020-01-04", "2020-01-05"], [1, 2]),
    ],
)
def test_fields_read_values_as_jpmml_does(nodes, fields, cells, wanted):
    assert predictions(tree(nodes, fields), "x", cells) == wanted


def test_the_target_rescales_scores():
    target = '<Targets><Target max="1.5" rescaleFactor="2.5" rescaleConstant="0.25" '
    target += 'castInteger="round"/></Targets>'
    assert predictions(tree(TWO_LEAVES, inside=target), "x", [1, 7]) == [3, 4]


def test_the_score_wins_over_the_counts_and_confidence_is_no_probability():
    rows = '<ScoreDistribution value="a" recordCount="1" confidence="0.9"/>'
    rows += '<ScoreDistribution value="b" recordCount="3"/>'
    nodes = f'<Node score="a" recordCount="4"><True/>{rows}</Node>'
    trace = imported(document(nodes).replace(b"regression", b"classification"), "model.pmml").trace({})
    assert (trace.prediction, trace.probabilities) == ("a", {"a": 0.25, "b": 0.75})


def test_counts_that_do_not_add_up_move_to_the_note():
    counted = document(TWO_LEAVES).replace(b"<Node ", b'<Node recordCount="5" ')
    root = imported(counted, "model.pmml").structure.root
    assert root.result.n is None
    assert "n 5" in root.note


def test_a_deep_tree_needs_no_recursion():
    opened = "".join(leaf(depth, "lessThan", depth) + "<Node><True/>" for depth in range(500))
    assert predictions(tree(opened + leaf(-1) + "</Node>" * 500), "x", [497.5, 500]) == [498, -1]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (document(TWO_LEAVES).replace(b"TreeModel", b"MiningModel"), "ensemble"),
        (document(TWO_LEAVES).replace(b"TreeModel", b"NeuralNetwork"), "NeuralNetwork"),
        (document(TWO_LEAVES, model='missingValueStrategy="aggregateNodes"'), "blends several leaves"),
        (
            document(leaf(1, "lessThan", 5, "z"), inside=derived('<Apply function="ln"/>')),
            "computed by Apply",
        ),
        (
            document(leaf(1, "lessThan", 5, "z"), inside=derived('<FieldRef field="x"/>', "integer")),
            "cast to integer",
        ),
        (document(leaf(1, "lessThan", 5, "z"), inside=derived('<FieldRef field="z"/>')), "not defined"),
        (document("<Node><True/><Regression/></Node>"), "Regression"),
        (document("<Node><True/></Node>"), "no score"),
        (document(leaf(1, "lessThan", "five")), '"five" stands where a number should'),
        (document(TWO_LEAVES)[:-9], "line 5"),
        (b'<!DOCTYPE PMML [<!ENTITY tool "x">]>' + document(TWO_LEAVES), "entities"),
        (b"<html/>", "not PMML"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_a_spec_cannot_state_is_refused_by_name(data, cause):
    assert cause in refusal(data, "model.pmml")


@pytest.mark.parametrize(
    ("key", "meant"), [("missingValueStrategy", "lastPrediction"), ("noTrueChildStrategy", "returnLastPrediction")]
)
def test_a_misspelt_strategy_is_refused(key, meant):
    data = document(leaf(1, "lessThan", 2), model=f'{key}="{meant[:-1]}"')
    assert f'Did you mean "{meant}"?' in refusal(data, "model.pmml")


SMALL = '<SimplePredicate field="x" operator="lessThan" value="2"/>'
SHADOW = '<LocalTransformations><DerivedField name="x"><Constant>1</Constant></DerivedField></LocalTransformations>'


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (SMALL, SMALL * 2, "more than one predicate"),
        (SMALL, f'<CompoundPredicate booleanOperator="and">{SMALL}<Flase/></CompoundPredicate>', "Flase"),
        (SMALL, '<SimpleSetPredicate field="x" booleanOperator="isIn"/>', "no Array"),
        ("<MiningSchema>", '<MiningSchema><MiningField name="x" outliers="asExtreme"/>', "asExtreme"),
        ('"double"/><DataField', '"double"><Interval closure="closed"/></DataField><DataField', 'closure="closed"'),
        ("</MiningSchema>", '</MiningSchema><Targets><Target castInteger="ceil"/></Targets>', '"ceil"'),
        ("</MiningSchema>", f"</MiningSchema>{SHADOW}", "defined twice"),
    ],
)
def test_a_faulty_part_is_refused_rather_than_passed_over(old, new, cause):
    assert cause in refusal(document(leaf(1, "lessThan", 2)).decode().replace(old, new), "model.pmml")
