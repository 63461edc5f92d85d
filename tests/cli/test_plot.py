import re
from xml.etree import ElementTree

import pytest
from PIL import Image

from tests.pictured import awkward_spec, balanced
from tests.support import SPECS, chain, run, unwrapped

HOUSES = SPECS / "house-price.yaml", SPECS / "house-price.csv"


def dot(*arguments):
    done = run("plot", *arguments, "-o", "-", "--format", "dot")
    assert done.returncode == 0, done.stderr
    return done.stdout.replace(r" \n ", " | ")


def lit(source):
    return re.findall(r'^  n\d+ \[label=" \w+ ([\w-]+).*penwidth=3\]', source, re.MULTILINE)


def test_png_shows_the_classes_colours(tmp_path):
    assert run("plot", SPECS / "titanic.yaml", "-o", tmp_path / "tree.PNG").returncode == 0
    image = Image.open(tmp_path / "tree.PNG").convert("RGB")
    pixels = {colour: count for count, colour in image.getcolors(2**24)}
    assert pixels[0x00, 0x72, 0xB2] > 5000 and pixels[0xE6, 0x9F, 0x00] > 5000


def test_pdf_takes_any_text(write, tmp_path):
    done = run("plot", write("odd.json", awkward_spec()), "-o", tmp_path / "tree.pdf")
    assert (done.returncode, done.stderr, (tmp_path / "tree.pdf").read_bytes()[:5]) == (0, "", b"%PDF-")


def test_edges_show_traffic_and_the_row_is_lit():
    source = dot(*HOUSES, "--row", "2")
    assert "area >= 85 | 3 records · 75% | 1 of them by fallback | this record, by fallback: area is" in source
    assert "1 stopped here" in source and source.count("style=dashed") == 1
    assert lit(source) == ["all", "large", "large-outer"]


def test_set_lights_a_path_with_or_without_records():
    alone, beside = dot(HOUSES[0], "--set", "area=20"), dot(*HOUSES, "--set", "area=20")
    assert lit(alone) == lit(beside) == ["all", "small"]
    assert "records ·" not in alone and "3 records · 75%" in beside


def test_an_undetermined_record_is_lit_as_far_as_it_got():
    source = dot(SPECS / "titanic.yaml", "--set", "sex=female")
    assert lit(source) == ["1", "3"] and "undetermined at node 3" in source.replace(" | ", " ")


def test_folding_that_was_not_asked_for_is_announced(write, tmp_path):
    done = run("plot", write("large.json", balanced(10)), "-o", tmp_path / "tree.mmd")
    assert unwrapped(done.stderr).startswith("Folded below depth 6: 1,920 nodes")
    assert "flowchart TD\n" in (tmp_path / "tree.mmd").read_text("utf-8")


def test_a_partition_finds_the_targets_column(write, tmp_path):
    spec = write("steps.json", balanced(1).replace("{", '{"target": {"name": "cost"}, ', 1))
    records = write("records.csv", "x,Cost\n0.5,700\n1.5,\n")
    assert run("plot", spec, records, "--kind", "partition", "--row", "1", "-o", tmp_path / "steps.svg").returncode == 0
    texts = {element.text for element in ElementTree.parse(tmp_path / "steps.svg").iter()}
    assert {"700", "record, with no truth", "highlighted", "threshold included", "x >= 1"} <= texts


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "tree.jpg"], "End it in .svg, .png, .pdf, .dot, .mmd"),
        ([HOUSES[1], "--row", "5"], "There is no row 5"),
        (["--row", "1"], "--row highlights a record of RECORDS"),
        (["--kind", "partition"], "A partition cannot be written as dot"),
        (["--direction", "up"], "--direction takes down or right"),
        ([HOUSES[1], "--truth", "area"], "Add --kind partition"),
    ],
)
def test_a_mistake_is_named_and_the_old_picture_kept(write, tmp_path, arguments, message):
    old = write("tree.dot", "old")
    done = run("plot", HOUSES[0], "-o", old, *arguments, cwd=tmp_path)
    assert done.returncode == 2 and message in done.stderr
    assert old.read_text() == "old" and list(tmp_path.iterdir()) == [old]


def test_automatic_folding_keeps_the_highlighted_path_open(write):
    spec = write("large.json", balanced(10))
    source = dot(spec, "--set", "x=700.5")
    assert len(lit(source)) == 11 and lit(source)[-1] == "at-700" and "but for the record's path" in source
    assert len(lit(dot(spec, "--set", "x=700.5", "--depth", "2"))) == 3


def test_a_lopsided_tree_is_folded_to_fit_a_png(write, tmp_path):
    done = run("plot", write("chain.json", chain(500)), "-o", tmp_path / "tree.png")
    assert done.returncode == 0 and done.stderr.startswith("Folded below depth 63")


def partition_texts(*arguments):
    done = run("plot", *arguments, "--kind", "partition", "-o", "-", "--format", "svg")
    return [element.text for element in ElementTree.fromstring(done.stdout).iterfind(".//{*}text")]


def test_a_partition_labels_a_threshold_at_a_limit_and_groups_strange_truths(write):
    branches = "[{when: x <= 0.125, predict: a}, {when: otherwise, predict: b}]"
    spec = f"features: {{x: {{min: 0.125}}}}\ntree: {{branches: {branches}}}"
    records = "x,y\n" + "".join(f"{row},name-{row}\n" for row in range(1, 51))
    texts = partition_texts(write("tree.yaml", spec), write("records.csv", records), "--truth", "y")
    assert {"0.125", "a", "b", "(50 other values)"} <= set(texts) and "name-1" not in texts


def test_undetermined_records_are_counted_but_do_not_fail_a_picture(write):
    done = run("plot", write("tree.json", balanced(1)), "-", "-o", "-", "-f", "dot", stdin="id,x\nA,0\nB,\n")
    assert (done.returncode, done.stderr) == (0, "2 records, 1 undetermined.\n  1 missing: x has no value.\n")
