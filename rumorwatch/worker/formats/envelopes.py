"""Takes a record out of what Kafka's tools wrap it in: a schema registry's header, or Connect's envelope."""

import zlib
from base64 import b64decode
from typing import Any

import msgspec
from msgspec import Raw

from rumorwatch.core.errors import BadPost
from rumorwatch.core.records.json_input import decode_json

# By a header's first bytes: who writes it, and its possible lengths. No JSON starts with one of these.
_HEADERS = {
    b"\x00": ("a schema registry's", (5, 9)),  # Confluent's id has 4 bytes, and Apicurio's may have 8
    b"\x01": ("a schema registry's", (17,)),  # Confluent's, with a GUID
    b"\x03\x00": ("the AWS Glue registry's", (18,)),
    b"\x03\x05": ("the AWS Glue registry's", (18,)),
}
_GLUE_ZLIB = b"\x03\x05"
_BINARIES = {b"Obj\x01": "an Avro file", b"\xc3\x01": "Avro", b"\x1f\x8b": "compressed with gzip"}
_MARKED = frozenset(start[:1] for start in _HEADERS | _BINARIES)
# The times that a Connect schema gives as whole numbers, and how many of their units make a second.
_UNITS = {
    "org.apache.kafka.connect.data.Timestamp": 1e3,
    "io.debezium.time.Timestamp": 1e3,
    "io.debezium.time.MicroTimestamp": 1e6,
    "io.debezium.time.NanoTimestamp": 1e9,
}


class _Schema(msgspec.Struct):
    type: str = ""
    name: str | None = None
    field: str = ""
    fields: list["_Schema"] = []


_decode_keys = msgspec.json.Decoder(dict[str, Raw]).decode
_decode_schema = msgspec.json.Decoder(_Schema | None).decode


def unwrap(value: bytes, max_bytes: int) -> bytes:
    """The JSON inside, or `value` itself if it is not wrapped. Raises `BadPost` to name any other content."""
    if value[:1] in _MARKED:
        value = _after_header(value, max_bytes)
    schema = None
    if b'"payload"' in value and (keys := _keys_of(value, max_bytes)).keys() == {"schema", "payload"}:
        schema = decode_json(_decode_schema, bytes(keys["schema"]), max_bytes)
        value = _payload(bytes(keys["payload"]), schema, max_bytes)
    if b'"after"' in value and (keys := _keys_of(value, max_bytes)).keys() >= {"op", "after", "source"}:
        schema = schema and next((each for each in schema.fields if each.field == "after"), None)
        value = _changed_row(keys, max_bytes)
    return _with_times_in_seconds(value, schema, max_bytes) if schema else value


def _keys_of(value: bytes, max_bytes: int) -> dict[str, Raw]:
    """Empty for what is no JSON object. Its reader will say what is wrong with that."""
    try:
        return decode_json(_decode_keys, value, max_bytes)
    except BadPost:
        return {}


def _after_header(value: bytes, max_bytes: int) -> bytes:
    for start, name in _BINARIES.items():
        if value.startswith(start):
            raise BadPost("invalid_json", f"the record is {name}; produce plain JSON")
    writer, lengths = _HEADERS.get(value[:1]) or _HEADERS.get(value[:2]) or ("", ())
    if not lengths or len(value) <= lengths[0] or value.startswith((b"\x00{\x00", b"\x00[\x00")):  # UTF-16
        return value
    for length in lengths:
        body = _inflated(value[length:], max_bytes) if value.startswith(_GLUE_ZLIB) else value[length:]
        if (ends := body.strip())[:1] + ends[-1:] in (b"{}", b"[]"):
            return body
    raise BadPost(
        "invalid_json",
        f"the record has {writer} header, and then no JSON, so it is most likely Avro or Protobuf; "
        "give its producer a JSON or JSON Schema serializer",
    )


def _inflated(data: bytes, max_bytes: int) -> bytes:
    try:
        body = zlib.decompressobj().decompress(data, max_bytes + 1)
    except zlib.error as error:
        raise BadPost("invalid_json", f"the AWS Glue record does not decompress ({error})") from None
    if len(body) > max_bytes:
        raise BadPost("too_large", f"the record decompresses to over {max_bytes} bytes")
    return body


def _payload(payload: bytes, schema: _Schema | None, max_bytes: int) -> bytes:
    """A connector that reads lines or queues passes JSON on as a string, or as bytes in base64."""
    if payload.startswith((b"{", b"[")):
        return payload
    text = decode_json(msgspec.json.decode, payload, max_bytes)
    if text is None:
        raise BadPost("empty", "the Kafka Connect envelope has no payload")
    try:
        inner = b64decode(text) if schema and schema.type == "bytes" else text.encode()
    except (AttributeError, TypeError, ValueError):
        inner = b""
    if not inner.lstrip().startswith((b"{", b"[")):
        raise BadPost("invalid_json", "the payload of the Kafka Connect envelope is no JSON object")
    return inner


def _changed_row(change: dict[str, Raw], max_bytes: int) -> bytes:
    """Of one of Debezium's change events."""
    if bytes(change["after"]) != b"null":
        return _payload(bytes(change["after"]), None, max_bytes)
    before = _keys_of(bytes(change.get("before", b"")), max_bytes)
    ids = {name: before.get(name, b"null") for name in ("id", "event_id")}
    if bytes(change["op"]) != b'"d"' or any(bytes(each) in (b"null", b'""') for each in ids.values()):
        raise BadPost(
            "invalid_field",
            "the Debezium change has no row in `after`, and is no deletion with `id` and `event_id` in "
            "`before`; have the database log whole rows",
        )
    return msgspec.json.encode(ids | {"deleted": True})


def _with_times_in_seconds(value: bytes, schema: _Schema, max_bytes: int) -> bytes:
    units = {each.field: _UNITS[each.name] for each in schema.fields if each.name in _UNITS}
    if not units or not (row := _keys_of(value, max_bytes)):
        return value
    seconds: dict[str, Any] = {
        name: float(text) / unit
        for name, unit in units.items()
        if (text := bytes(row.get(name, b""))).isdigit()
    }
    return msgspec.json.encode(row | seconds)
