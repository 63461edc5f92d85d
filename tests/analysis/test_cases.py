import pytest
from hypothesis import example, given, settings

from tests import oracle, strategies
from tests.analysis.grids import grid, leaves, mutants, routes, small_specs, split
from tests.support import chain, tree_of
from treetrace.analysis import probes
from treetrace.analysis.cases import cases_of
from treetrace.model.errors import TreetraceError

FEW = settings(max_examples=settings().max_examples // 3)


def cases(tree, **features):
    return cases_of(tree_of({"features": features, "tree": tree} if features else {"tree": tree}).structure)


def fallbacks_taken(routed):
    return {(d.node.id, d.findings.entry) for route in routed if route.leaf for d in route.decisions} - {None}


def spec_of(tree):
    return {"features": {name: strategies.FEATURES[name] for name in "xy"}, "tree": tree}


def unplaced(when):
    return split(("x < 0", 1), ("otherwise", 2), undecided=when)


@FEW
@given(small_specs())
@example(spec_of(split(("x > -1.5", 1), ("x <= -1.5 and x < -1.5", 2), ("otherwise", 3))))
@example(spec_of(split(("y < 2.5", 1), ("otherwise", 2), undecided="y <= 2.5")))
@example(
    spec_of(
        split(
            ("y > 2.5", {"id": "high", "predict": 1}),
            ("y <= 2.5 and x < 1", unplaced("y >= 0")),
            ("otherwise", unplaced("y >= 1")),
            fallback=[{"go": "high"}],
        )
    )
)
def test_a_mutant_that_routes_differently_fails_the_cases(spec):
    tree, everything = tree_of(spec).structure, grid(list(spec["features"]))
    found, right = cases_of(tree), leaves(tree, everything)
    for mutant in mutants(spec):
        if leaves(mutant, [case.cells for case in found]) == [case.leaf for case in found]:
            assert leaves(mutant, everything) == right


@FEW
@given(small_specs(depth=3))
def test_cases_are_right_and_reach_every_leaf_and_fallback(spec):
    tree = tree_of(spec).structure
    records = [case.cells for case in cases_of(tree)]
    assert [case.leaf for case in cases_of(tree)] == [oracle.route(spec, record)[0] for record in records]
    everything = grid(list(spec["features"]))
    assert set(leaves(tree, records)) >= set(leaves(tree, everything)) - {None}
    assert fallbacks_taken(routes(tree, records)) >= fallbacks_taken(routes(tree, everything))


def test_values_step_by_the_last_digit_and_pass_no_other_threshold():
    assert [case.cells["x"] for case in cases(split(("x < 5.0", 1), ("otherwise", 2)))] == ["5.0", "4.9", "5.1"]
    found = cases(split(("x <= 4", 1), ("x > 4", split(("x < 4.5", 2), ("otherwise", 3)))))
    assert {case.purpose: case.cells["x"] for case in found}["node 1: x just above 4"] == "4.1"


def test_a_boundary_is_tested_where_it_changes_the_prediction():
    left, right = split(("y < 7", "no"), ("y >= 7", "yes")), split(("y < 9", "no"), ("y >= 9", "yes"))
    at_root = [case for case in cases(split(("x < 4", left), ("x >= 4", right))) if "node 1:" in case.purpose]
    assert len(at_root) == 3 and all(7 <= float(case.cells["y"]) < 9 for case in at_root)


def test_no_case_is_invalid_or_a_missing_marker():
    found = cases(split(("x <= 0", 1), ("x > 0", 2)), x={"min": 0, "missing": [1]})
    assert [(case.cells["x"], case.prediction) for case in found] == [("0", "1"), ("0.1", "2")]


def test_each_level_of_a_list_is_tested():
    found = cases(split(("region in [North, East]", 1), ("otherwise", 2)))
    assert {case.cells["region"]: case.prediction for case in found} == {"North": "1", "East": "1", "other": "2"}


@pytest.mark.parametrize(
    ("when", "forgetful"),
    [
        ("x < 5 and flag = yes", "x < 5"),
        ("x < 5 and c in [a, b]", "x < 5"),
        ("x < 5 and y is missing", "x < 5"),
        ("x < 5 or c != a", "x < 5"),
        ("c = a or c = b", "c = a"),
    ],
)
def test_a_copy_that_forgets_part_of_a_condition_fails(when, forgetful):
    found = cases(split((when, 1), ("otherwise", 2)))
    copy = tree_of({"tree": split((forgetful, 1), ("otherwise", 2))}).structure
    assert leaves(copy, [case.cells for case in found]) != [case.leaf for case in found]


@pytest.mark.parametrize("when", ["x < 5 and y < 3", "x < 5 or y < 3", "x < 5 and y < 3 and flag = yes"])
def test_no_value_is_missing_without_need(when):
    assert all(all(case.cells.values()) for case in cases(split((when, 1), ("otherwise", 2))))


def test_no_word_or_date_that_means_missing_stands_for_a_value():
    tree = split(("day < 2020-01-01", split(("c = a", 1), ("otherwise", 2))), ("otherwise", 3))
    found = cases(tree, c={"missing": ["Other"]}, day={"type": "date", "min": "1900-01-01", "missing": ["1900-01-01"]})
    assert {case.prediction for case in found} == {"1", "2", "3"}


@FEW
@given(small_specs())
@example(spec_of(split(*((f"{n} <= x < {n + 1}", n) for n in range(9)), ("x > 9 and y < 1", 9), ("otherwise", 10))))
def test_leaving_out_the_far_branches_of_a_split_changes_no_case(spec):
    def found(narrow):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(probes, "_NARROW", narrow)
            return cases_of(tree_of(spec).structure)

    assert found(0) == found(100)


def test_a_lone_leaf_has_one_case():
    assert cases({"predict": 3}) == [({}, "1", "3", "leaf 1")]


def test_the_deepest_tree():
    assert len({case.leaf for case in cases_of(tree_of(chain(500)).structure)}) == 501


def test_a_formula_is_refused():
    with pytest.raises(TreetraceError, match='node 1 of the tree tests "a / b"'):
        cases(split(("a / b < 1", 1), ("otherwise", 2)))
