import csv
import io

import pytest

from tests.support import SPECS, run, traces, unwrapped

CLAIMS = SPECS / "claim-cost.yaml"
HEADER = "id,tenure,prior_claims,vehicle_age\n"


def cells(text, delimiter=","):
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))


def test_one_record_from_set():
    done = run("route", CLAIMS, "--set", "Tenure=9", "--set", "vehicle_age=7", "--set", "tenur=1")
    assert "└─ Leaf 7: 7300 dollars" in done.stdout
    assert 'does not use "tenur". Did you mean "tenure"?' in done.stderr


def test_what_is_not_set_is_missing():
    assert traces(SPECS / "house-price.yaml", "--set", "area=", "--set", "district=")[0]["leaf"] == "small"


def test_csv_gives_the_cells_back_with_the_inputs_separator():
    done = run("route", CLAIMS, "-f", "csv", stdin=(HEADER + '007,"3|50",=1+1,\n').replace(",", ";").replace("|", ","))
    header, row = cells(done.stdout, ";")
    assert header[4:] == ["tree_leaf", "tree_prediction", "tree_status", "tree_rule", "tree_notes"]
    assert row[:8] == ["007", "3,50", "=1+1", "", "", "", "undetermined", "tenure < 4"]


def test_tsv_and_a_choice_of_columns():
    spec, text = SPECS / "churn.yaml", 'id,contract,support_calls,autopay\n"a\tb",annual,,\n'
    done = run("route", spec, "--format", "tsv", "--columns", "path,probabilities", "--prefix", "", stdin=text)
    assert cells(done.stdout, "\t")[1] == ["a\tb", "annual", "", "", "1 > 7", '{"stay": 0.94, "churn": 0.06}']


@pytest.mark.parametrize("columns", ["status,notes", "status"])
def test_a_malformed_record_is_written_out_whole_with_its_status_in_place(columns):
    done = run("route", CLAIMS, "-f", "csv", "--columns", columns, stdin=HEADER + "a,1,0,0\nb,1\nc,1,200,0,spare\n")
    rows = cells(done.stdout)[1:]
    assert [row[4] for row in rows] == ["ok", "undetermined", "undetermined"]
    assert "spare" in rows[2][5] and "2 malformed" in done.stderr


def test_composed_cells_are_guarded_against_spreadsheets(write):
    spec = write("a.yaml", "tree: {branches: [{when: -5 < x < 1, predict: =cmd}, {when: otherwise, predict: -1}]}")
    rows = cells(run("route", spec, "-f", "csv", stdin="x\n-1\n9\n").stdout)[1:]
    assert [(row[0], row[2], row[4]) for row in rows] == [
        ("-1", "'=cmd", "'-5 < x < 1"),
        ("9", "-1", "x <= -5 or x >= 1"),
    ]


def test_users_text_stays_text(write):
    spec = write("a.json", '{"tree": {"predict": "[bold]a\\u001b[31m"}}')
    done = run("route", spec, stdin="id\n\x1b]0;x\x07\u202e\n")
    assert done.stdout.startswith("Record 1  \\x1b]0;x\\x07\\u202e\n└─ Leaf 1: [bold]a\\x1b[31m\n")


def test_the_summary_names_a_common_cause_and_its_cure():
    done = run("route", CLAIMS, "-f", "csv", stdin="Title\n" + HEADER + 'a,"1,200",0,0\n\n' * 3 + "b,4,0,0\n")
    summary = unwrapped(done.stderr)
    assert summary.startswith("4 records: 1 ok, 0 fallback, 3 undetermined; 1 on a boundary.")
    assert '3 invalid: tenure, such as "1,200"' in summary and "--decimal" in summary
    assert "Skipped 1 row above the header and 3 blank rows." in summary


def test_the_summary_lists_levels_that_the_spec_never_names(write):
    spec = write("a.yaml", "tree: {branches: [{when: c = Online, predict: 1}, {when: otherwise, predict: 2}]}")
    done = run("route", spec, stdin="c\nOnlin\nOnlin\nonline\nNA\nMail\n")
    assert 'never names: "Onlin" (2), "Mail" (1).' in unwrapped(done.stderr)


def test_counts_of_very_many_levels_are_given_as_lower_bounds(write):
    spec = write("a.yaml", "tree: {branches: [{when: c = Online, predict: 1}, {when: otherwise, predict: 2}]}")
    done = run("route", spec, "-f", "csv", stdin="c\n" + "Mail\n" * 3 + "".join(f"L{n}\n" for n in range(21_000)))
    assert 'never names: "Mail" (at least 3)' in unwrapped(done.stderr)


@pytest.mark.parametrize(("limit", "status"), [("0", 1), ("1", 0), ("49%", 1), ("50%", 0)])
def test_max_undetermined(limit, status):
    assert run("route", CLAIMS, "--max-undetermined", limit, stdin=HEADER + "a,,,\nb,1,1,1\n").returncode == status


@pytest.mark.parametrize("options", [[], ["--decimal", ","]])
def test_a_prediction_reads_back_between_semicolons(options, write):
    first = run("route", write("a.yaml", "tree: {predict: -1.125}"), "-f", "csv", *options, stdin="a;b\n1;2\n").stdout
    split = "tree: {branches: [{when: tree_prediction < 0, predict: 1}, {when: otherwise, predict: 2}]}"
    assert traces(write("b.yaml", split), *options, stdin=first)[0]["path"][0]["values"] == {"tree_prediction": -1.125}


def test_two_trees_chain_through_prefix(write):
    first = run("route", CLAIMS, SPECS / "claim-cost.csv", "-f", "csv").stdout
    split = "tree: {branches: [{when: tree_prediction > 9000, predict: refer}, {when: otherwise, predict: pay}]}"
    clash = run("route", write("b.yaml", split), "-f", "csv", stdin=first)
    assert (clash.returncode, clash.stdout, "--prefix" in clash.stderr) == (2, "", True)
    second = run("route", write("b.yaml", split), "-f", "csv", "--prefix", "b_", stdin=first).stdout
    assert [row["b_prediction"] for row in csv.DictReader(io.StringIO(second))] == ["refer", "pay"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["nowhere.csv"], "No such file"),
        (["--format", "xml"], "text, csv, tsv, jsonl"),
        (["-o", "a.xlsx"], "cannot write .xlsx"),
        (["--set", "tenure"], "name=value"),
        (["--near", "tenur=1"], 'Did you mean "tenure"'),
        (["--near", "close"], "1%"),
        (["-f", "csv", "--columns", "lead"], 'Did you mean "leaf"'),
        (["--column", "tenure=years"], 'no column "years"'),
        (["--absent", "colour"], "does not read"),
        (["--encoding", "rot13"], "not an encoding"),
        (["--delimiter", "ab"], "one ASCII character"),
        (["--date-format", "dd/mm/yyyy"], "%d/%m/%Y"),
        (["--jobs", "0"], "--jobs"),
    ],
)
def test_a_wrong_option_is_one_message_and_exit_2(arguments, words):
    done = run("route", CLAIMS, *arguments, stdin=HEADER)
    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr
