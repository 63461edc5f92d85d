"""Records a second through exported SQL on Spark, with one worker and with two.

    python -m tests.benchmarks.spark [RECORDS]

It needs pyspark, pyarrow and Java. Each job reads a partitioned Parquet folder and computes every column, but
writes nothing. "no tree" is the same job without the query.
"""

import random
import sys
import tempfile
import time
from pathlib import Path

from tests.peers.local_spark import start
from tests.support import tree_of
from treetrace.interop.sql.query import QueryOptions, to_sql

FEATURES = [f"x{number}" for number in range(10)]
ROUNDS = 3


def random_node(depth, ranges, rng):
    if depth == 0:
        return {"predict": rng.randrange(1000)}
    name = rng.choice(FEATURES)
    low, high = ranges[name]
    cut = round(low + (high - low) * rng.uniform(0.3, 0.7), 6)
    sides = {f"{name} < {cut}": (low, cut), f"{name} >= {cut}": (cut, high)}
    return {"branches": [{"when": w} | random_node(depth - 1, ranges | {name: s}, rng) for w, s in sides.items()]}


def query_for(depth):
    tree = tree_of({"tree": random_node(depth, dict.fromkeys(FEATURES, (0, 1)), random.Random(depth))})
    return to_sql(tree.structure, QueryOptions("spark"))


def seconds(session, query):
    started = time.perf_counter()
    session.sql(query).write.format("noop").mode("overwrite").save()
    return time.perf_counter() - started


def main(records):
    queries = {"no tree": "SELECT * FROM records"} | {f"{2**depth} leaves": query_for(depth) for depth in (4, 7, 10)}
    with tempfile.TemporaryDirectory() as name:
        table = f"{name}/records"
        for workers, is_warm_up in ((2, True), (1, False), (2, False)):  # the sessions share one JVM
            session = start(workers, Path(name))
            session.conf.set("spark.sql.codegen.hugeMethodLimit", 8000)  # the JVM does not compile longer methods
            columns = ["id % 4 AS part", *(f"rand({seed}) AS {feature}" for seed, feature in enumerate(FEATURES))]
            session.range(records).selectExpr(*columns).write.partitionBy("part").mode("ignore").parquet(table)
            session.read.parquet(table).createOrReplaceTempView("records")
            for title, query in queries.items():
                best = min(seconds(session, query) for _ in range(1 if is_warm_up else ROUNDS))
                if not is_warm_up:
                    print(f"local[{workers}]  {title:12} {records / best:12,.0f} records/s", flush=True)
            session.stop()


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 8_000_000)
