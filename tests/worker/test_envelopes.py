"""Records in a schema registry's framing, or in Kafka Connect's envelope."""

import gzip
import json
import zlib
from base64 import b64encode

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rumorwatch.core.errors import BadPost
from rumorwatch.worker.formats import Dialect
from rumorwatch.worker.formats.envelopes import unwrap
from tests.platforms import jetstream

LIMIT = 10_000
POST = {"id": "p", "event_id": "e", "created_at": 1700000000.5, "text": 'the "payload" "after" 谣言'}
PLAIN = json.dumps(POST).encode()
AVRO = b"\x02p\x02e\x0ahello"


def connect(payload, kind="struct", fields=()):
    return json.dumps(
        {"schema": {"type": kind, "optional": False, "fields": fields}, "payload": payload}
    ).encode()


def change(op, before=None, after=None):
    return {"before": before, "after": after, "source": {"connector": "postgresql"}, "op": op, "ts_ms": 1}


def time_field(name):
    return [{"type": "int64", "field": "created_at", "name": name}, {"type": "string", "field": "id"}]


WRAPPED = {
    "not at all": PLAIN,
    "Confluent": b"\0\0\0\0\x07" + PLAIN,
    "an id that looks like JSON": b"\0\0\0{{" + PLAIN,
    "Confluent with a GUID": b"\1" + bytes(range(16)) + PLAIN,
    "Apicurio": b"\0" + (123).to_bytes(8) + PLAIN,
    "Glue": b"\3\0" + bytes(range(16)) + PLAIN,
    "Glue, compressed": b"\3\5" + bytes(range(16)) + zlib.compress(PLAIN),
    "Connect": connect(POST),
    "Connect with no schema": json.dumps({"payload": POST, "schema": None}).encode(),
    "Connect, a line of a file": connect(PLAIN.decode(), "string"),
    "Connect, bytes": connect(b64encode(PLAIN).decode(), "bytes"),
    "Connect, a time": connect(
        POST | {"created_at": 1700000000500}, fields=time_field("org.apache.kafka.connect.data.Timestamp")
    ),
    "Debezium": connect(
        change("c", after=POST | {"created_at": 1700000000500000}),
        fields=[
            {"type": "struct", "field": "after", "fields": time_field("io.debezium.time.MicroTimestamp")}
        ],
    ),
    "Debezium in a registry": b"\0\0\0\0\x07" + json.dumps(change("r", after=POST)).encode(),
    "Debezium on MongoDB": json.dumps(change("c", after=PLAIN.decode())).encode(),
}


@pytest.mark.parametrize("wrapping", WRAPPED)
def test_json_is_read_whatever_wraps_it(wrapping):
    assert json.loads(unwrap(WRAPPED[wrapping], LIMIT)) == POST


@pytest.mark.parametrize("dialect", [Dialect(), Dialect("rumorwatch"), Dialect(columns={"text": "text"})])
def test_the_posts_topic_takes_them_in_any_dialect(dialect):
    for value in WRAPPED.values():
        assert dialect.read(value) == dialect.read(PLAIN)
    [error] = dialect.read(b"\0\0\0\0\x07" + AVRO)
    assert (error.reason, "Avro" in str(error)) == ("invalid_json", True)


def test_a_platforms_record_is_read_inside_one():
    record = jetstream(0)
    assert Dialect().read(connect(record)) == Dialect().read(json.dumps(record).encode())


def test_a_deleted_row_is_a_deletion():
    found = json.loads(unwrap(connect(change("d", before=POST)), LIMIT))
    assert found == {"id": "p", "event_id": "e", "deleted": True}


@pytest.mark.parametrize(
    "record",
    [{"event": "update", "payload": "{}"}, POST | {"schema": 1, "payload": {}}, {"data": {"after": "t3_x"}}],
)
def test_a_record_that_only_has_such_words_is_left_alone(record):
    value = json.dumps(record).encode()
    assert unwrap(value, LIMIT) is value


@pytest.mark.parametrize(
    ("value", "named"),
    [
        (b"\0\0\0\0\x07" + AVRO, "schema registry's header.*Avro or Protobuf"),
        (b"\3\0" + bytes(16) + AVRO, "AWS Glue"),
        (b"\3\5" + bytes(16) + zlib.compress(bytes(10**6)), "decompresses to over"),
        (b"Obj\1" + AVRO, "an Avro file"),
        (gzip.compress(PLAIN, mtime=0), "gzip"),
        (connect(None), "Kafka Connect envelope has no payload"),
        (connect("a line of text", "string"), "Kafka Connect envelope is no JSON"),
        (connect(change("d", before={"id": "p", "event_id": None})), "Debezium"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_anything_else_is_named(value, named):
    with pytest.raises(BadPost, match=named):
        unwrap(value, LIMIT)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.sampled_from(list(WRAPPED.values())), st.integers(0, 400), st.integers(0, 9), st.binary(max_size=3))
def test_damage_gives_bytes_or_a_dead_letter(value, at, cut, patch):
    try:
        assert isinstance(unwrap(value[:at] + patch + value[at + cut :], LIMIT), bytes)
    except BadPost:
        return
