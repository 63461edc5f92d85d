import json

import pytest

from tests.support import SPECS, run, traces, unwrapped

CLAIMS = SPECS / "claim-cost.yaml"


def answers(*arguments, **options):
    done = run("why", *arguments, "--format", "jsonl", **options)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_each_record_gets_its_failed_conditions_and_a_change():
    records = "tenure,prior_claims,vehicle_age\n3,0,1\n3.5,2,1\n,0,1\n9,4,1\n1,2,3,4\n"
    found = answers(CLAIMS, "--leaf", "3", stdin=records)
    assert [[answer[key] for key in ("row", "satisfied", "leaf", "failed", "changes")] for answer in found] == [
        [1, True, "3", [], {}],
        [2, False, "3", ["prior_claims < 2"], {"prior_claims": "1"}],
        [3, False, "3", ["tenure < 4"], {"tenure": "0"}],
        [4, False, "3", ["tenure < 4", "prior_claims < 2"], {"tenure": "3", "prior_claims": "1"}],
        [5, False, "3", ["tenure < 4", "prior_claims < 2"], None],
    ]
    assert [item["status"] for item in found[2]["conditions"]] == ["unknown", "held"]


def test_text_says_when_a_kept_feature_is_in_the_way():
    done = run("why", CLAIMS, "--prediction", "6200.0", "--keep", "Tenure", "--set", "tenure=9")
    assert "failed tenure < 4 tenure = 9 years unknown prior_claims < 2 prior_claims = (missing)" in unwrapped(
        done.stdout
    )
    assert "Nothing gets there without changing tenure." in done.stdout


def test_kept_features_may_be_listed_between_commas():
    (answer,) = answers(CLAIMS, "--leaf", "3", "--keep", "tenure, prior claims", "--set", "tenure=9")
    assert answer["reason"] == "Nothing gets there without changing prior_claims or tenure."


def test_a_change_is_written_as_the_records_write_numbers():
    options = [SPECS / "shipping.yaml", "--decimal", ",", "--set", "priority=low"]
    (answer,) = answers(*options, "--set", "weight=7,25", "--leaf", "letter")
    assert answer["changes"] == {"weight": "0,5"}
    assert traces(*options, "--set", "weight=0,5")[0]["leaf"] == "letter"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Give either --leaf ID or --prediction VALUE"),
        (["--leaf", "2"], 'no leaf "2"'),
        (["--leaf", "3", "--keep", "tenur"], 'Did you mean "tenure"?'),
    ],
)
def test_a_bad_question_is_refused(arguments, message):
    done = run("why", CLAIMS, "--set", "tenure=1", *arguments)
    assert done.returncode == 2 and message in done.stderr
