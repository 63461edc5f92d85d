import csv
import json

from tests.support import SPECS, run, unwrapped


def test_json():
    first = json.loads(run("rules", SPECS / "churn.yaml", "--format", "json").stdout)[0]
    assert first["rule"] == "contract = monthly and support_calls >= 3"
    assert (first["leaf"], first["prediction"], first["n"]) == ("3", "churn", 200)
    assert first["probabilities"] == {"stay": 0.35, "churn": 0.65}
    assert first["boundaries"] == [{"feature": "support_calls", "threshold": "3", "operator": ">=", "included": True}]


def test_raw_leaves_tests_unmerged(write):
    inner = "[{when: x > 5, predict: 1}, {when: otherwise, predict: 2}]"
    spec = write("a.yaml", f"tree: {{branches: [{{when: x > 1, branches: {inner}}}, {{when: otherwise, predict: 3}}]}}")
    rows = csv.DictReader(run("rules", spec, "--raw", "--format", "csv").stdout.splitlines())
    assert [row["rule"] for row in rows] == ["x > 1 and x > 5", "x > 1 and x <= 5", "x <= 1"]


def test_words():
    text = unwrapped(run("rules", SPECS / "shipping.yaml", "--words").stdout)
    assert "weight is more than 0.5 kg but at most 20 kg and priority is below urgent" in text
    assert "booked is on or after 2026-07-01 then service is freight" in text


def test_markdown_keeps_users_text_as_text(write, tmp_path):
    run("rules", write("a.yaml", "tree: {predict: 'a|b <i> [c](d) *e*'}"), "-o", tmp_path / "rules.md")
    assert "| 1 | always | a\\|b \\<i> [c\\](d) \\*e\\* |" in (tmp_path / "rules.md").read_text()


def test_an_unknown_leaf():
    done = run("rules", SPECS / "titanic.yaml", "--leaf", "3")
    assert done.returncode == 2 and "Its leaves are 2, 4, 5." in done.stderr
