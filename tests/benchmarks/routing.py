"""Time `route`, start-up, loading and `tree.trace` against their peers.

    python -m tests.benchmarks.routing ../shared/bench [--seed N] [--rows N] [--rounds N] [--only NAME ...]

The folder has `workload`, which writes a tree and its records, and `peer`, which does the job with another tool.
"""

import argparse
import csv
import subprocess
import sys
import tempfile
from functools import partial
from itertools import islice, zip_longest
from pathlib import Path

from tests.benchmarks.timing import TREETRACE, best_of, measure

# name: shape, depth, share of the rows, peers
WORKLOADS = {
    "plain": ("plain", 8, 1, ("polars", "duckdb", "pandas")),
    "deep": ("plain", 12, 1, ("polars", "duckdb")),
    "quoted": ("quoted", 8, 1, ("polars", "duckdb")),
    "boundary": ("boundary", 8, 1, ("polars", "duckdb")),
    "missing": ("missing", 8, 1, ("polars", "duckdb")),
    "wide": ("wide", 8, 0.2, ("polars", "duckdb")),
}


class Bench:
    def __init__(self, arguments, folder):
        self.arguments = arguments
        self.folder = folder
        self.spec, self.records = folder / "spec.json", folder / "records.csv"

    def generate(self, rows, depth=8, shape="plain"):
        options = {"--seed": self.arguments.seed, "--rows": int(rows), "--depth": depth, "--shape": shape}
        flags = [str(part) for option in options.items() for part in option]
        subprocess.run([sys.executable, self.arguments.bench / "workload", self.folder, *flags], check=True)

    def fresh(self, name):
        """A path for output. Replacing a large file costs time that is not the job's."""
        (self.folder / name).unlink(missing_ok=True)
        return self.folder / name

    def route(self, name="ours.csv"):
        return measure([TREETRACE, "route", self.spec, self.records, "-o", self.fresh(name)])

    def peer(self, tool):
        return measure([sys.executable, self.arguments.bench / "peer", tool, self.folder, self.fresh(f"{tool}.csv")])

    def best(self, **runs):
        return best_of(self.arguments.rounds, runs)

    def workload(self, name):
        shape, depth, share, peers = WORKLOADS[name]
        self.generate(self.arguments.rows * share, depth, shape)
        best = self.best(ours=self.route, **{tool: partial(self.peer, tool) for tool in peers})
        for tool in {*peers} - {"pandas"}:  # pandas applies a tree of its own
            check_leaves(self.folder / "ours.csv", self.folder / f"{tool}.csv")
        ours = best.pop("ours")
        ratios = (f"{tool} {m.seconds / ours.seconds:.2f} ({m.megabytes:.0f} MB)" for tool, m in best.items())
        return f"{ours.seconds:.2f} s, {ours.megabytes:.0f} MB; peer's time ÷ ours: {', '.join(ratios)}"

    def memory(self):
        peaks = []
        for rows in (self.arguments.rows // 10, self.arguments.rows):
            self.generate(rows)
            peaks.append(f"{self.route().megabytes:.0f} MB for {rows:,} records")
        return ", ".join(peaks)

    def formats(self):
        self.generate(self.arguments.rows)
        best = self.best(
            csv=self.route,
            jsonl=partial(self.route, "ours.jsonl"),
            text=lambda: measure([TREETRACE, "route", self.spec, self.records], stdout=self.fresh("ours.txt")),
        )
        return ", ".join(f"{name} {best[name].seconds / best['csv'].seconds:.2f} × csv" for name in ("jsonl", "text"))

    def startup(self):
        self.generate(5)
        imports = partial(measure, [sys.executable, "-c", "import typer, yaml, rich.console"])
        best = best_of(10, {"ours": partial(measure, [TREETRACE, "route", self.spec, self.records]), "bare": imports})
        return f"{best['ours'].seconds * 1000:.0f} ms, {best['ours'].seconds / best['bare'].seconds:.2f} × the imports"

    def loading(self):
        results = []
        for depth in (12, 14, 16):
            self.generate(0, depth)
            bare = [sys.executable, "-c", "import sys, yaml; yaml.load(open(sys.argv[1]), yaml.CSafeLoader)", self.spec]
            best = self.best(ours=partial(measure, [TREETRACE, "check", self.spec]), bare=partial(measure, bare))
            seconds = best["ours"].seconds
            results.append(f"{2**depth:,} leaves {seconds:.2f} s, {seconds / best['bare'].seconds:.2f} × yaml.load")
        return "; ".join(results)

    def api(self):
        self.generate(20_000)
        command = [sys.executable, "-m", "tests.benchmarks.api", self.spec, self.records]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def check_leaves(ours, theirs):
    with ours.open(newline="") as mine, theirs.open(newline="") as other:
        leaves = (row[-5] for row in islice(csv.reader(mine), 1, None))
        expected = (row[-3] for row in islice(csv.reader(other), 1, None))
        if any(a != b for a, b in zip_longest(leaves, expected)):
            raise SystemExit(f"The leaves differ from those in {theirs.name}.")


def main():
    names = [*WORKLOADS, "memory", "formats", "startup", "loading", "api"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("bench", type=Path)
    parser.add_argument("--seed", type=int, default=7)
    parser.add_argument("--rows", type=int, default=2_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    arguments = parser.parse_args()
    for name in arguments.only:
        with tempfile.TemporaryDirectory() as folder:
            bench = Bench(arguments, Path(folder))
            print(f"{name:9}", bench.workload(name) if name in WORKLOADS else getattr(bench, name)(), flush=True)


if __name__ == "__main__":
    main()
