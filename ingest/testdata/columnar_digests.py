"""Writes columnar_digests.txt: what each public Parquet and Arrow file must read as.

It shares no code with keydiff. Parquet values come from pyarrow, Arrow values from
the JSON beside each file, and the text forms from docs/types.md.

    python columnar_digests.py "$KEYDIFF_TESTDATA" > columnar_digests.txt
"""

import gzip
import hashlib
import json
import math
import sys
import uuid
from decimal import Decimal, getcontext
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

getcontext().prec = 200
PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
UNITS = {"SECOND": "s", "MILLISECOND": "ms", "MICROSECOND": "us", "NANOSECOND": "ns"}


class Bare(str):
    """A form that has no quotes inside a nested value."""


class Members(list):
    """The names and values of an object."""


def short(d):
    d = d.normalize()
    digits = len(d.as_tuple().digits)
    return f"{d:f}" if -7 < d.adjusted() < max(21, digits) else f"{d:e}"


def real(v, bits):
    if not math.isfinite(v):
        return json.dumps(v)
    return Bare(short(Decimal(repr(v) if bits == 64 else str(np.float32(v)))))


def fraction(n, per):
    return f".{n * 10**9 // per:09}".rstrip("0.")


def clock(v, unit):
    s, n = divmod(v, PER_SECOND[unit])
    return f"{s // 3600:02}:{s // 60 % 60:02}:{s % 60:02}" + fraction(n, PER_SECOND[unit])


def date(days):
    return str(np.datetime64(days, "D"))


def timestamp(v, unit, zone):
    days, rest = divmod(v, 86400 * PER_SECOND[unit])
    return f"{date(days)} {clock(rest, unit)}" + ("Z" if zone else "")


def period(months, days, v, unit):
    def part(n, whole, letter):
        return f"{'-' if whole < 0 else ''}{n}{letter}" if n else ""

    s, n = divmod(abs(v), PER_SECOND[unit])
    seconds = f"{s % 60}{fraction(n, PER_SECOND[unit])}" if s % 60 or n else 0
    time = part(s // 3600, v, "H") + part(s // 60 % 60, v, "M") + part(seconds, v, "S")
    day = part(abs(months) // 12, months, "Y") + part(abs(months) % 12, months, "M")
    day += part(abs(days), days, "D")
    return "P" + day + ("T" + time if time else "" if day else "T0S")


def nested(v):
    if isinstance(v, Members):
        pairs = sorted(((nested(str(k)), nested(x)) for k, x in v), key=lambda p: p[0][1:-1].encode())
        return "{" + ",".join(f"{k}:{x}" for k, x in pairs) + "}"
    if isinstance(v, list):
        return "[" + ",".join(map(nested, v)) + "]"
    if isinstance(v, Decimal):
        return short(v)
    return v if isinstance(v, Bare) else json.dumps(v, ensure_ascii=False)


def cell(v):
    if v is None:
        return b"\xff"
    text = nested(v) if isinstance(v, list) else f"{v:f}" if isinstance(v, Decimal) else v
    return (text.encode() or b"\xfe") + b"\xff"


def from_scalar(s):
    t, kinds = s.type, pa.types
    if not s.is_valid:
        return None
    if kinds.is_map(t):
        return Members((from_scalar(e[0]), from_scalar(e[1])) for e in s.values)
    if kinds.is_struct(t):
        return Members((name, from_scalar(x)) for name, x in s.items())
    if kinds.is_nested(t):
        return [from_scalar(x) for x in s.values]
    if kinds.is_timestamp(t):
        return timestamp(s.value, t.unit, t.tz)
    if kinds.is_floating(t):
        return real(float(s.as_py()), t.bit_width)
    v = s.as_py()
    if isinstance(v, bytes):
        return "\\x" + v.hex()
    return Bare(json.dumps(v)) if isinstance(v, int) else v


def from_json(field, column, dictionaries):
    t = field["type"]
    name, data, unit = t["name"], column.get("DATA"), UNITS.get(t.get("unit"))
    marks = {m["key"]: m["value"] for m in field.get("metadata", [])}
    if "dictionary" in field:
        plain = {k: v for k, v in field.items() if k != "dictionary"}
        entries = from_json(plain, dictionaries[field["dictionary"]["id"]], dictionaries)
        return [entries[int(i)] if ok else None for i, ok in zip(data, column["VALIDITY"])]
    names = [f["name"] for f in field["children"]]
    kids = [from_json(f, c, dictionaries) for f, c in zip(field["children"], column.get("children", []))]
    offsets = [int(o) for o in column.get("OFFSET", [])]

    def at(i):
        if name in ("utf8view", "binaryview"):
            view = column["VIEWS"][i]
            if "INLINED" in view:
                return view["INLINED"] if name == "utf8view" else "\\x" + view["INLINED"].lower()
            raw = bytes.fromhex(column["VARIADIC_DATA_BUFFERS"][view["BUFFER_INDEX"]])[view["OFFSET"] :][: view["SIZE"]]
            return raw.decode() if name == "utf8view" else "\\x" + raw.hex()
        match name, t.get("unit"):
            case "null", _:
                return None
            case "int" | "bool", _:
                return Bare(str(data[i]).lower())
            case "floatingpoint", _:
                return real(float(data[i]), 64 if t["precision"] == "DOUBLE" else 32)
            case "decimal", _:
                return Decimal(data[i]).scaleb(-t["scale"])
            case "utf8" | "largeutf8", _:
                return data[i]
            case "binary" | "largebinary" | "fixedsizebinary", _:
                is_uuid = marks.get("ARROW:extension:name") == "arrow.uuid"
                return str(uuid.UUID(data[i])) if is_uuid else "\\x" + data[i].lower()
            case "date", _:
                return date(int(data[i]) // (86_400_000 if unit else 1))
            case "time", _:
                return clock(int(data[i]), unit)
            case "timestamp", _:
                return timestamp(int(data[i]), unit, t.get("timezone"))
            case "duration", _:
                return period(0, 0, int(data[i]), unit)
            case "interval", "YEAR_MONTH":
                return period(data[i], 0, 0, "s")
            case "interval", "DAY_TIME":
                return period(0, data[i]["days"], data[i]["milliseconds"], "ms")
            case "interval", _:
                return period(data[i]["months"], data[i]["days"], int(data[i]["nanoseconds"]), "ns")
            case "list" | "largelist", _:
                return kids[0][offsets[i] : offsets[i + 1]]
            case "listview" | "largelistview", _:
                return kids[0][offsets[i] :][: int(column["SIZE"][i])]
            case "fixedsizelist", _:
                return kids[0][i * t["listSize"] :][: t["listSize"]]
            case "map", _:
                return Members((k[1], v[1]) for k, v in kids[0][offsets[i] : offsets[i + 1]])
            case "struct", _:
                return Members((n, kid[i]) for n, kid in zip(names, kids))
            case "runendencoded", _:
                return kids[1][sum(int(end) <= i for end in kids[0])]
            case "union", _:
                which = t["typeIds"].index(column["TYPE_ID"][i])
                v = kids[which][offsets[i] if offsets else i]
                return None if v is None else Members([(names[which], v)])
        raise ValueError(name)

    return [at(i) if ok else None for i, ok in enumerate(column.get("VALIDITY", [1] * column["count"]))]


def report(path, rows):
    digest = hashlib.sha256(b"".join(cell(v) for row in rows for v in row))
    print(path.relative_to(root), len(rows), digest.hexdigest()[:16])


root = Path(sys.argv[1])
for path in sorted(root.glob("parquet-testing/*.parquet")):
    table = pq.ParquetFile(path, coerce_int96_timestamp_unit="us").read()
    if path.name == "int96_from_spark.parquet":
        # pyarrow misreads the last value; this is the one that the file's authors give.
        last = pa.array([9089380393200000000], table[0].type)
        table = pa.table({"a": pa.chunked_array([*table[0][:-1].chunks, last])})
    report(path, list(zip(*([from_scalar(s) for s in column] for column in table.columns))))
for path in sorted(root.glob("arrow-ipc/*/*.json.gz")):
    spec = json.loads(gzip.decompress(path.read_bytes()))
    known = {d["id"]: d["data"]["columns"][0] for d in spec.get("dictionaries", [])}
    fields = spec["schema"]["fields"]
    rows = [r for b in spec["batches"] for r in zip(*(from_json(f, c, known) for f, c in zip(fields, b["columns"])))]
    for suffix in (".arrow_file", ".stream"):
        report(path.with_name(path.name.replace(".json.gz", suffix)), rows)
