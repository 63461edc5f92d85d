import pytest

from tests.support import EXAMPLES, SPECS, chain, run


def test_depth_folds_and_says_how_much():
    text = run("show", SPECS / "titanic.yaml", "--depth", "1").stdout
    assert "… 2 more nodes below, with 2 leaves" in text and "passengerClass" not in text


def test_fallbacks_and_scale():
    text = run("show", SPECS / "house-price.yaml").stdout
    assert "fallback: go to large if rooms >= 4" in text and "480.5 (480500 euros)" in text


@pytest.mark.parametrize("spec", EXAMPLES, ids=lambda path: path.name)
def test_text_fits_80_columns(spec):
    runs = [run("show", spec), run("rules", spec), run("route", spec, spec.with_suffix(".csv"))]
    assert [done.returncode for done in runs] == [0, 0, 0]
    assert max(len(line) for done in runs for line in (done.stdout + done.stderr).splitlines()) <= 80


def test_a_long_name_puts_its_value_on_the_next_line(write):
    name = "months_since_the_last_claim_paid"
    spec = write("a.yaml", f"tree: {{branches: [{{when: {name} < 4, predict: 1}}, {{when: otherwise, predict: 2}}]}}")
    assert max(map(len, run("route", spec, "--set", f"{name}=4").stdout.splitlines())) <= 80


@pytest.mark.parametrize("command", [["show"], ["rules", "--raw"], ["route", "--set", "x=500"], ["check"]])
def test_a_tree_500_deep(command, write):
    done = run(command[0], write("deep.json", chain(500)), *command[1:])
    assert done.returncode == 0 and ("x >= 500" in done.stdout or "500 splits" in done.stdout)
