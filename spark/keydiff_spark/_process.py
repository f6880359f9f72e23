"""Runs the keydiff binary. Tasks get this module by value, so it imports no other of the package."""

import base64
import contextlib
import json
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import IO, Any

import pyarrow as pa
from pyspark import Broadcast, TaskContext

Batches = Iterable[pa.RecordBatch]
Stream = tuple[pa.Schema, Batches]

PROTOCOL = 2
EXIT_REFUSED = 3
PIECES = pa.schema([("shard", pa.int32()), ("origin", pa.string()), ("data", pa.binary())])


class StepFailed(Exception):
    """A step's failure. Spark hands on only the text of a task's exception, so that holds it encoded too."""

    def __init__(self, refused: bool, message: str) -> None:
        encoded = base64.b64encode(json.dumps([refused, message]).encode()).decode()
        super().__init__(f"[keydiff-failure {encoded}] {message}")
        self.refused, self.message = refused, message

    @classmethod
    def behind(cls, error: Exception) -> "StepFailed | None":
        """Returns the failure that an exception of the driver or of a task stands for, if any."""
        found = re.search(r"\[keydiff-failure ([A-Za-z0-9+/=]+)\]", str(error))
        return cls(*json.loads(base64.b64decode(found[1]))) if found else None


def run(binary: str, step: str, job: Mapping[str, Any], *inputs: Stream) -> Iterator[pa.RecordBatch]:
    """Yields the output of a step, and none of it unless the step succeeds."""
    scratch = job["options"].get("temp_dir")
    with tempfile.TemporaryFile(dir=scratch) as out, tempfile.TemporaryFile(dir=scratch) as errors:
        try:
            process = subprocess.Popen(
                [binary, "spark", step], stdin=subprocess.PIPE, stdout=out, stderr=errors
            )
        except OSError as e:
            raise StepFailed(False, f"cannot run {binary}: {e.strerror}; every node needs it") from None
        assert process.stdin
        try:
            # A step that stops reading has failed, and its exit code says so.
            with contextlib.suppress(BrokenPipeError):
                process.stdin.write(json.dumps({**job, "protocol": PROTOCOL}).encode() + b"\n")
                for schema, batches in inputs:
                    write_stream(process.stdin, schema, batches)
        except BaseException:
            process.kill()  # before it can take the end of its input for the end of the rows
            raise
        finally:
            with contextlib.suppress(BrokenPipeError):
                process.stdin.close()
            process.wait()
        if process.returncode:
            errors.seek(0)
            message = errors.read(1 << 16).decode(errors="replace").strip().removeprefix("keydiff: ")
            refused = process.returncode == EXIT_REFUSED
            raise StepFailed(refused, message or f"keydiff ended with {process.returncode}")
        if out.seek(0, 2):
            out.seek(0)
            yield from pa.ipc.open_stream(out)


def write_stream(sink: IO[bytes], schema: pa.Schema, batches: Batches) -> None:
    """Writes batches under the names of schema, which also stands in for a stream of none."""
    writer = None
    for batch in batches:
        named = batch.rename_columns(schema.names)
        writer = writer or pa.ipc.new_stream(sink, named.schema)
        writer.write_batch(named)
    (writer or pa.ipc.new_stream(sink, schema)).close()


def task(
    binary: str, step: str, job: Mapping[str, Any], schemas: Sequence[pa.Schema], batches: Batches
) -> Iterator[pa.RecordBatch]:
    """Runs a step on one partition, which is the last of its inputs. The others have no rows."""
    context = TaskContext.get()
    job = {**job, "part": context.partitionId() if context else 0}
    return run(binary, step, job, *((schema, ()) for schema in schemas[:-1]), (schemas[-1], batches))


def file_task(
    binary: str,
    step: str,
    job: Mapping[str, Any],
    columns: pa.Schema,
    pieces: "Broadcast[list[pa.RecordBatch]] | None",
    files: Batches,
) -> Iterator[pa.RecordBatch]:
    """Runs a step on each numbered file of a partition. keydiff opens the file as its last input."""
    inputs: list[Stream] = [(columns, ())]
    if step == "pick":
        inputs.append((PIECES, pieces.value if pieces else ()))
    for batch in files:
        for part in batch.to_pylist():
            yield from run(binary, step, {**job, **part}, *inputs)


def cast_task(
    task: Callable[[Batches], Batches], schema: pa.Schema, batches: Batches
) -> Iterator[pa.RecordBatch]:
    """Gives a task's output the types that Spark expects, and fails rather than round."""
    return (batch.cast(schema) for batch in task(batches))


def gather_task(
    binary: str, job: Mapping[str, Any], columns: pa.Schema, batches: Batches
) -> Iterator[pa.RecordBatch]:
    """Takes a partition that mixes pieces with source rows, which have no origin."""
    with tempfile.TemporaryFile(dir=job["options"].get("temp_dir")) as spool:
        sharded = columns.append(pa.field("_op", pa.int32()))  # a name that no source has
        pieces: list[pa.RecordBatch] = []

        def rows() -> Iterator[pa.RecordBatch]:
            for batch in batches:
                origin = batch.column(1)
                pieces.append(batch.select([0, 1, 2]).filter(origin.is_valid()))
                yield batch.select([*range(3, batch.num_columns), 0]).filter(origin.is_null())

        write_stream(spool, sharded, rows())
        spool.seek(0)
        in_order = pa.Table.from_batches(pieces).sort_by("shard").to_batches() if pieces else []
        spooled = pa.ipc.open_stream(spool)
        yield from run(binary, "gather", job, (columns, ()), (PIECES, in_order), (sharded, spooled))
