"""No failure loses a change, or makes one up."""

import shutil
from pathlib import Path

import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from pyspark.sql import DataFrame, SparkSession

from keydiff_spark import Changes, Files, GuardError, HashList, KeydiffError, Rules


def people(spark: SparkSession, count: int = 100, name: str = "'a'") -> DataFrame:
    return spark.range(count, numPartitions=2).selectExpr("id", f"{name} as name")


def ops(changes: Changes) -> list[tuple[str, int]]:
    return sorted((row[0], row.id) for row in changes.rows().collect())


@pytest.fixture(scope="module")
def original(spark: SparkSession, tmp_path_factory: pytest.TempPathFactory) -> Path:
    path = tmp_path_factory.mktemp("original")
    hashes = HashList(spark, path, key="id", shards=8)
    with pytest.raises(GuardError, match="init=True"):
        hashes.compare(people(spark))
    changes = hashes.compare(people(spark), init=True)
    assert changes.summary.added == 100 and not hashes.exists()
    changes.commit()
    return path


@pytest.fixture
def hashes(spark: SparkSession, original: Path, tmp_path: Path) -> HashList:
    return HashList(spark, shutil.copytree(original, tmp_path / "list"))


def test_keys_that_were_handed_out_come_again(spark: SparkSession, hashes: HashList) -> None:
    slow = hashes.compare(people(spark, 101, "if(id = 5, 'b', 'a')"))
    assert ops(slow) == [("added", 100), ("changed", 5)]

    # The source goes back to what it was, but the target may have got those.
    repair = hashes.compare(people(spark))
    assert ops(repair) == [("changed", 5), ("deleted", 100)]
    repair.commit()
    assert hashes.status().in_doubt == 0

    with pytest.raises(KeydiffError, match="another run"):
        slow.commit()
    assert hashes.status().in_doubt == 2


def test_guards(spark: SparkSession, hashes: HashList, tmp_path: Path) -> None:
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(GuardError, match=r"refusing to delete 50 of 100 keys.*max_deletes 51%"):
        hashes.compare(people(spark, 50))
    twice = people(spark).union(people(spark))
    with pytest.raises(GuardError, match=r"twice the rows.*allow doubled"):
        hashes.compare(twice)
    with pytest.raises(GuardError, match="200 rows for 100 keys"):
        hashes.compare(twice, allow="doubled", unique=True)
    with pytest.raises(GuardError, match="max_changes 1"):
        hashes.compare(people(spark, 101), max_changes=0)
    with pytest.raises(GuardError, match="no rows"):
        hashes.compare(people(spark).limit(0))
    with pytest.raises(GuardError, match="accept_schema"):
        hashes.compare(people(spark).selectExpr("*", "1 as more"))
    with pytest.raises(GuardError, match="shard of each key"):
        HashList(spark, tmp_path / "list", rules=Rules(trim=True)).compare(people(spark), accept_schema=True)
    with pytest.raises(GuardError, match="overwrite"):
        hashes.snapshot(people(spark))
    with pytest.raises(KeydiffError, match="cannot run"):
        HashList(spark, tmp_path / "list", binary=str(tmp_path / "none")).compare(people(spark))
    assert sorted(tmp_path.rglob("*")) == before


def test_a_job_at_work_is_refused(hashes: HashList, tmp_path: Path) -> None:
    (tmp_path / "dump/_temporary").mkdir(parents=True)
    (tmp_path / "dump/part-0.csv").write_text("id,name\n1,a\n")
    with pytest.raises(GuardError, match="allow unfinished"):
        hashes.compare(Files(tmp_path / "dump"))


def test_other_columns_deliver_every_key_and_compact(
    spark: SparkSession, hashes: HashList, tmp_path: Path
) -> None:
    wider = people(spark).selectExpr("*", "1 as more")
    changes = hashes.compare(wider, accept_schema=True)
    assert (changes.summary.changed, changes.summary.columns_added) == (100, ["more"])
    changes.commit()
    assert (tmp_path / "list/head-000004.json").read_text().count('"id": ') == 1
    again = hashes.compare(wider)
    assert (again.summary.unchanged, again.rows().count()) == (100, 0)


def test_a_task_that_runs_twice_counts_once(
    spark: SparkSession, binary: str, hashes: HashList, tmp_path: Path
) -> None:
    # The first task of each step does all its work and then fails.
    flaky = tmp_path / "flaky"
    flaky.write_text(
        f'#!/bin/sh\n"{binary}" "$@" || exit\n'
        f'case $2 in hash|compare|wanted|gather) ! mkdir "{tmp_path}/failed-$2";; esac\n'
    )
    flaky.chmod(0o755)
    # A committer may also keep the files of two attempts.
    for part in list(tmp_path.rglob("part-*.parquet")):
        shutil.copy(part, part.with_name("again-" + part.name))
    changes = HashList(spark, tmp_path / "list", binary=str(flaky)).compare(people(spark, 101))
    assert (changes.summary.rows, ops(changes)) == (101, [("added", 100)])
    assert len(list(tmp_path.glob("failed-*"))) == 4


def test_a_missing_shard_is_an_error(spark: SparkSession, hashes: HashList, tmp_path: Path) -> None:
    for part in list(tmp_path.rglob("part-*.parquet")):
        pq.write_table(
            pq.read_table(part).filter(pc.field("shard") != 3), part.with_name("less-" + part.name)
        )
        part.unlink()
    with pytest.raises(KeydiffError, match=r"damaged: shard 3 of layer \w+ is missing"):
        hashes.compare(people(spark), max_deletes="100%")

    (head,) = tmp_path.rglob("head-*.json")
    head.write_text(head.read_text().replace('"shards": 8', '"shards": 4'))
    with pytest.raises(KeydiffError, match="fails its checksum"):
        hashes.status()
    head.unlink()
    with pytest.raises(KeydiffError, match="head is missing"):
        hashes.compare(people(spark), init=True)


def test_rows_that_were_not_hashed_are_never_delivered(
    spark: SparkSession, hashes: HashList, tmp_path: Path
) -> None:
    dump = tmp_path / "dump.csv"
    dump.write_text("1,b\n")
    changes = hashes.compare(spark.read.csv(str(dump), schema="id long, name string"), partial=True)
    dump.write_text("1,c\n")
    with pytest.raises(Exception, match="changed while it was being read"):
        changes.rows().collect()
