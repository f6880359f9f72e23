"""The two kinds of source: how each is hashed, and how its changed rows are found again."""

import json
import os
from collections.abc import Sequence
from functools import partial

import pyarrow as pa
from pyspark.errors import PySparkTypeError
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyspark.sql.types import IntegerType, StringType, StructField, StructType

from . import _process
from ._job import PIECES, Job
from ._storage import Layer
from ._types import Files, KeydiffError

# Up to this many differing keys are sent to every executor. With more, the source is shuffled.
MOST_JOINED = 10_000_000
MOST_PICKED = 2_000_000


def with_op(schema: StructType) -> StructType:
    return StructType([StructField("_op", StringType()), *(StructField(f.name, f.dataType) for f in schema)])


def gather_pieces(job: Job, pieces: DataFrame, columns: pa.Schema, schema: StructType) -> DataFrame:
    gather = partial(_process.task, job.binary, "gather", job.fields, (columns, _process.PIECES))
    gives = with_op(schema)
    return pieces.mapInArrow(partial(_process.cast_task, gather, to_arrow_schema(gives)), gives)


class FrameSource:
    """Rows that Spark reads and hands to keydiff."""

    parts = 0  # not known

    def __init__(self, frame: DataFrame) -> None:
        self.schema, self.columns = frame.schema, to_arrow_schema(frame.schema)
        # Columns go by position, since Spark would read meaning into dots and letter case.
        self._frame = frame.toDF(*(f"c{i}" for i in range(len(self.columns))))

    def hashed(self, job: Job) -> DataFrame:
        return job.stage("hash", self._frame, self.columns, self.columns, gives=PIECES)

    def changes(self, job: Job, layer: Layer, key: Sequence[int]) -> DataFrame:
        fields = [StructField(f"c{i}", self.schema[i].dataType) for i in key]
        gives = StructType([*fields, StructField("shard", IntegerType())])
        keys = job.stage("wanted", job.by_shard([layer]), self.columns, _process.PIECES, gives=gives)
        # This only finds candidates. keydiff checks each against its key and digest.
        locator = F.xxhash64(*(f.name for f in fields)).alias("locator")
        wanted = keys.select(locator, "shard").distinct()
        if layer.keys <= MOST_JOINED:
            wanted = F.broadcast(wanted)
        rows = self._frame.select("*", locator).join(wanted, "locator").drop("locator")
        mixed = job.pieces([layer]).unionByName(rows, allowMissingColumns=True).repartition("shard")
        gather = partial(_process.gather_task, job.binary, job.fields, self.columns)
        return mixed.mapInArrow(gather, with_op(self.schema))


class FileSource:
    """Part files that keydiff reads itself, so that no row passes through the JVM unless it differs."""

    def __init__(self, job: Job, files: Files) -> None:
        options = job.fields["options"]
        self._reading = {
            "key": options["key"] or (job.fields.get("settings") or {}).get("key"),
            "format": files.format,
            "delimiter": files.delimiter,
            "encoding": files.encoding,
            "no_header": files.no_header,
            "quote": files.quote,
            "escape": files.escape,
            "skip": files.skip,
            "skip_footer": files.skip_footer,
        }
        if "://" in (path := os.fspath(files.path)):
            raise KeydiffError("Files takes a path that every node has mounted; read a URL as a DataFrame")
        (described,) = job.having(file=os.path.abspath(path), reading=self._reading).here("describe")
        self._files = json.loads(described.schema.metadata[b"files"])
        self.parts, self.columns = len(self._files), described.schema.remove_metadata()
        try:
            self.schema = from_arrow_schema(self.columns, prefer_timestamp_ntz=True)
        except PySparkTypeError as e:
            raise KeydiffError(
                f"{path} has a type that Spark lacks, so read it as a DataFrame: {e}"
            ) from None

    def _each(self, job: Job, step: str, pieces: list[pa.RecordBatch] | None = None) -> DataFrame:
        names = F.from_json(F.lit(json.dumps(self._files)), "array<string>")
        parts = job.spark.range(self.parts, numPartitions=self.parts)
        parts = parts.select(F.col("id").alias("part"), names[F.col("id").cast("int")].alias("file"))
        shared = job.spark.sparkContext.broadcast(pieces) if pieces else None
        fields = job.having(reading=self._reading).fields
        return parts.mapInArrow(
            partial(_process.file_task, job.binary, step, fields, self.columns, shared), PIECES
        )

    def hashed(self, job: Job) -> DataFrame:
        return self._each(job, "hash")

    def changes(self, job: Job, layer: Layer, key: Sequence[int]) -> DataFrame:
        wanted = None
        if layer.keys <= MOST_PICKED:
            wanted = job.pieces([layer]).toArrow().sort_by("shard").to_batches()
        pieces = job.by_shard([layer], self._each(job, "pick", wanted))
        return gather_pieces(job.having(picked=True), pieces, self.columns, self.schema)
