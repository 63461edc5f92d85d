"""Import every model of a folder of cases, then run that folder's conformance script on the specs.

    python tests/peers/imported_conformance.py ../shared [PATTERN]

It uses the `treetrace` on PATH. A spec must give the model's answers, and `check --strict` must accept it.
"""

import csv
import json
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

MODELS = (".rds", ".skops", ".pmml", ".txt")


def treetrace(*args):
    return subprocess.run(["treetrace", *map(str, args)], capture_output=True, encoding="utf-8")


def fault(model, root):
    """Write the model's case under `root`, with a spec in its place, and say what went wrong."""
    case = root / "cases" / f"{model.parent.name}-{model.suffix[1:]}"
    case.mkdir(parents=True)
    spec, records = case / "model.yaml", model.parent / "records.csv"
    about = json.loads((model.parent / "about.json").read_text("utf-8"))
    may_refuse = model.name in about.get("may_refuse", [])
    imported = treetrace("import", model, "-o", spec)
    if imported.returncode:
        return None if may_refuse and imported.returncode == 2 else imported.stderr
    if (checked := treetrace("check", spec, "--strict")).returncode:
        return checked.stdout
    if model.suffix == ".txt":
        # The script allows for rounding only in a printout itself, so the spec is held to the printout.
        direct, routed = (treetrace("route", path, records, "--format", "jsonl") for path in (model, spec))
        spec.unlink()
        is_same = (direct.returncode, direct.stdout) == (routed.returncode, routed.stdout)
        return None if is_same else "the spec routes otherwise than the printout"
    shutil.copy(records, case)
    (case / "about.json").write_text(json.dumps({"may_refuse": [spec.name] * may_refuse}))
    copy_expected(model, case)
    return None


def copy_expected(model, case):
    """PMML's ids are optional, so the script does not compare them."""
    with (model.parent / "expected.csv").open(encoding="utf-8", newline="") as file:
        rows = [row | {"leaf": ""} if model.suffix == ".pmml" else row for row in csv.DictReader(file)]
    with (case / "expected.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


def main(shared, pattern="*"):
    models = [path for path in sorted(Path(shared).glob(f"cases/{pattern}/model.*")) if path.suffix in MODELS]
    with tempfile.TemporaryDirectory() as root, ThreadPoolExecutor(2) as pool:
        faults = list(pool.map(lambda model: fault(model, Path(root)), models))
        for model, text in zip(models, faults, strict=True):
            if text is not None:
                print(f"{model.parent.name}/{model.name}: {text}")
        print(f"{faults.count(None)} of {len(models)} models imported without a warning", flush=True)
        routed = subprocess.run([sys.executable, Path(shared) / "conformance", "--root", root])
    return routed.returncode or int(faults.count(None) < len(models))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
