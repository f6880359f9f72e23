import os
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field


class KeydiffError(Exception):
    """A run failed. No change is lost: the next run finds it again."""


class GuardError(KeydiffError):
    """A guard refused a run, and nothing was changed."""


@dataclass(frozen=True)
class Files:
    """A dump that tasks read with keydiff's own readers, one part file each.

    path is a file, folder or glob that every node sees under that name. The rest are as for the
    command's flags.
    """

    path: str | os.PathLike[str]
    _: KW_ONLY
    format: str = ""
    delimiter: str = ""
    encoding: str = ""
    no_header: bool = False
    quote: str = ""
    escape: str = ""
    skip: int = 0
    skip_footer: int = 0


@dataclass(frozen=True, kw_only=True)
class Rules:
    """Which cells count as equal, as for the command's flags of these names."""

    null: Sequence[str] = ()
    empty_is_null: bool = False
    trim: bool = False
    ignore_case: bool = False
    types: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Summary:
    """What a run found. `rows` and `skipped_rows` count rows, and the rest keys."""

    rows: int
    skipped_rows: int
    added: int
    changed: int
    deleted: int
    unchanged: int
    columns_added: list[str]
    columns_removed: list[str]

    @property
    def differing(self) -> int:
        return self.added + self.changed + self.deleted


@dataclass(frozen=True, kw_only=True)
class Status:
    """A list whose checksums have all been verified."""

    key: list[str]
    shards: int
    keys: int
    rows: int
    in_doubt: int
