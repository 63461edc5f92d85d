import json

import pytest

from tests.support import SPECS, run, unwrapped

CHURN = SPECS / "churn.yaml"
RECORDS = """\
contract,support_calls,autopay,Outcome
monthly,3,yes,churn
monthly,7,yes,stay
annual,0,no,Stay
annual,0,no,
annual,0,no,left\x1b[2J
monthly,,no,stay
annual,0
"""


def test_json_accounts_for_every_record():
    done = run("evaluate", CHURN, "--truth", "outcome", "--format", "json", stdin=RECORDS)
    result = json.loads(done.stdout)
    assert done.returncode == 1
    counts = [result[key] for key in ("records", "undetermined", "missing_truth", "scored", "boundary")]
    assert counts == [7, 2, 1, 4, 1]
    assert [(leaf["leaf"], leaf["records"]) for leaf in result["leaves"]] == [("3", 2), ("5", 0), ("6", 0), ("7", 3)]
    assert result["confusion"] == {
        "stay": {"stay": 1, "churn": 1},
        "churn": {"stay": 0, "churn": 1},
        "left\x1b[2J": {"stay": 1, "churn": 0},
    }
    assert (result["accuracy"], result["rmse"], result["unreached"]) == (0.5, None, ["5", "6"])
    assert (result["precision"]["churn"], result["recall"]["churn"]) == (0.5, 1)


def test_text_says_what_was_not_scored():
    done = run("evaluate", CHURN, "--truth", "outcome", "--max-undetermined", "2", stdin=RECORDS)
    text = unwrapped(done.stdout)
    assert done.returncode == 0 and "\x1b" not in text
    assert "Not scored: 2 undetermined, 1 with a missing truth." in text
    assert "3 churn 2 40.0% 10.0% 0.650 0.500" in text and "Never reached: leaf 5, leaf 6." in text
    assert "no class of the tree" in text and "support_calls has no value" in done.stderr


@pytest.mark.parametrize("truth", [(), ("--truth", "outcome")])
def test_no_records_have_no_scores(truth):
    header = RECORDS.split("\n")[0]
    result = json.loads(run("evaluate", CHURN, *truth, "-f", "json", stdin=header).stdout)
    assert (result["records"], result["accuracy"]) == (0, None)
    assert run("evaluate", CHURN, *truth, stdin=header).stdout.startswith("0 records")


def test_an_absent_truth_names_the_nearest_header():
    done = run("evaluate", CHURN, "--truth", "outcom", stdin=RECORDS)
    assert done.returncode == 2 and '"Outcome"' in done.stderr


def test_workers_give_the_figures_of_one_process(write):
    rows = "".join(f"{n % 9},{n % 4},{n % 13},{n % 9000}\n" for n in range(9000)) * 25
    records = write("records.csv", "tenure,prior_claims,vehicle_age,cost\n" + rows)
    arguments = "evaluate", SPECS / "claim-cost.yaml", records, "--truth", "cost", "-f", "json"
    one, two = (json.loads(run(*arguments, "--jobs", jobs).stdout) for jobs in (1, 2))
    assert one["scored"] == two["scored"] == 225_000
    assert [two[key] for key in ("rmse", "mae", "r2")] == pytest.approx([one[key] for key in ("rmse", "mae", "r2")])


def test_many_classes_list_their_errors(write):
    branches = [{"when": f"x = {n}", "predict": f"c{n}"} for n in range(15)]
    spec = write("spec.json", json.dumps({"tree": {"branches": [*branches, {"when": "otherwise", "predict": "z"}]}}))
    assert "True Predicted Records c2 c1 1" in unwrapped(
        run("evaluate", spec, "--truth", "y", stdin="x,y\n1,c2").stdout
    )


def test_a_shortened_prediction_is_marked(write):
    assert "≈ 12.3253" in run("evaluate", write("a.yaml", "tree: {predict: 12.325333333}"), stdin="x\n1\n").stdout
