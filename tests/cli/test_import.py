import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

FIXTURES = Path(__file__).parents[1] / "interop" / "fixtures"
MAIN = "from treetrace.cli.main import main; main()"


def run(*args):
    return subprocess.run([sys.executable, "-c", MAIN, *map(str, args)], capture_output=True, encoding="utf-8")


@pytest.mark.parametrize("name", ["spec.yaml", "spec.json"])
def test_the_spec_routes_as_the_model_does(tmp_path, name):
    model, spec = FIXTURES / "weighted.rds", tmp_path / name
    assert run("import", model, "-o", spec).returncode == 0
    assert spec.read_text("utf-8").startswith("{" if name.endswith("json") else "treetrace: 1")
    direct, routed = (run("route", path, FIXTURES / "answers.csv", "-f", "jsonl") for path in (model, spec))
    assert len(routed.stdout.splitlines()) == 150
    assert routed.stdout == direct.stdout


def test_literal_takes_printed_thresholds_as_exact():
    printout = FIXTURES / "plain.txt"
    assert "undecided: 9.5999995 <= load < 9.6000005" in run("import", printout).stdout
    assert "undecided" not in json.loads(run("import", printout, "--literal", "-f", "json").stdout)["tree"]


def test_a_refusal_leaves_the_old_spec(tmp_path):
    spec = tmp_path / "spec.yaml"
    spec.write_text("old")
    done = run("import", FIXTURES / "forest.rds", "-o", spec)
    assert (done.returncode, spec.read_text()) == (2, "old")
    assert "ensemble" in done.stderr


def test_a_model_is_never_overwritten(tmp_path):
    model = Path(shutil.copy(FIXTURES / "plain.txt", tmp_path))
    done = run("import", model, "-o", model)
    assert done.returncode == 2
    assert model.read_bytes() == (FIXTURES / "plain.txt").read_bytes()
