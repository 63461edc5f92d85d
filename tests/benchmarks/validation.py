"""`cases`, `diff` and `why` against `check`, on a tree of 4,096 leaves: python -m tests.benchmarks.validation"""

import copy
import json
import random
import sys
import tempfile
from functools import partial
from pathlib import Path

from tests.benchmarks.timing import TREETRACE, best_of, measure

FEATURES = [f"x{number}" for number in range(10)]
DEPTH = 12
ALLOWED = {"cases": 5, "diff": 5, "why": 2}
# Moving the root's threshold changes over 100,000 regions, so its time goes to listing them. It is shown, not judged.
UNJUDGED = "diff, moved at depth 0"


def grow(rng, ranges, depth):
    """Thresholds are in hundredths, each near the middle of what can arrive."""
    if depth == 0:
        return {"predict": rng.randrange(10**6)}
    name = rng.choice([name for name in FEATURES if ranges[name][1] - ranges[name][0] > 20])
    low, high = ranges[name]
    cut = low + int((high - low) * rng.uniform(0.3, 0.7))
    sides = (("<", (low, cut)), (">=", (cut, high)))
    return {
        "branches": [
            {"when": f"{name} {sign} {cut / 100:.2f}"} | grow(rng, ranges | {name: part}, depth - 1)
            for sign, part in sides
        ]
    }


def with_threshold_moved(root, depth):
    moved = node = copy.deepcopy(root)
    for _ in range(depth):
        node = node["branches"][0]
    for branch in node["branches"]:
        start, _, threshold = branch["when"].rpartition(" ")
        branch["when"] = f"{start} {float(threshold) + 0.01:.2f}"
    return moved


def wide_split(width):
    """Its cases should take time in proportion to its width."""
    branches = [{"when": f"code in [a{number}, b{number}]", "predict": number} for number in range(width)]
    return {"branches": [*branches, {"when": "otherwise", "predict": -1}]}


def commands(folder):
    def saved(name, root):
        (folder / name).write_text(json.dumps({"tree": root}))
        return folder / name

    root = grow(random.Random(6), dict.fromkeys(FEATURES, (0, 100_000)), DEPTH)
    spec, record = saved("spec.json", root), [f"--set={name}=900" for name in FEATURES]
    diffs = {
        f"diff, moved at depth {depth}": ["diff", spec, saved(f"moved{depth}.json", with_threshold_moved(root, depth))]
        for depth in (11, 6, 2, 0)
    }
    cases = {"cases": ["cases", spec], "cases, 2,000 branches": ["cases", saved("wide.json", wide_split(2000))]}
    return {"check": ["check", spec], **cases, **diffs, "why": ["why", spec, "--leaf=13", *record]}


def main():
    with tempfile.TemporaryDirectory() as folder:
        runs = {name: partial(measure, [TREETRACE, *command]) for name, command in commands(Path(folder)).items()}
        measures = best_of(3, runs)
    missed = False
    for name, (seconds, _) in measures.items():
        ratio, allowed = seconds / measures["check"].seconds, ALLOWED.get(name.partition(",")[0], 1)
        missed |= ratio > allowed and name != UNJUDGED
        print(f"{name:26}{seconds:6.2f} s {ratio:5.1f} x check (at most {allowed})")
    sys.exit(missed)


if __name__ == "__main__":
    main()
