"""Importing takes time linear in the tree's size.

    python -m tests.benchmarks.imports [LEAVES] [ROUNDS]

For each source, this prints what `import` takes a leaf at two sizes, start-up aside. A ratio near 1 is linear.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import skops.io
from sklearn.tree import DecisionTreeRegressor, export_text

from tests.benchmarks.timing import TREETRACE, best_of, measure


def fitted(leaves):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(leaves * 2, 10))
    return DecisionTreeRegressor(max_leaf_nodes=leaves).fit(rows, rows.sum(axis=1))


def as_pmml(model):
    tree = model.tree_
    names = [f"x{index}" for index in range(tree.n_features)]
    fields = "".join(f'<DataField name="{name}" optype="continuous" dataType="float"/>' for name in names)
    parts = [f'<PMML><DataDictionary>{fields}</DataDictionary><TreeModel functionName="regression"']
    parts.append(' missingValueStrategy="defaultChild">')
    stack = [(0, "<True/>")]
    while stack:
        node, predicate = stack.pop()
        if node is None:
            parts.append("</Node>")
            continue
        left, right = tree.children_left[node], tree.children_right[node]
        parts.append(f'<Node id="{node}" score="{tree.value[node, 0, 0]}" defaultChild="{left}">{predicate}')
        stack.append((None, ""))
        if left >= 0:
            test = f'field="x{tree.feature[node]}" operator="lessOrEqual" value="{tree.threshold[node]}"'
            stack += [(right, "<True/>"), (left, f"<SimplePredicate {test}/>")]
    return "".join([*parts, "</TreeModel></PMML>"]).encode()


SOURCES = {
    "model.skops": skops.io.dumps,
    "model.pmml": as_pmml,
    "model.txt": lambda model: export_text(model, max_depth=1000, decimals=6).encode(),
}


def main(leaves=20_000, rounds=2):
    sizes = (2, leaves // 4, leaves)
    models = {size: fitted(size) for size in sizes}
    with tempfile.TemporaryDirectory() as scratch:
        for file, write in SOURCES.items():
            runs = {}
            for size, model in models.items():
                path = Path(scratch, f"{size}-{file}")
                path.write_bytes(write(model))
                runs[size] = partial(measure, [TREETRACE, "import", path])
            start, small, large = (best.seconds for best in best_of(rounds, runs).values())
            few, many = (small - start) / sizes[1] * 1e6, (large - start) / leaves * 1e6
            print(
                f"{file:12} start {start:.2f} s; {few:.0f} µs a leaf at {sizes[1]:,}, {many:.0f} at {leaves:,} "
                f"({large:.1f} s in all); ratio {many / few:.2f}",
                flush=True,
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
