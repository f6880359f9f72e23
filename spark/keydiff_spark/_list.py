import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from . import _layers, _process
from ._changes import Changes
from ._comparison import compare
from ._job import PIECES, Job
from ._storage import Head, Layer, Storage, new_id
from ._types import Files, GuardError, KeydiffError, Rules, Status, Summary

# How much of a one-machine list the driver holds at a time.
IMPORT_BYTES = 64 << 20


class HashList:
    """A hash list in a folder that the driver and the executors can reach.

    A list remembers its key, columns, ignore, rules and shards, so later runs may leave them out.
    forget turns remembered settings off by name, such as "ignore" or "trim". binary is the keydiff command
    on every node, by default $KEYDIFF or else the one on the PATH. memory is its budget in bytes in each
    task, and what does not fit goes to temp_dir.
    """

    def __init__(
        self,
        spark: SparkSession,
        path: str | os.PathLike[str],
        *,
        key: str | Sequence[str] = (),
        columns: str | Sequence[str] = (),
        ignore: str | Sequence[str] = (),
        rules: Rules | None = None,
        forget: str | Sequence[str] = (),
        shards: int = 256,
        binary: str | None = None,
        memory: int = 512 << 20,
        temp_dir: str | None = None,
    ) -> None:
        options = {
            "key": _listed(key),
            "columns": _listed(columns),
            "ignore": _listed(ignore),
            "rules": asdict(rules or Rules()),
            "forget": [name.replace("_", "-") for name in _listed(forget)],
            "shards": shards,
            "memory": memory,
            "temp_dir": temp_dir,
        }
        self._storage = Storage(spark, os.fspath(path))
        binary = binary or os.environ.get("KEYDIFF", "keydiff")
        self._job = Job(spark, self._storage, binary, {"dir": self._storage.name, "options": options})

    def exists(self) -> bool:
        return self._storage.read().settings is not None

    def compare(
        self,
        source: DataFrame | Files,
        *,
        init: bool = False,
        max_deletes: int | str = "",
        max_changes: int | str = "",
        unique: bool = False,
        allow: str | Sequence[str] = (),
        expect_rows: int | None = None,
        accept_schema: bool = False,
        partial: bool = False,
        deleted_when: str = "",
    ) -> Changes:
        """Finds the keys that differ and applies the guards. The list stays as it is."""
        head = self._storage.read()
        if head.settings is None and not init:
            raise GuardError(
                f"{self._storage.name} holds no hash list, and a lost list would lose deletes;"
                " check the path, or pass init=True to start one"
            )
        job = self._with(
            max_deletes=str(max_deletes),
            max_changes=str(max_changes),
            unique=unique,
            allow=_listed(allow),
            expect_rows=expect_rows,
            accept_schema=accept_schema,
            partial=partial,
            deleted_when=deleted_when,
        )
        found = compare(_layers.on(job, head) if head.settings else job, "sync", head, head.layers, source)
        return Changes(found.summary, found, found.head)

    def snapshot(
        self,
        source: DataFrame | Files,
        *,
        overwrite: bool = False,
        unique: bool = False,
        allow: str | Sequence[str] = (),
        expect_rows: int | None = None,
    ) -> Summary:
        """Makes the list describe a source, and delivers nothing."""
        head = self._replaceable(overwrite)
        job = self._with(unique=unique, allow=_listed(allow), expect_rows=expect_rows)
        if head.settings and not job.fields["options"]["key"]:
            job = _layers.on(job, replace(head, layers=()))
        found = compare(job, "snapshot", head, (), source)
        self._replace(found.job, found.head, found.final_settings, found.layer)
        return found.summary

    def status(self) -> Status:
        """Verifies every checksum of the list, and counts its keys."""
        head = self._existing()
        job = _layers.on(self._job, head)
        counts = job.total(
            "fold", job.stage("fold", job.by_shard(head.layers), _process.PIECES, gives=PIECES)
        )
        return Status(key=job.fields["settings"]["key"], shards=head.shards, **counts)

    def import_from(self, state: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Makes this list a copy of a one-machine state folder on the driver."""
        head, layer = self._replaceable(overwrite), Layer()
        batches = self._job.having(folder=os.fspath(state), origin=layer.id).here("import")
        first = next(batches)
        about = json.loads(first["report"][0].as_py())
        head, job = self._storage.prepare(head), _layers.on(self._job, Head(**about))
        for table in _tables(first.slice(1), batches):
            job.write(job.spark.createDataFrame(table), layer)
        self._replace(
            job, head, about["settings"], replace(layer, keys=job.total("fold", job.read(layer))["keys"])
        )

    def export_to(self, state: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Writes a copy of this list as a one-machine state folder on the driver."""
        head = self._existing()
        job = _layers.on(self._with(overwrite=overwrite), head).having(folder=os.fspath(state))
        rows = job.pieces(head.layers).orderBy("shard").toLocalIterator()
        batches = (pa.RecordBatch.from_pylist([row.asDict()], _process.PIECES) for row in rows)
        list(job.here("export", (_process.PIECES, batches)))

    def _with(self, **options: Any) -> Job:
        return self._job.having(options={**self._job.fields["options"], **options})

    def _existing(self) -> Head:
        if (head := self._storage.read()).settings is None:
            raise KeydiffError(f"{self._storage.name} holds no hash list")
        return head

    def _replaceable(self, overwrite: bool) -> Head:
        if (head := self._storage.read(replacing=overwrite)).settings and not overwrite:
            raise GuardError(
                f"{self._storage.name} already holds a hash list; pass overwrite=True to replace it"
            )
        return head

    def _replace(self, job: Job, head: Head, settings: dict[str, Any], layer: Layer) -> None:
        existing, shards = self._storage.layer_ids(), job.fields["options"]["shards"]
        self._storage.advance(head, lineage=new_id(), shards=shards, settings=settings, layers=(layer,))
        _layers.sweep(job, existing, layer)


def _listed(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _tables(first: pa.RecordBatch, rest: _process.Batches) -> Iterator[pa.Table]:
    held, size = [first], 0
    for batch in rest:
        if size >= IMPORT_BYTES:
            yield pa.Table.from_batches(held)
            held, size = [], 0
        held.append(batch)
        size += batch.nbytes
    yield pa.Table.from_batches(held)
