"""Spark and one machine give the same changes and digests."""

import json
import random
import subprocess
from collections.abc import Sequence
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from pyspark.sql import DataFrame, SparkSession

from keydiff_spark import Files, HashList, KeydiffError, Rules


def keydiff(binary: str, *args: str | Path) -> dict[str, object]:
    done = subprocess.run([binary, *args, "--json", "--quiet"], stdout=subprocess.PIPE, check=True)
    return dict(json.loads(done.stdout))


def sorted_rows(df: DataFrame) -> list[str]:
    return sorted(map(str, df.collect()))


def dump(spark: SparkSession, path: Path, rows: Sequence[tuple[str | None, int | None, int]]) -> DataFrame:
    """Derives a column of each family of types from a number."""
    table = spark.createDataFrame(rows, "`a.b` string, shard int, n long").selectExpr(
        "*",
        "elt(n % 3 + 1, '', null, 'é\\n') as origin",
        "n / 7 as double",
        "cast(n / 8 as decimal(20, 4)) as amount",
        "date_add(date'1999-12-31', int(n)) as day",
        "timestamp_micros(n * 1000000007) as instant",
        "binary(string(n)) as data",
        "array(n, null) as list",
        "named_struct('even', n % 2 = 0, 'map', map('k', n)) as nested",
    )
    pq.write_table(table.toArrow(), path)
    return spark.read.parquet(str(path)).repartition(3)


def test_same_changes_and_digests(spark: SparkSession, binary: str, tmp_path: Path) -> None:
    rng = random.Random(1)
    names = [None, "", *(f"Key {i}" for i in range(40))]
    old = [(rng.choice(names), rng.choice([None, 1, 2, 3]), rng.randrange(50)) for _ in range(500)]
    new = [
        (name and name.replace("Key 2", "KEY 2"), part, n)
        for name, part, n in old
        if name != "Key 7" and n != 9
    ]
    new += [*new[:5], ("new", None, 1), (None, 99, 2)]
    rng.shuffle(new)
    dump(spark, tmp_path / "old.parquet", old)
    source = dump(spark, tmp_path / "new.parquet", new)

    state = tmp_path / "state"
    keydiff(
        binary, "snapshot", tmp_path / "old.parquet", "-k", "a.b,shard", "--ignore-case", "--state", state
    )
    hashes = HashList(spark, tmp_path / "list")
    hashes.import_from(state)
    sync: list[str | Path] = ["--state", state, "--to", tmp_path / "changes.parquet", "--max-deletes", "50%"]
    want = keydiff(binary, "sync", tmp_path / "new.parquet", *sync)

    changes = hashes.compare(source, max_deletes="50%")
    for count in ["rows", "added", "changed", "deleted", "unchanged"]:
        assert getattr(changes.summary, count) == want[count] != 0
    rows = sorted_rows(spark.read.parquet(str(tmp_path / "changes.parquet")))
    from_files = hashes.compare(Files(tmp_path / "new.parquet"), max_deletes="50%")
    assert (from_files.summary, sorted_rows(from_files.preview())) == (changes.summary, rows)
    assert sorted_rows(changes.rows()) == rows
    changes.commit()

    hashes.export_to(tmp_path / "exported")
    assert keydiff(binary, "diff", state, tmp_path / "exported")["unchanged"] == len(
        {(name and name.lower(), part) for name, part, _ in new}
    )


def test_rules_and_partial_runs(spark: SparkSession, tmp_path: Path) -> None:
    hashes = HashList(spark, tmp_path, key="id", ignore="gone", rules=Rules(trim=True), shards=4)
    columns = "id int, name string, gone boolean"
    hashes.snapshot(spark.createDataFrame([(i, "a", False) for i in range(5)], columns))
    some = spark.createDataFrame([(1, " a ", False), (2, "b", False), (3, "a", True)], columns)
    changes = HashList(spark, tmp_path).compare(some, partial=True, deleted_when="gone")
    assert sorted(map(tuple, changes.preview(keys_only=True).collect())) == [("changed", 2), ("deleted", 3)]


def test_part_files_are_read_as_on_one_machine(
    spark: SparkSession, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    parts = tmp_path / "dump"
    parts.mkdir()
    (parts / "a.csv").write_text('id,name\n1,""\n2,b\n')
    (parts / "b [2].csv").write_text("name;id\n;1\nc;3\n")
    hashes = HashList(spark, tmp_path / "list", key="id", shards=2)
    hashes.snapshot(Files(parts))

    (parts / "c.csv").write_text("id,name\n1,x\n")
    changes = hashes.compare(Files(parts))
    want = [("changed", "1", ""), ("changed", "1", None), ("changed", "1", "x")]
    assert list(map(tuple, changes.preview().collect())) == want
    monkeypatch.setattr("keydiff_spark._sources.MOST_PICKED", 0)
    assert list(map(tuple, changes.preview().collect())) == want

    (parts / "d.csv").write_text("id,other\n4,x\n")
    with pytest.raises(KeydiffError, match=r"d\.csv: its columns are"):
        hashes.compare(Files(parts))
