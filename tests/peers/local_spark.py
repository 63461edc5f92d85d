"""Spark on this machine alone."""

import os

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import SparkSession

_TYPES = {"text": "string", "float8": "double", "int": "int32", "bigint": "int64", "boolean": "bool", "date": "date32"}
_TYPES |= {
    "smallint": "int16",
    "real": "float32",
    "timestamp": "timestamp[us]",
    "decimal(38,18)": pa.decimal128(38, 18),
}


def start(workers, folder, java_options=""):
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.extraJavaOptions": java_options,
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
    }
    session = SparkSession.builder.master(f"local[{workers}]").config(map=settings).getOrCreate()
    session.sparkContext.setLogLevel("OFF")
    return session


class Spark:
    """Two workers, reading a partitioned Parquet folder."""

    dialect = "spark"

    def __init__(self, folder):
        # Many small queries finish sooner without the optimising compiler.
        self.session, self.folder = start(2, folder, "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"), folder
        self.tables = 0

    def run(self, query, types, rows):
        self.tables += 1
        path = self.folder / f"table{self.tables}"
        for part in range(2):
            (path / f"table_part={part}").mkdir(parents=True)
            columns = {
                name: pa.array([row[i] for row in rows[part::2]], _TYPES[types[name]]) for i, name in enumerate(types)
            }
            pq.write_table(pa.table(columns), path / f"table_part={part}" / "rows.parquet")
        self.session.read.parquet(str(path)).drop("table_part").createOrReplaceTempView("records")
        return [tuple(row) for row in self.session.sql(query).collect()]
