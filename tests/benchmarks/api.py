"""Time `tree.trace` against scikit-learn's `predict` on one row. `routing` runs this: api SPEC RECORDS"""

import sys
import time

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeRegressor

import treetrace


def microseconds(call, items):
    times = []
    for _ in range(3):
        start = time.perf_counter()
        for item in items:
            call(item)
        times.append((time.perf_counter() - start) / len(items) * 1e6)
    return min(times)


def main(spec, records):
    tree, frame = treetrace.load(spec), pd.read_csv(records)
    matrix = pd.get_dummies(frame.iloc[:, 1:]).to_numpy(float)
    model = DecisionTreeRegressor(max_depth=8).fit(matrix, np.random.default_rng(0).random(len(matrix)))
    ours = microseconds(lambda record: tree.trace(record).prediction, frame.to_dict("records"))
    theirs = microseconds(model.predict, [matrix[row : row + 1] for row in range(3000)])
    print(f"{ours:.1f} µs a record; scikit-learn's time ÷ ours: {theirs / ours:.1f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
