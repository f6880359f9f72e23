from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from datetime import UTC, datetime
from typing import Any

from pyspark.sql import DataFrame

from . import _process
from ._job import PIECES, Job
from ._sources import FileSource, FrameSource, gather_pieces
from ._storage import Head, Layer
from ._types import Files, Summary


@dataclass(frozen=True)
class Comparison:
    """What a run found. Its job has the settings of the run, and its layer as origin."""

    job: Job
    head: Head
    layer: Layer
    source: FrameSource | FileSource
    key: list[int]
    summary: Summary
    final_settings: dict[str, Any]

    def changes(self, keys_only: bool) -> DataFrame:
        job, source = self.job, self.source
        if not keys_only and self.summary.added + self.summary.changed:
            return source.changes(job, self.layer, self.key)
        keys = gather_pieces(
            job.having(keys_only=True), job.by_shard([self.layer]), source.columns, source.schema
        )
        quoted = ("`" + source.schema[i].name.replace("`", "``") + "`" for i in self.key)
        return keys.select("_op", *quoted) if keys_only else keys


def compare(job: Job, kind: str, head: Head, old: Sequence[Layer], dump: DataFrame | Files) -> Comparison:
    """Writes the keys that differ from the old layers as a new one, which no head names yet."""
    source, layer = FileSource(job, dump) if isinstance(dump, Files) else FrameSource(dump), Layer()
    job = job.having(kind=kind, started=datetime.now(UTC).isoformat(), origin=layer.id, parts=source.parts)
    plan = job.ask("plan", (source.columns, ()))
    options = {**job.fields["options"], "shards": plan["shards"]}
    job = job.having(settings=plan["settings"], redo=plan["redo"], options=options)

    head = job.storage.prepare(head)
    pieces = job.by_shard(old, source.hashed(job))
    try:
        job.write(job.stage("compare", pieces, _process.PIECES, gives=PIECES), layer)
        verdict = job.total(kind, job.read(layer))
    except Exception:
        job.storage.remove(layer.id)
        raise
    found = {**verdict["summary"], **plan}
    summary = Summary(**{f.name: found[f.name] for f in fields(Summary)})
    layer = replace(layer, keys=summary.differing)
    return Comparison(job, head, layer, source, plan["key"], summary, verdict["settings"])
