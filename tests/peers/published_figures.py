"""Check that published figures come out both from R's saved trees and from `fit` on their training records.

    python tests/peers/published_figures.py ../shared

It uses the `treetrace` on PATH.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

TITANIC = {
    "survival": [0.21, 0.47, 0.93],
    "confusion": {"no": {"no": 603, "yes": 16}, "yes": {"no": 207, "yes": 220}},
}
CASES = {
    "rpart-titanic": ("survived", "adult,sex,passengerClass", TITANIC),
    "rpart-boston-lstat": ("medv", "lstat", {"rmse": 5.07, "r2": 0.695}),
    "rpart-boston-lstat-dis": ("medv", "lstat,dis", {"rmse": 4.52, "r2": 0.758}),
}


def treetrace(*arguments):
    done = subprocess.run(["treetrace", *map(str, arguments)], capture_output=True, encoding="utf-8")
    if done.returncode:
        raise SystemExit(f"treetrace {arguments[0]} {arguments[1]}: exit {done.returncode}\n{done.stdout}{done.stderr}")
    return done.stdout


def figures(spec, records, target):
    """The figures as published, and the sizes of the leaves."""
    result = json.loads(treetrace("evaluate", spec, records, "--truth", target, "--format", "json"))
    sizes = sorted(leaf["records"] for leaf in result["leaves"])
    if result["confusion"] is None:
        return {"rmse": round(result["rmse"], 2), "r2": round(result["r2"], 3)}, sizes
    rules = json.loads(treetrace("rules", spec, "--format", "json"))
    survival = sorted(round(rule["probabilities"]["yes"], 2) for rule in rules)
    return {"survival": survival, "confusion": result["confusion"]}, sizes


def main(shared):
    failures = 0
    with tempfile.TemporaryDirectory() as scratch:
        for name, (target, features, published) in CASES.items():
            case, fitted = Path(shared, "cases", name), Path(scratch, f"{name}.yaml")
            treetrace("fit", case / "train.csv", "--target", target, "--features", features, "-o", fitted)
            treetrace("check", "--strict", fitted)
            found = [figures(spec, case / "train.csv", target) for spec in (case / "model.rds", fitted)]
            for source, (own, sizes) in zip(("model.rds", "fit"), found, strict=True):
                is_right = (own, sizes) == (published, found[0][1])
                failures += not is_right
                print(f"{'ok  ' if is_right else 'FAIL'} {name}, {source}: {own}, leaves of {sizes}")
    return failures > 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
