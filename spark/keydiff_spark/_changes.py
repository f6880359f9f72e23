import warnings
from dataclasses import dataclass, field, replace
from typing import Any

from pyspark.sql import DataFrame

from . import _layers
from ._comparison import Comparison
from ._storage import Head, Layer, Outdated
from ._types import KeydiffError, Summary


@dataclass(eq=False)
class Changes:
    """The keys on which a source differs from a list. `HashList.compare` makes these."""

    summary: Summary
    _found: Comparison = field(repr=False)
    _head: Head = field(repr=False)
    _handed_out: bool = field(default=False, repr=False)
    _committed: bool = field(default=False, repr=False)

    def rows(self, *, keys_only: bool = False) -> DataFrame:
        """Returns `_op` and the source's columns, as in a changes file, for delivery.

        The keys are put in doubt first, so they come again unless `commit` follows. Each action on the
        result reads the source again, unless keys_only is set, and fails if its rows are not the same.
        """
        found = self._found
        if self.summary.differing and not self._handed_out and not self._committed:
            layers = (*self._head.layers, replace(found.layer, in_doubt=True))
            self._head = self._advance(found.job.fields["settings"], layers)
            self._handed_out = True
        return found.changes(keys_only)

    def preview(self, *, keys_only: bool = False) -> DataFrame:
        """Is like `rows`, but only for looking: no key is put in doubt."""
        return self._found.changes(keys_only)

    def commit(self) -> None:
        """Advances the list. Call it once all the changes are safe in their destination."""
        if self._committed:
            return
        found, job = self._found, self._found.job
        # A full run has settled every key that was in doubt.
        layers = [x for x in found.head.layers if not x.in_doubt or job.fields["options"].get("partial")]
        if self.summary.differing:
            layers.append(found.layer)
        existing = job.storage.layer_ids()
        try:
            head = self._advance(found.final_settings, tuple(layers))
        except Outdated:
            self._doubt_again()
            raise
        self._committed = True
        try:
            if _layers.overgrown(head):
                head = _layers.compact(job, head)
            _layers.sweep(
                job, existing, found.layer, *head.layers, *(x for x in found.head.layers if x.in_doubt)
            )
        except Exception as e:
            warnings.warn(f"the changes are committed, but the list was not tidied: {e}", stacklevel=2)

    def _advance(self, settings: dict[str, Any], layers: tuple[Layer, ...]) -> Head:
        job = self._found.job
        return job.storage.advance(
            self._head, shards=job.fields["options"]["shards"], settings=settings, layers=layers
        )

    def _doubt_again(self) -> None:
        """These changes may have reached the target after those of the run that overtook this one."""
        storage, layer = self._found.job.storage, replace(self._found.layer, in_doubt=True)
        if not self._handed_out:
            return
        head = storage.read()
        if head.lineage != self._head.lineage or not storage.has(layer):
            raise KeydiffError(
                f"the hash list in {storage.name} moved on during this delivery, which may have undone newer"
                " changes; take a snapshot of the target, and compare again"
            )
        storage.advance(head, layers=(*(x for x in head.layers if x.id != layer.id), layer))
