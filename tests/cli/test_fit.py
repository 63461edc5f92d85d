import json

import pytest

from tests.support import run, unwrapped

RECORDS = "Sales\n\nref;Floor area;price\n" + "".join(f"R{n};{n % 20},5;{100 + 50 * (n % 20 > 9)}\n" for n in range(80))


def test_from_records_to_a_spec_that_checks_and_evaluates(write, tmp_path):
    records, spec = write("sales.csv", RECORDS), tmp_path / "tree.json"
    options = "--target", "price", "--test-fraction", "0.25"
    done = run("fit", records, *options, "-o", spec)
    text = unwrapped(done.stdout)
    assert done.returncode == 0 and "if `Floor area` < 10 then 100" in text
    assert text.index("Training fit") < text.index("60 records") < text.index("Held-out fit") < text.index("20 records")
    assert 'Left out "ref"' in done.stderr and "2 rows above the header" in done.stderr
    assert run("check", "--strict", spec).returncode == 0
    assert json.loads(run("evaluate", spec, records, "--truth", "price", "-f", "json").stdout)["r2"] == 1
    piped = run("fit", "-", *options, "--format", "json", stdin=RECORDS)
    assert piped.stdout == spec.read_text() and "Training fit" in piped.stderr


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--features", "ref,flor"), '"Floor area"'),
        (("--cp", "nan"), "--cp takes"),
        (("--test-fraction", "25"), "--test-fraction takes"),
        (("--task", "guess"), "class or number"),
        (("-o", "sales.csv", "--format", "yaml"), "is an input"),
        (("-o", "tree.txt"), "read as a model"),
    ],
)
def test_bad_options_change_no_file(write, tmp_path, options, words):
    records, spec = write("sales.csv", RECORDS), write("tree.yaml", "old")
    done = run("fit", records, "--target", "price", "-o", spec, *options, cwd=tmp_path)
    assert done.returncode == 2 and words in done.stderr
    assert (records.read_text(), spec.read_text(), len(list(tmp_path.iterdir()))) == (RECORDS, "old", 2)
