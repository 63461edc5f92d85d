import json

from tests.support import SPECS, run

GAP = "tree:\n  branches:\n    - when: x < 4\n      predict: 1\n    - when: x > 4\n      predict: 2\n"


def test_an_error_shows_its_place_its_line_and_an_example(write):
    done = run("check", write("gap.yaml", GAP))
    assert done.returncode == 1
    assert "gap.yaml:3:7: error (gap)" in done.stdout
    assert "3 | - when: x < 4" in done.stdout and "Example record: x = 4" in done.stdout


def test_json(write):
    (problem,) = json.loads(run("check", write("gap.yaml", GAP), "--format", "json").stdout)["problems"]
    assert (
        problem.items() >= {"severity": "error", "kind": "gap", "node": "1", "line": 3, "example": {"x": "4"}}.items()
    )


def test_other_commands_cannot_do_their_job(write):
    done = run("show", write("gap.yaml", GAP))
    assert (done.returncode, done.stdout, "No branch takes x = 4" in done.stderr) == (2, "", True)


def test_strict_fails_on_warnings(write):
    spec = write("a.yaml", "features: {age: {min: 0}}\ntree: {predict: 1}")
    assert [run("check", spec, *strict).returncode for strict in ([], ["--strict"])] == [0, 1]


def test_splits_without_a_rule_for_missing_values_are_listed():
    found = json.loads(run("check", SPECS / "shipping.yaml", "--format", "json").stdout)["no_rule_for_missing"]
    assert found == [{"node": "parcel", "features": ["priority"]}, {"node": "heavy", "features": ["booked"]}]
