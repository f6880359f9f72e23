"""A list's folder, reached through Spark's own Hadoop file systems. docs/spark.md gives its format."""

import hashlib
import json
import re
import uuid
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from py4j.protocol import Py4JJavaError
from pyspark.sql import SparkSession

from ._types import KeydiffError

FORMAT = 1


def new_id() -> str:
    return uuid.uuid4().hex


@dataclass(frozen=True)
class Layer:
    """The keys that one run changed, in a folder that is never written again."""

    id: str = field(default_factory=new_id)
    keys: int = 0
    in_doubt: bool = False


@dataclass(frozen=True)
class Head:
    """Makes layers a list. It has no settings while there is no list yet."""

    number: int = 0
    lineage: str = field(default_factory=new_id)  # is new whenever the list is replaced
    shards: int = 0
    settings: dict[str, Any] | None = None
    layers: tuple[Layer, ...] = ()


def checksum(body: object) -> str:
    return hashlib.sha256(json.dumps(body, sort_keys=True).encode()).hexdigest()


class Storage:
    def __init__(self, spark: SparkSession, path: str) -> None:
        context: Any = spark.sparkContext
        self._path_of = context._jvm.org.apache.hadoop.fs.Path
        self._text_of = context._jvm.org.apache.commons.io.IOUtils.toString
        self._fs = self._path_of(path).getFileSystem(context._jsc.hadoopConfiguration())
        self._root = self._fs.makeQualified(self._path_of(path))
        if re.search(r"[*?\[\]{}\\]", path):
            raise KeydiffError("Spark takes *?[]{}\\ in a path for a pattern; choose another for the list")
        self.name = re.sub(r"(?<=//)[^/@]*:[^/@]*@", "", path)  # without a password

    def _path(self, name: str) -> Any:
        return self._path_of(self._root, name)

    def _names(self, folder: Any) -> list[str]:
        return [s.getPath().getName() for s in self._fs.listStatus(folder)] if self._fs.exists(folder) else []

    def _numbers(self) -> list[int]:
        found = (re.fullmatch(r"head-(\d+)\.json", name) for name in self._names(self._root))
        return sorted(int(match[1]) for match in found if match)

    def _head(self, number: int) -> Any:
        return self._path(f"head-{number:06}.json")

    def _damage(self, fault: str) -> KeydiffError:
        remedy = "restore the folder, or make the list again with a snapshot"
        return KeydiffError(f"the hash list in {self.name} is damaged: {fault}; {remedy}")

    def layer(self, layer: Layer) -> str:
        return str(self._path(f"layers/{layer.id}").toString())

    def has(self, layer: Layer) -> bool:
        return bool(self._fs.exists(self._path(f"layers/{layer.id}")))

    def existing_layer(self, layer: Layer) -> str:
        if not self.has(layer):
            raise self._damage(f"layer {layer.id} is missing")
        return self.layer(layer)

    def layer_ids(self) -> set[str]:
        return {name for name in self._names(self._path("layers")) if re.fullmatch("[0-9a-f]{32}", name)}

    def remove(self, layer_id: str) -> None:
        self._fs.delete(self._path(f"layers/{layer_id}"), True)

    def read(self, *, replacing: bool = False) -> Head:
        """Returns the newest head. If the list is to be replaced, a damaged one counts as none."""
        if self._fs.exists(self._path("manifest.json")):
            raise KeydiffError(f"{self.name} holds a one-machine list; import it into another folder")
        numbers = self._numbers()
        if not numbers:
            if self.layer_ids() and not replacing:
                raise self._damage("its head is missing")
            return Head()
        try:
            stream = self._fs.open(self._head(numbers[-1]))
            try:
                stored = json.loads(self._text_of(stream, "UTF-8"))
            finally:
                stream.close()
            version, body = stored["format"], stored["list"]
            if version > FORMAT:
                raise KeydiffError(f"the hash list in {self.name} needs a newer keydiff")
            if checksum(body) == stored["checksum"] and body["number"] == numbers[-1]:
                return Head(**{**body, "layers": tuple(Layer(**layer) for layer in body["layers"])})
        except (ValueError, KeyError, TypeError):
            pass
        except Py4JJavaError as e:
            if e.java_exception.getClass().getName() != "org.apache.hadoop.fs.ChecksumException":
                raise
        if replacing:
            return Head(number=numbers[-1])
        raise self._damage(f"head {numbers[-1]} fails its checksum")

    def prepare(self, head: Head) -> Head:
        """Makes sure of a head before any layer is written, so that layers alone mean damage."""
        return head if head.number else self.advance(head)

    def advance(self, head: Head, **changes: Any) -> Head:
        """Publishes the head after this one, unless another run has."""
        new = replace(head, number=head.number + 1, **changes)
        draft, body = self._path(f"_head-{new_id()}"), asdict(new)
        stream = self._fs.create(draft, False)
        try:
            stream.write(json.dumps({"format": FORMAT, "checksum": checksum(body), "list": body}).encode())
            if stream.hasCapability("hsync"):
                stream.hsync()
        finally:
            stream.close()
        older = self._numbers()
        if max(older, default=0) != head.number or not self._fs.rename(draft, self._head(new.number)):
            self._fs.delete(draft, False)
            raise Outdated(f"another run has changed the hash list in {self.name}; compare again")
        for number in older:
            self._fs.delete(self._head(number), False)
        return new


class Outdated(KeydiffError):
    """The list has changed since a run began."""
