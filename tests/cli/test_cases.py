import csv
import io

import pytest

from tests.support import SPECS, run, traces, unwrapped


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.mark.parametrize("spec", [SPECS / "shipping.yaml", SPECS / "churn.yaml"], ids=lambda path: path.name)
def test_cases_route_as_they_say(spec):
    written = run("cases", spec)
    assert written.returncode == 0 and written.stdout.split("\n")[0].endswith(
        ",expected_leaf,expected_prediction,purpose"
    )
    assert [trace["leaf"] for trace in traces(spec, stdin=written.stdout)] == [
        r["expected_leaf"] for r in rows(written.stdout)
    ]
    checked = run("route", spec, "--expect", "expected_prediction", stdin=written.stdout)
    assert (checked.returncode, checked.stdout) == (0, "")


def test_awkward_names_and_levels_stay_text_and_still_route(write):
    spec = write(
        "spec.yaml", """tree: {branches: [{when: 'purpose = "=1+1"', predict: "@a"}, {when: otherwise, predict: b}]}"""
    )
    written = run("cases", spec)
    assert rows(written.stdout)[0] == {
        "purpose": '"=1+1"',
        "expected_leaf": "2",
        "expected_prediction": "'@a",
        "case_purpose": "leaf 2",
    }
    assert "extra pair of quotes" in unwrapped(written.stderr)
    assert run("route", spec, "--expect", "expected_prediction", stdin=written.stdout).returncode == 0


def test_signed_levels_are_exact(write):
    spec = (
        """tree: {branches: [{when: 'c in ["+ve", "-5 to 0", "-f(1)"]', predict: 1}, {when: otherwise, predict: 2}]}"""
    )
    written = run("cases", write("spec.yaml", spec))
    assert [row["c"] for row in rows(written.stdout)] == ["+ve", "-5 to 0", '"-f(1)"', "other"]


def test_the_summary_says_how_to_route_undetermined_cases(write):
    spec = write(
        "spec.yaml", "tree: {undecided: x = 4, branches: [{when: x < 4, predict: 1}, {when: x > 4, predict: 2}]}"
    )
    written = run("cases", spec)
    assert "--max-undetermined 1." in unwrapped(written.stderr)
    checked = run("route", spec, "--expect", "expected_prediction", "--max-undetermined", 1, stdin=written.stdout)
    assert (checked.returncode, checked.stdout) == (0, "")


def test_a_ratio_is_refused(write):
    done = run(
        "cases", write("spec.yaml", "tree: {branches: [{when: a / b < 1, predict: 1}, {when: otherwise, predict: 2}]}")
    )
    assert (done.returncode, done.stdout) == (2, "") and '"a / b"' in done.stderr
