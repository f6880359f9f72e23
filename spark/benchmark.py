"""Times keydiff on Spark against the same job in Spark SQL, on one cluster in one run.

Each job reads a Parquet dump, compares it with a stored list, writes the whole rows of the keys that
differ as Parquet, and advances the list. keydiff does it twice: given the DataFrame, and given the part
files. All the jobs first run untimed on a small dump, so that none of them meets a cold JVM.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

import pyarrow.csv
import pyarrow.parquet
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

import cluster
from keydiff_spark import Files, HashList

OPS = ["added", "changed", "deleted"]
PARTS = 8
WARM_UP_ROWS = 100_000


def sql_digests(dump: DataFrame) -> DataFrame:
    """Sums 128 bits of Spark's fastest hash. It skips NULLs, so their places are hashed too."""
    nulls = F.expr(" + ".join(f"if(`{c}` is null, {1 << i}L, 0L)" for i, c in enumerate(dump.columns)))
    sums = (F.sum(F.xxhash64(F.lit(i), nulls, *dump.columns)).alias(f"sum{i}") for i in range(2))
    return dump.groupBy("id").agg(F.count("*").alias("rows"), *sums)


def sql_job(spark: SparkSession, dump: DataFrame, folder: Path) -> None:
    sql_digests(dump).write.parquet(str(folder / "next"))
    differing = spark.sql(
        """select coalesce(n.id, o.id) as id,
                  if(o.rows is null, 'added', if(n.rows is null, 'deleted', 'changed')) as _op
           from {new} n full outer join {old} o on n.id <=> o.id
           where not (n.sum0 <=> o.sum0 and n.sum1 <=> o.sum1)""",
        new=spark.read.parquet(str(folder / "next")),
        old=spark.read.parquet(str(folder / "list")),
    ).cache()
    differing.groupBy("_op").count().collect()  # for the summary and the guards
    kept = dump.join(F.broadcast(differing.where("_op != 'deleted'")), "id")
    changes = kept.unionByName(differing.where("_op = 'deleted'"), allowMissingColumns=True)
    changes.select("_op", *dump.columns).write.parquet(str(folder / "changes"))
    differing.unpersist()
    shutil.rmtree(folder / "list")
    (folder / "next").rename(folder / "list")


def keydiff_job(spark: SparkSession, dump: DataFrame | Files, folder: Path) -> None:
    changes = HashList(spark, folder / "list").compare(dump)
    changes.rows().write.parquet(str(folder / "changes"))
    changes.commit()


def as_parquet(csv: Path) -> Path:
    table = pyarrow.csv.read_csv(csv, convert_options=pyarrow.csv.ConvertOptions(strings_can_be_null=True))
    csv.unlink()
    parts, size = csv.with_suffix(""), len(table) // PARTS + 1
    parts.mkdir()
    for i in range(PARTS):
        pyarrow.parquet.write_table(table.slice(i * size, size), parts / f"part-{i}.parquet")
    return parts


def check(spark: SparkSession, folder: Path, jobs: Iterable[str], answer: Mapping[str, int]) -> None:
    """Exits unless every job wrote the same rows, of the right number of keys."""
    first, *others = (spark.read.parquet(str(folder / name / "changes")) for name in jobs)
    counts = {row[0]: row[1] for row in first.groupBy("_op").agg(F.count_distinct("id")).collect()}
    if any(counts.get(op, 0) != answer[op] for op in OPS):
        sys.exit(f"found {counts}, and the answer is {answer}")
    order = [(column, "ascending") for column in first.columns]
    if any(other.toArrow().sort_by(order) != first.toArrow().sort_by(order) for other in others):
        sys.exit("the jobs wrote different changes")


def measure(spark: SparkSession, folder: Path, shape: str, rows: int) -> Iterator[dict[str, object]]:
    generate = ["generate", str(folder), "--shape", shape, "--rows", str(rows), "--json"]
    answer = json.loads(subprocess.check_output([os.environ["KEYDIFF"], *generate]))
    old, new = (as_parquet(folder / f"{side}.csv") for side in ["old", "new"])
    HashList(spark, folder / "DataFrame/list", key="id").snapshot(spark.read.parquet(str(old)))
    shutil.copytree(folder / "DataFrame", folder / "part files")
    sql_digests(spark.read.parquet(str(old))).write.parquet(str(folder / "Spark SQL/list"))

    jobs: dict[str, Callable[[Path], None]] = {
        "Spark SQL": lambda into: sql_job(spark, spark.read.parquet(str(new)), into),
        "DataFrame": lambda into: keydiff_job(spark, spark.read.parquet(str(new)), into),
        "part files": lambda into: keydiff_job(spark, Files(new), into),
    }
    seconds = {}
    for name, job in jobs.items():
        started = time.perf_counter()
        job(folder / name)
        seconds[name] = round(time.perf_counter() - started, 2)
        print(f"{rows:,} rows, {name}: {seconds[name]} s", file=sys.stderr)
    check(spark, folder, jobs, answer)
    shutil.rmtree(folder)
    for name in ["DataFrame", "part files"]:
        yield {
            "name": f"Spark: {shape} Parquet as {name}, 2% of keys differ",
            "rows": rows,
            "runs": 1,
            "seconds": seconds[name],
            "against": {"Spark SQL": seconds["Spark SQL"]},
            "faster": 2,
            "note": f"Spark {spark.version} on local-cluster, one executor with every core",
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keydiff", type=Path, required=True, help="the keydiff binary")
    parser.add_argument("--rows", type=int, default=6_000_000)
    parser.add_argument("--shape", default="flat")
    parser.add_argument("--dir", type=Path, required=True, help="an empty folder for scratch files")
    args = parser.parse_args()
    os.environ["KEYDIFF"], scratch = str(args.keydiff.resolve()), args.dir.resolve()
    spark = cluster.start(1, os.cpu_count() or 1, 4096, str(scratch))
    spark.conf.set("spark.sql.ansi.enabled", "false")  # so that sums wrap around
    try:
        if args.rows > WARM_UP_ROWS:
            list(measure(spark, scratch / "warm-up", args.shape, WARM_UP_ROWS))
        for case in measure(spark, scratch / args.shape, args.shape, args.rows):
            print(json.dumps(case), flush=True)
    finally:
        spark.stop()


if __name__ == "__main__":
    main()
