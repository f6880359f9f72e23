"""The Spark stages that compare a source with a list, and those that gather the changed rows."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from datetime import UTC, datetime
from functools import partial
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import IntegerType, StringType, StructField, StructType

from . import _process
from ._job import PIECES, Job
from ._storage import Head, Layer
from ._types import Summary

# Up to this many keys are sent to every executor, which spares the source a shuffle.
MOST_BROADCAST = 10_000_000


@dataclass(frozen=True)
class Comparison:
    """What a run found. Its job has the settings of the run, and its layer as origin."""

    job: Job
    head: Head
    layer: Layer
    source: DataFrame
    columns: pa.Schema
    key: list[int]
    summary: Summary
    final_settings: dict[str, Any]

    def changes(self, keys_only: bool) -> DataFrame:
        columns = [StructField(f.name, f.dataType) for f in self.source.schema]
        gives = StructType([StructField("_op", StringType()), *columns])
        job = self.job.having(keysonly=keys_only)
        if keys_only:
            changes = job.stage(
                "gather", job.by_shard([self.layer]), self.columns, _process.PIECES, gives=gives
            )
            key = ("`" + columns[i].name.replace("`", "``") + "`" for i in self.key)
            return changes.select("_op", *key)
        mixed = job.pieces([self.layer]).unionByName(self.wanted_rows(), allowMissingColumns=True)
        gather = partial(_process.gather_task, job.binary, job.fields, self.columns)
        return mixed.repartition("shard").mapInArrow(gather, gives)

    def wanted_rows(self) -> DataFrame:
        """Returns at least the rows of the added and changed keys, each with its shard."""
        source = by_position(self.source)
        key = [StructField(f"c{i}", source.schema[i].dataType) for i in self.key]
        pieces = self.job.by_shard([self.layer])
        gives = StructType([*key, StructField("shard", IntegerType())])
        keys = self.job.stage("wanted", pieces, self.columns, _process.PIECES, gives=gives)
        # This only finds candidates. keydiff checks each against its key and digest.
        locator = F.xxhash64(*(f.name for f in key)).alias("locator")
        wanted = keys.select(locator, "shard").distinct()
        if not (count := self.summary.added + self.summary.changed):
            wanted = wanted.limit(0)
        if count <= MOST_BROADCAST:
            wanted = F.broadcast(wanted)
        return source.select("*", locator).join(wanted, "locator").drop("locator")


def by_position(source: DataFrame) -> DataFrame:
    """Renames the columns, since Spark would read meaning into dots and letter case."""
    return source.toDF(*(f"c{i}" for i in range(len(source.columns))))


def compare(job: Job, kind: str, head: Head, old: Sequence[Layer], source: DataFrame) -> Comparison:
    """Writes the keys that differ from the old layers as a new one, which no head names yet."""
    columns, layer = to_arrow_schema(source.schema), Layer()
    job = job.having(kind=kind, started=datetime.now(UTC).isoformat(), origin=layer.id)
    plan = job.ask("plan", (columns, ()))
    options = {**job.fields["options"], "Shards": plan["shards"]}
    job = job.having(settings=plan["settings"], redo=plan["redo"], options=options)

    head = job.storage.prepare(head)
    hashed = job.stage("hash", by_position(source), columns, gives=PIECES)
    try:
        job.write(job.stage("compare", job.by_shard(old, hashed), _process.PIECES, gives=PIECES), layer)
        verdict = job.judge(kind, job.read(layer))
    except Exception:
        job.storage.remove(layer.id)
        raise
    found = {**verdict["summary"], **plan}
    summary = Summary(**{f.name: found[f.name] for f in fields(Summary)})
    layer = replace(layer, keys=summary.differing)
    return Comparison(job, head, layer, source, columns, plan["key"], summary, verdict["settings"])
