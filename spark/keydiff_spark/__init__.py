"""Compare a Spark DataFrame with a keydiff hash list, and get the changes as a DataFrame.

changes = HashList(spark, "hdfs:///state/people", key=["id"]).compare(people)
changes.rows().write.parquet("hdfs:///changes/monday")
changes.commit()
"""

from ._changes import Changes
from ._list import HashList
from ._types import Files, GuardError, KeydiffError, Rules, Status, Summary

__all__ = ["Changes", "Files", "GuardError", "HashList", "KeydiffError", "Rules", "Status", "Summary"]
