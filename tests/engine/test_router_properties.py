import re
from unittest import mock

from hypothesis import given
from hypothesis import strategies as st

from tests import oracle
from tests.strategies import specs_with_records
from tests.support import tree_of
from treetrace.engine.guards import GuardWriter


@given(specs_with_records())
def test_the_router_equals_a_naive_interpreter(case):
    spec, records = case
    routed = [(trace.leaf, trace.status) for trace in tree_of(spec).route(records)]
    assert routed == [oracle.route(spec, record) for record in records]


@given(specs_with_records(), st.sampled_from([(), "10%", "1"]))
def test_guards_never_hide_a_note(case, near):
    spec, records = case
    guarded = list(tree_of(spec).with_options(near=near).route(records))
    with mock.patch.object(GuardWriter, "features", return_value=None):
        assert guarded == list(tree_of(spec).with_options(near=near).route(records))


@given(specs_with_records(), st.sampled_from([(), "10%"]))
def test_a_wide_splits_look_up_equals_its_guards(case, near):
    spec, records = case
    guarded = list(tree_of(spec).with_options(near=near).route(records))
    with mock.patch("treetrace.engine.compiler._MAX_BRANCHES", 0):
        assert guarded == list(tree_of(spec).with_options(near=near).route(records))


@given(specs_with_records(most=20, invalid=False))
def test_a_rule_is_true_of_its_record_and_of_none_that_ends_elsewhere(case):
    spec, records = case
    tree = tree_of(spec)
    traces = list(tree.route(records))
    for trace, record in zip(traces, records, strict=True):
        assert oracle.satisfies(record, trace.rule)
        assert all(oracle.satisfies(record, step.condition) for step in trace.path)
    for rule in [*(trace for trace in traces if trace.leaf), *tree.rules(), *tree.rules(raw=True)]:
        reached = {t.leaf for t, record in zip(traces, records, strict=True) if oracle.satisfies(record, rule.rule)}
        assert reached <= {rule.leaf, None}


@given(specs_with_records(invalid=False))
def test_a_record_without_fallback_has_its_leafs_rule(case):
    spec, records = case
    tree = tree_of(spec)
    rules = {rule.leaf: rule.rule for rule in tree.rules()}
    assert all(trace.rule == rules[trace.leaf] for trace in tree.route(records) if trace.status == "ok")


@given(specs_with_records(invalid=False, formulas=False), st.sampled_from([(), "20%"]))
def test_a_boundary_note_says_what_would_really_happen(case, near):
    spec, records = case
    for trace, record in zip(tree_of(spec).with_options(near=near).route(records), records, strict=True):
        for note in trace.notes:
            if claim := re.match(r"(\w+) is .* At (\S+) the record would (?:still )?(?:reach leaf (\w+))?", note.text):
                name, cell, leaf = claim.groups()
                assert oracle.route(spec, record | {name: cell})[0] == leaf
