"""`fit` against pandas and scikit-learn, and `evaluate` against `route --format csv`.

    python -m tests.benchmarks.fitting [RECORDS] [ROUNDS]

The aims are ratios of at most 1.5 and 2. The peer reads the file, orders the levels, grows a tree with the
same limits, and scores it.
"""

import random
import sys
import tempfile
from functools import partial
from pathlib import Path

from tests.benchmarks.timing import TREETRACE, best_of, measure

PEER = """
import sys
import pandas as pd
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

path, target, features = sys.argv[1:]
frame = pd.read_csv(path)
y = frame[target] if target == "cost" else frame[target] == "yes"
x = frame[features.split(",")].copy()
for name in ("region", "channel"):
    x[name] = x[name].map(y.groupby(x[name]).mean())
kind = DecisionTreeRegressor if target == "cost" else DecisionTreeClassifier
tree = kind(min_samples_split=20, min_samples_leaf=7, max_depth=30, ccp_alpha=0.01 * y.var(ddof=0)).fit(x, y)
print(tree.score(x, y))
"""
FEATURES = "age,income,tenure,score,region,channel"
REGIONS = {"North": 0, "South": 2, "East": -1, "West": 1.5, "Central": 0.2}


def write_records(path, records):
    rng = random.Random(0)
    with path.open("w") as file:
        file.write(f"policy,{FEATURES},cost,claimed\n")
        for number in range(records):
            age, income, tenure, score = rng.randint(18, 90), rng.gauss(5e4, 1e4), rng.uniform(0, 30), rng.random()
            region, channel = rng.choice(list(REGIONS)), rng.choice(["web", "broker", "agent"])
            risk = REGIONS[region] + 2 * (age < 30) + 3 * score - tenure / 10 + rng.gauss(0, 1)
            known_income = f"{income:.0f}" if rng.random() > 0.05 else ""
            file.write(f"P{number},{age},{known_income},{tenure:.1f},{score:.4f},{region},{channel},")
            file.write(f"{5000 + 900 * risk:.2f},{'yes' if risk > 1.5 else 'no'}\n")


def compare(title, rounds, own, peer, peer_name):
    best = best_of(rounds, {"own": partial(measure, own), "peer": partial(measure, peer)})
    ours, theirs = (f"{best[name].seconds:.2f} s, {best[name].megabytes:.0f} MB" for name in ("own", "peer"))
    print(
        f"{title:22} {ours}; {peer_name} {theirs}; ratio {best['own'].seconds / best['peer'].seconds:.2f}", flush=True
    )


def main(records=1_000_000, rounds=1):
    with tempfile.TemporaryDirectory() as scratch:
        data, spec = Path(scratch, "records.csv"), Path(scratch, "spec.yaml")
        write_records(data, records)
        for kind, target in (("classes", "claimed"), ("numbers", "cost")):
            fit = [TREETRACE, "fit", data, "--target", target, "--features", FEATURES, "-o", spec]
            compare(f"fit, {kind}", rounds, fit, [sys.executable, "-c", PEER, data, target, FEATURES], "peer")
            evaluate = [TREETRACE, "evaluate", spec, data, "--truth", target]
            route = [TREETRACE, "route", spec, data, "--format", "csv"]
            compare(f"evaluate, {kind}", 3 * rounds, evaluate, route, "route")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
