import json

import pytest

from tests.support import SPECS, run, traces, unwrapped

OLD = SPECS / "claim-cost.yaml"


@pytest.fixture
def new(write):
    text = OLD.read_text().replace("vehicle_age < 6", "vehicle_age <= 6").replace("vehicle_age >= 6", "vehicle_age > 6")
    return write("new.yaml", text.replace("11800", "12000"))


def test_a_tree_is_equivalent_to_itself():
    done = run("diff", OLD, OLD, "--format", "json")
    found = json.loads(done.stdout)
    assert (done.returncode, found["equivalent"], found["regions"]) == (0, True, [])


def test_regions_are_counted_largest_first_and_their_examples_route_as_stated(new):
    records = "tenure,prior_claims,vehicle_age\n5,0,6\n1,2,junk\n9,,6\n1,0,0\n"
    done = run("diff", OLD, new, "-", "--format", "json", stdin=records)
    found = json.loads(done.stdout)
    assert (done.returncode, found["equivalent"], found["records"], found["differing"]) == (1, False, 4, 3)
    assert [[region[key] for key in ("rule", "old", "new", "records")] for region in found["regions"]] == [
        ["tenure >= 4 and vehicle_age = 6", 7300, 4300, 2],
        ["tenure < 4 and prior_claims >= 2", 11800, 12000, 1],
    ]
    examples = [region["example"] for region in found["regions"]]
    table = "\n".join(",".join(cells) for cells in [examples[0], *(example.values() for example in examples)])
    assert [[trace["prediction"] for trace in traces(spec, stdin=table)] for spec in (OLD, new)] == [
        [7300, 11800],
        [4300, 12000],
    ]


def test_text_gives_rule_results_and_example(new):
    text = unwrapped(run("diff", OLD, new).stdout)
    assert (
        "Rule tenure >= 4 and vehicle_age = 6 Old 7300 dollars New 4300 dollars Example tenure = 4, vehicle_age = 6"
        in text
    )


def test_an_integer_is_compared_with_a_number_only_on_request(write):
    text = OLD.read_text().replace("type: integer, ", "")
    new = write("new.yaml", text.replace("claims < 2", "claims <= 2.5").replace("claims >= 2", "claims > 2.5"))
    refused = run("diff", OLD, new)
    assert refused.returncode == 2 and '"prior_claims"' in refused.stderr and "--whole-numbers" in refused.stderr
    regions = json.loads(run("diff", OLD, new, "--whole-numbers", "--format", "json").stdout)["regions"]
    assert [(r["rule"], r["old"], r["new"]) for r in regions] == [("tenure < 4 and prior_claims = 2", 11800, 6200)]


def test_a_changed_unit_gets_a_warning(write):
    done = run(
        "diff", OLD, write("new.yaml", OLD.read_text().replace("{min: 0, unit: years}", "{min: 0, unit: months}"))
    )
    assert done.returncode == 0 and 'The unit of tenure was "years" and is "months"' in done.stderr
