"""What `plot` and `report` cost beside `evaluate`, and whether memory and the page stay flat.

    python -m tests.benchmarks.pictures [RECORDS] [DEPTH]

Each command runs on RECORDS records and on a quarter as many, through a tree of 2**DEPTH leaves.
"""

import random
import sys
import tempfile
from functools import partial
from pathlib import Path

from tests.benchmarks.timing import TREETRACE, best_of, measure
from tests.pictured import balanced


def write_records(path, count, leaves):
    rng = random.Random(0)
    with path.open("w") as file:
        file.write("id,x,y,region,comment\n")
        for row in range(count):
            x = rng.uniform(0, leaves)
            cell = "" if row % 997 == 0 else f"{x:.3f}"
            file.write(f"R{row},{cell},{rng.gauss(x, 3):.2f},North,nothing to remark\n")


def main(records=1_000_000, depth=6):
    commands = {
        "evaluate.txt": ["evaluate", "--truth", "y"],
        "report.html": ["report", "--truth", "y"],
        "tree.svg": ["plot"],
        "tree.png": ["plot"],
        "partition.png": ["plot", "--kind", "partition", "--truth", "y"],
    }
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        spec, data = folder / "tree.json", folder / "records.csv"
        spec.write_text(balanced(depth))
        for count in (records // 4, records):
            write_records(data, count, 2**depth)
            runs = {
                file: partial(measure, [TREETRACE, *words, spec, data, "-o", folder / file])
                for file, words in commands.items()
            }
            measures = best_of(2, runs)
            print(f"{count:,} records, {2**depth:,} leaves")
            for file, (seconds, megabytes) in measures.items():
                ratio, size = seconds / measures["evaluate.txt"].seconds, (folder / file).stat().st_size / 1e6
                print(
                    f"  {file:14}{seconds:6.2f} s {ratio:5.1f} x evaluate {megabytes:5.0f} MB peak {size:6.2f} MB file"
                )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
