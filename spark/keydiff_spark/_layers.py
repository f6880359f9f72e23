"""Keeps a list's layers few."""

from dataclasses import asdict, replace

from ._job import PIECES, Job
from ._process import PIECES as ARROW_PIECES
from ._storage import Head, Layer

MOST_LAYERS = 16


def on(job: Job, head: Head) -> Job:
    """Returns the job for a stored list."""
    options = {**job.fields["options"], "shards": head.shards}
    return job.having(options=options, settings=head.settings, layers=[asdict(x) for x in head.layers])


def overgrown(head: Head) -> bool:
    later = sum(layer.keys for layer in head.layers[1:])
    return len(head.layers) > MOST_LAYERS or later > sum(layer.keys for layer in head.layers[:1]) // 4


def compact(job: Job, head: Head) -> Head:
    """Replaces the layers with one."""
    layer = Layer()
    job = on(job, head).having(origin=layer.id, redo=False)
    job.write(job.stage("fold", job.by_shard(head.layers), ARROW_PIECES, gives=PIECES), layer)
    return job.storage.advance(
        head, layers=(replace(layer, keys=job.total("fold", job.read(layer))["keys"]),)
    )


def sweep(job: Job, found: set[str], *kept: Layer) -> None:
    """Removes the layers that were found before a head was published, except those that are kept."""
    for layer_id in found - {layer.id for layer in kept}:
        job.storage.remove(layer_id)
