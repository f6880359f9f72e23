"""Writes delta.tar.gz, which holds the Delta Lake tables that the tests read."""

import datetime as dt
import decimal
import pathlib
import tarfile
import tempfile

import pyarrow as pa
from deltalake import DeltaTable, write_deltalake


def rows(ids: list[int], value: str) -> pa.Table:
    return pa.table({"k": ids, "v": [value] * len(ids)})


def write_tables(root: pathlib.Path) -> None:
    write_deltalake(root / "edited", rows([1, 2, 3], "a"))
    DeltaTable(root / "edited").delete("k = 2")
    DeltaTable(root / "edited").update({"v": "'b'"}, predicate="k = 3")
    write_deltalake(root / "edited", pa.table({"k": [4], "v": ["c"], "n": [1.5]}), mode="append", schema_mode="merge")

    write_deltalake(root / "emptied", rows([1], "a"))
    DeltaTable(root / "emptied").delete()

    table = pa.table(
        {
            "place": ["a b/c%=é", None, "007"],
            "k": [1, 2, 3],
            "day": [dt.date(2024, 1, 31), dt.date(2024, 2, 1), None],
            "at": pa.array([dt.datetime(2024, 1, 31, 9, 5, tzinfo=dt.UTC)] * 3, pa.timestamp("us", "UTC")),
            "price": [decimal.Decimal("1.50")] * 3,
        }
    )
    write_deltalake(root / "checkpoint", table, partition_by=["place", "day", "at"])
    write_deltalake(root / "checkpoint", table.set_column(1, "k", [[4, 5, 6]]), mode="append")
    DeltaTable(root / "checkpoint").delete("k >= 5")
    DeltaTable(root / "checkpoint").create_checkpoint()
    DeltaTable(root / "checkpoint").delete("k = 1")
    for version in range(2):  # as when the log is cleaned up
        (root / "checkpoint" / "_delta_log" / f"{version:020}.json").unlink()

    write_deltalake(root / "vectors", rows([1], "a"), configuration={"delta.enableDeletionVectors": "true"})


def anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


with tempfile.TemporaryDirectory() as folder:
    write_tables(pathlib.Path(folder))
    with tarfile.open(pathlib.Path(__file__).with_name("delta.tar.gz"), "w:gz") as archive:
        archive.add(folder, ".", filter=anonymous)
