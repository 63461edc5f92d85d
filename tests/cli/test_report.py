import re
from hashlib import sha256
from html import unescape

import pytest

from tests.pictured import AWKWARD, awkward_spec, balanced
from tests.support import SPECS, run, unwrapped
from treetrace import __version__


def report(*arguments, **options):
    done = run("report", *arguments, "-o", "-", "--max-undetermined", "100%", **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def text_of(page):
    return unwrapped(unescape(re.sub(r"<(style|script)>.*?</\1>|<[^>]*>", " ", page, flags=re.DOTALL)))


def test_a_report_without_records_identifies_the_spec_and_lists_findings_and_rules(write):
    spec = write("claims.yaml", (SPECS / "claim-cost.yaml").read_text().replace("n: 300", "n: 301"))
    page = report(spec)
    text = text_of(page)
    assert f"Spec claims.yaml SHA-256 {sha256(spec.read_bytes()).hexdigest()} Made with treetrace {__version__}" in text
    assert "The children's n add up to 401" in text and "tenure at node 1" in text
    assert "Leaf 4: 11800 dollars tenure < 4 and prior_claims >= 2 Cover 100 in training (10.0%)" in text
    assert "Boundaries included: prior_claims = 2 excluded: tenure = 4" in text
    assert "contains records" not in text and str(spec.parent) not in page


def test_the_evaluation_is_that_of_evaluate():
    text = text_of(report(SPECS / "churn.yaml", SPECS / "churn.csv", "--truth", "outcome", "--missing", "-"))
    assert '0.600 accuracy 0.600 baseline: always "stay"' in text and "stay churn stay 2 1 churn 1 1" in text
    assert "This page contains records" in text and 'Records churn.csv --missing "-"' in text


def test_only_the_label_and_the_trees_columns_are_embedded(write):
    records = "id,name,x,note\nA,SECRET,0.5,SECRET\nB,SECRET,1,SECRET\nC,SECRET,,SECRET\nSECRET,a,SECRET,1,SECRET\n"
    page = report(write("tree.json", balanced(1)), "-", stdin=records)
    assert "SECRET" not in page
    assert re.findall(r"<summary><span>Record (\d) <b>(\w?)", page) == [("3", "C"), ("4", ""), ("2", "B"), ("1", "A")]


def test_undetermined_records_are_a_finding_and_the_page_is_still_written(write):
    arguments = "report", write("tree.json", balanced(1)), write("records.csv", "id,x\nA,0\nB,\n"), "-o", "-"
    done = run(*arguments)
    assert done.returncode == 1 and done.stdout.endswith("</html>")
    assert run(*arguments, "--max-undetermined", "1").returncode == 0


def test_no_prediction_is_rounded_without_saying_so(write):
    spec = write("tree.yaml", "tree: {predict: 22.532806324110698}")
    text = text_of(report(spec, write("records.csv", "id,y\nA,20\n"), "--truth", "y"))
    assert "1 ≈ 22.53 1 100.0%" in text and "→ leaf 1: 22.532806324110698" in text
    assert "The evaluation also sums up the column y." in text


def test_users_text_stays_text(write):
    cells = ['"' + text.replace('"', '""') + '"' for text in AWKWARD]
    records = write("a&b.csv", "id,kind\n" + "".join(f"{cell},{cell}\n" for cell in cells) + "\u202eid,<i>x\n")
    page = report(write("odd.json", awkward_spec()), records)
    assert page.count("</script>") == page.count("</svg>") == 1
    assert not re.search("<b>bold|<!--|<i>x|\u202e", page)
    assert all(f"Record {row} {text} → leaf {text}" in text_of(page) for row, text in enumerate(AWKWARD, 1))


def test_a_large_file_gives_one_bounded_page_however_many_processes_read_it(write):
    rows = "".join(f"r{row},{row % 1601 / 100},{'.' * 60}\n" for row in range(40_000))
    arguments = write("tree.json", balanced(4)), write("many.csv", f"id,x,padding\n{rows}last,,\n")
    page = report(*arguments, "--jobs", "1")
    assert page == report(*arguments, "--jobs", "2")
    assert page.count("<summary><span>Record") == 1000 and "Record 40001 <b>last" in page
    assert "It has 1 of the 1 undetermined." in page
    assert "1,000 of the 40,001" in page and len(page) < 1_600_000


@pytest.mark.parametrize(
    ("arguments", "message"), [(["-o", "report.pdf"], "in .html"), (["-o", "a.html", "--truth", "y"], "Name the file")]
)
def test_mistakes_are_named(tmp_path, arguments, message):
    done = run("report", SPECS / "churn.yaml", *arguments, cwd=tmp_path)
    assert done.returncode == 2 and message in done.stderr and not list(tmp_path.iterdir())


def test_long_rules_and_the_sample_give_way_to_keep_the_page_small(write):
    name = "x" * 1200
    spec = write("tree.json", balanced(10).replace('"x ', f'"{name} '))
    page = report(spec, write("records.csv", f"{name}\n" + "".join(f"{number}.5\n" for number in range(200))))
    assert len(page.encode()) < 5_000_000 and page.count("<li data-card") == 1024
    assert "Boundaries: a rule includes" in page and 10 < page.count("<summary><span>Record") < 200
