from hypothesis import given

from tests import oracle
from tests.strategies import specs, specs_with_records
from tests.support import examine


@given(specs_with_records(most=30, invalid=False, complete=False, depth=2))
def test_any_gap_or_overlap_that_a_record_meets_is_reported(case):
    spec, records = case
    problems = examine(spec).problems
    reported = {(problem.kind, problem.node) for problem in problems}
    for record in records:
        for node in oracle.walk(spec, record)[0]:
            assert ("unreachable", node["id"]) not in reported
            if flaw := flaw_at(node, record):
                assert (flaw, node["id"]) in reported


@given(specs(complete=False, formulas=False))
def test_each_example_record_shows_its_problem(spec):
    errors = examine(spec).errors
    for problem in errors:
        path, _ = oracle.walk(spec, problem.example)
        (node,) = [node for node in path if node["id"] == problem.node]
        assert flaw_at(node, problem.example) == problem.kind


@given(specs())
def test_a_complete_spec_has_no_errors(spec):
    assert examine(spec).errors == []


def flaw_at(node, record):
    try:
        if "branches" not in node or oracle.is_undecided(node, record):
            return None
        taken = oracle.branch_truths(node, record).count(True)
    except oracle.InvalidError:
        return None
    return "overlap" if taken > 1 else "gap" if not taken and oracle.all_present(node, record) else None
