"""Importing takes time linear in the tree's size.

    python tests/benchmarks/imports.py [LEAVES]

For each source, this prints the CPU time a leaf at two sizes, and their ratio: near 1 is linear.
"""

import gc
import sys
import time

import numpy as np
import skops.io
from sklearn.tree import DecisionTreeRegressor, export_text

from treetrace.interop.models import read_model
from treetrace.logic.proof import prove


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


def seconds(job, *args):
    gc.collect()
    gc.disable()  # as treetrace.load does
    start = time.process_time()
    result = job(*args)
    elapsed = time.process_time() - start
    gc.enable()
    return elapsed, result


def main(leaves=20_000):
    sizes = (leaves // 10, leaves)
    models = [fitted(size) for size in sizes]
    for file, write in SOURCES.items():
        read_model(write(fitted(10)), file)  # imports the reader
        (small, _), (large, tree) = (seconds(read_model, write(model), file) for model in models)
        proof, problems = seconds(prove, tree)
        assert not problems
        print(
            f"{file:12} {small / sizes[0] * 1e6:4.0f} µs a leaf at {sizes[0]:,}, "
            f"{large / leaves * 1e6:4.0f} at {leaves:,} (ratio {large / small / 10:.2f}); "
            f"{large:.1f} s, {large / proof:.1f} times the proof"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
