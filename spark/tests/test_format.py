"""The first release wrote the list in testdata, which is never edited."""

import shutil
from pathlib import Path

import pytest
from pyspark.sql import SparkSession

from keydiff_spark import GuardError, HashList, Status


def test_a_stored_list_opens_whole(spark: SparkSession, tmp_path: Path) -> None:
    path = shutil.copytree(Path(__file__).parent / "testdata/format-1", tmp_path / "list")
    hashes = HashList(spark, path)
    assert hashes.status() == Status(key=["id"], shards=2, keys=39, rows=39, in_doubt=1)

    # It remembers to ignore a column, letter case and spaces, so only the key in doubt differs.
    dump = spark.range(39).selectExpr("id", "if(id = 3, ' B', 'a') as name", "1 as seen")
    changes = hashes.compare(dump)
    assert [(row[0], row.id) for row in changes.preview().collect()] == [("changed", 5)]

    with pytest.raises(GuardError, match=r'lacks the columns "seen"; pass accept_schema'):
        HashList(spark, path, forget="ignore").compare(dump)
