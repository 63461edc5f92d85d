"""The report in the `chromium` on PATH, opened as a file. Run by .ci/pictures."""

import json
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.pictured import AWKWARD, awkward_spec, balanced
from tests.support import SPECS, run, traces
from treetrace import load

HOUSES = SPECS / "house-price.yaml", SPECS / "house-price.csv"
RULES, RECORDS = "#rules > ol > li:visible", "#records > ol > li:visible"


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium")
    assert program, "Install chromium."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def report(browser, tmp_path):
    """Opens a report. Whatever a test does with it, it must log nothing and request nothing."""
    file, events, pages = tmp_path / "report.html", [], []

    def opened(*arguments, width=1300, **options):
        assert run("report", *arguments, "-o", file, "--max-undetermined", "100%").returncode == 0
        pages.append(page := browser.new_page(viewport={"width": width, "height": 800}, offline=True, **options))
        for kind in ("console", "pageerror", "dialog"):
            page.on(kind, lambda event: events.append(str(event)))
        page.on("request", lambda request: request.url == file.as_uri() or events.append(request.url))
        page.goto(file.as_uri())
        return page

    yield opened
    for page in pages:
        page.close()
    assert events == []


def lit(page):
    return page.locator("g.lit[id^=n] > text:first-of-type").all_text_contents()


def test_choosing_a_rule_lights_its_path(report):
    page = report(SPECS / "titanic.yaml")
    assert lit(page) == []
    page.get_by_role("button", name="Leaf 5").click()
    assert lit(page) == ["Node 1", "Node 3", "Leaf 5"]
    expect(page.locator("#e4 path")).to_have_css("stroke", "rgb(27, 36, 48)")
    expect(page.locator("#n1")).to_have_css("opacity", "0.5")
    page.locator("#n1").click()
    assert lit(page) == ["Node 1", "Leaf 2"]
    expect(page.get_by_role("button", pressed=True)).to_have_text("Leaf 2: died")
    page.get_by_role("button", name="Clear").click()
    assert lit(page) == []


def test_each_record_lights_the_path_that_route_gives(report):
    page, tree = report(*HOUSES), load(HOUSES[0]).structure
    for trace in traces(*HOUSES):
        page.locator("summary", has_text=f"Record {trace['row']} ").click()
        assert [name.split()[1] for name in lit(page)] == [node.id for node in tree.path_to(tree.leaf(trace["leaf"]))]
        dashed = sum(note["kind"] == "fallback" and note["node"] != trace["leaf"] for note in trace["notes"])
        expect(page.locator(".by-fallback")).to_have_count(dashed)


def test_search_and_filter(report):
    page = report(*HOUSES)
    page.get_by_label("Search the records").fill("ROOMS  = 5")
    expect(page.locator(RECORDS)).to_contain_text(["H-2"])
    expect(page.locator("#records .more")).to_contain_text("1 of 4 records match.")
    page.get_by_label("Search the records").fill("")
    page.get_by_label("Kind of record").select_option("fallback")
    expect(page.locator(RECORDS)).to_have_count(3)
    page.get_by_label("Search the rules").fill("nothing like this")
    expect(page.locator(RULES)).to_have_count(0)


def test_the_keyboard_is_enough(report):
    page = report(*HOUSES)
    page.get_by_role("link", name="Rules").press("Enter")
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert lit(page) == ["Node all", "Leaf small"]
    page.get_by_role("link", name="Records").press("Enter")
    for key in ("Tab", "Tab", "Tab", "Space"):
        page.keyboard.press(key)
    expect(page.locator("#records details[open]")).to_contain_text("H-2")
    assert lit(page)[-1] == "Leaf large-outer"
    page.keyboard.press("Escape")
    assert lit(page) == []


def test_a_phone_shows_the_choice_and_its_path_together(report):
    page = report(SPECS / "churn.yaml", SPECS / "churn.csv", "--truth", "outcome", width=340)
    page.locator("#records summary").last.click()
    expect(page.locator("g.lit[id^=n]").last).to_be_in_viewport(ratio=0.9)
    expect(page.locator("#records summary").last).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") <= 340


def test_print_has_every_rule_and_the_whole_picture(report, write):
    page = report(write("tree.json", balanced(6)), write("records.csv", "x\n1\n"), width=700)
    expect(page.locator(RULES)).to_have_count(12)
    page.emulate_media(media="print")
    expect(page.locator(RULES)).to_have_count(64)
    expect(page.get_by_label("Search the rules")).to_be_hidden()
    assert page.locator("svg").bounding_box()["width"] <= 700
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    expect(page.locator("#records details dl")).to_be_visible()


def test_without_scripts_the_page_can_still_be_read(report):
    page = report(*HOUSES, java_script_enabled=False)
    assert (page.locator(RULES).count(), page.locator(RECORDS).count()) == (4, 4)


def test_users_text_stays_text_and_fits_its_box(report, write):
    page = report(write("odd.json", awkward_spec()), "--set", f"kind={AWKWARD[0]}")
    expect(page.locator("h1")).to_have_text(AWKWARD[0])
    expect(page.locator("#rules b")).to_have_text(AWKWARD)
    for group in page.locator("g[id^=n], g[id^=l]").all():
        assert group.bounding_box() == pytest.approx(group.locator("rect").first.bounding_box(), abs=0.1)


def test_a_tree_of_4096_leaves_stays_usable(report, write, tmp_path):
    records = write("records.csv", "x\n" + "".join(f"{number / 2}\n" for number in range(8192)))
    page = report(write("tree.json", balanced(12)), records)
    assert (tmp_path / "report.html").stat().st_size < 5_000_000
    listed = page.locator("#rules li:not(.beyond):not([hidden])")
    page.locator("#rules .more button").click()
    expect(listed).to_have_count(48)
    page.locator("#rules input").fill("leaf at-4000:")
    listed.click()
    assert len(lit(page)) == 7
    expect(page.locator("g.lit[id^=n]").last).to_be_in_viewport()
    expect(page.locator("#chosen")).to_contain_text("inside the folded node")


def test_rules_too_long_for_5_mb_are_joined_from_their_clauses(report, write, tmp_path):
    names = [f"`{'long ' * 50}{AWKWARD[0]} {index}`" for index in range(200)]
    node = {"predict": -1}
    for index, name in reversed(list(enumerate(names))):
        node = {"branches": [{"when": f"{name} < 1", "predict": index}, {"when": f"{name} >= 1", **node}]}
    page = report(write("long.json", json.dumps({"tree": node})))
    assert (tmp_path / "report.html").stat().st_size < 1_500_000
    assert page.locator("#rules li code").last.text_content() == "\nand ".join(f"{name} >= 1" for name in names)
    page.get_by_label("Search the rules").fill("199` < 1")
    assert page.locator("#rules li:visible").count() == 1
