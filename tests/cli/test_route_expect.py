import csv
import io

from tests.support import SPECS, run, traces, unwrapped

CLAIMS = SPECS / "claim-cost.yaml"
HEADER = "policy,tenure,prior_claims,vehicle_age,Live Score\n"
RECORDS = HEADER + 'a,3,0,1,6200.00\nb,4,0,1,6200\nc,,0,1,6200\nd,9,0,9,"$7,300.00"\ne,9,0,1,oops\nf,,0,1,\n'


def test_only_disagreements_are_traced_under_their_own_row_numbers():
    found = traces(CLAIMS, "--expect", "live_score", stdin=RECORDS)
    assert [(trace["row"], trace["prediction"], trace["expected"]) for trace in found] == [
        (2, 4300, "6200"),
        (3, None, "6200"),
        (5, 4300, "oops"),
    ]


def test_the_summary_counts_the_usual_causes():
    done = run("route", CLAIMS, "--expect", "live_score", "--max-undetermined", "9", stdin=RECORDS)
    assert done.returncode == 1 and "Record 2  b  (Live Score says 6200)" in done.stdout
    assert "3 disagreements with live_score: 1 on a boundary, 1 with a missing value." in unwrapped(done.stderr)
    assert 'such as "oops", which is not a number' in unwrapped(done.stderr)


def test_a_large_file_keeps_its_order_across_workers(write):
    lines = (f"p{n},3,0,1,{6200 + (n % 40_000 == 7)}\n" for n in range(160_000))
    done = run(
        "route", CLAIMS, write("big.csv", HEADER + "".join(lines)), "--expect", "live_score", "-f", "csv", "-j", "2"
    )
    assert [row["policy"] for row in csv.DictReader(io.StringIO(done.stdout))] == ["p7", "p40007", "p80007", "p120007"]
    assert "4 disagreements" in done.stderr


def test_the_column_must_be_there():
    assert run("route", CLAIMS, "--expect", "score", stdin=RECORDS).returncode == 2
    assert run("route", CLAIMS, "--expect", "score", "--set", "tenure=1").returncode == 2
