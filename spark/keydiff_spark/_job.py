"""Turns the steps of the keydiff binary into Spark stages."""

import contextlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import pyarrow as pa
from pyspark import cloudpickle
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import StructType

from . import _process
from ._storage import Layer, Storage
from ._types import GuardError, KeydiffError

# Executors then need only the binary.
cloudpickle.register_pickle_by_value(_process)

PIECES = "shard int, origin string, data binary, report string"


@contextlib.contextmanager
def plain_errors() -> Iterator[None]:
    """Raises a step's own message in place of the traceback around it."""
    try:
        yield
    except Exception as e:
        failure = _process.StepFailed.behind(e)
        if failure is None:
            raise
        raise (GuardError if failure.refused else KeydiffError)(failure.message) from None


@dataclass(frozen=True)
class Job:
    """The fields that the steps of one run share, and the means to run them."""

    spark: SparkSession
    storage: Storage
    binary: str
    fields: Mapping[str, Any]

    def having(self, **fields: Any) -> "Job":
        return replace(self, fields={**self.fields, **fields})

    def here(self, step: str, *inputs: _process.Stream) -> Iterator[pa.RecordBatch]:
        """Runs a step on the driver."""
        with plain_errors():
            yield from _process.run(self.binary, step, self.fields, *inputs)

    def ask(self, step: str, *inputs: _process.Stream) -> Any:
        """Runs a step on the driver, and returns its one report."""
        (batch,) = self.here(step, *inputs)
        return json.loads(batch["report"][0].as_py())

    def stage(self, step: str, df: DataFrame, *inputs: pa.Schema, gives: StructType | str) -> DataFrame:
        """Runs a step on each partition of df, which is the last of its inputs."""
        return df.mapInArrow(partial(_process.task, self.binary, step, self.fields, inputs), gives)

    def pieces(self, layers: Sequence[Layer], *more: DataFrame) -> DataFrame:
        """Adds an empty row for every shard, so that one whose pieces are lost still gets a task."""
        seeds = self.spark.range(self.fields["options"]["shards"], numPartitions=1).select(
            F.col("id").cast("int").alias("shard"), F.lit("").alias("origin"), F.lit(b"").alias("data")
        )
        parts = [*more, self.read(*layers)] if layers else more
        return reduce(lambda a, b: a.union(b), (part.select(*seeds.columns) for part in parts), seeds)

    def by_shard(self, layers: Sequence[Layer], *more: DataFrame) -> DataFrame:
        return self.pieces(layers, *more).repartition("shard").sortWithinPartitions("shard")

    def read(self, *layers: Layer) -> DataFrame:
        return self.spark.read.schema(PIECES).parquet(*map(self.storage.existing_layer, layers))

    def write(self, pieces: DataFrame, layer: Layer) -> None:
        """Adds to a layer. Digests do not compress, and small row groups spare a reader's memory."""
        writer = pieces.write.mode("append").option("compression", "none")
        writer = writer.option("parquet.enable.dictionary", "false").option("parquet.block.size", 32 << 20)
        with plain_errors():
            writer.parquet(self.storage.layer(layer))

    def total(self, kind: str, pieces: DataFrame) -> Any:
        """Adds up the reports among pieces, and applies the guards."""
        with plain_errors():
            reports = pieces.select("report").where(F.col("report") != "").collect()
        return self.having(kind=kind, reports=[json.loads(r.report) for r in reports]).ask("total")
