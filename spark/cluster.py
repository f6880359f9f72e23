"""Starts a Spark cluster on this machine's loopback, for the tests and the benchmark."""

import os
import sys

import pyspark
from pyspark.sql import SparkSession


def start(executors: int, cores: int, megabytes: int, scratch: str) -> SparkSession:
    os.environ.setdefault("SPARK_HOME", os.path.dirname(pyspark.__file__))
    os.environ.setdefault("SPARK_SCALA_VERSION", "2.13")
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_DIRS=scratch)
    spark = (
        SparkSession.Builder()
        .master(f"local-cluster[{executors},{cores},{megabytes}]")
        .config("spark.executor.memory", f"{megabytes}m")
        .config("spark.ui.enabled", "false")
        .config("spark.ui.showConsoleProgress", "false")
        .config("spark.sql.session.timeZone", "UTC")
        .config("spark.sql.shuffle.partitions", 4 * executors * cores)
        .config("spark.sql.warehouse.dir", scratch)
        .config("spark.task.maxFailures", 2)
        .config("spark.log.level", "OFF")
        .getOrCreate()
    )
    return spark
