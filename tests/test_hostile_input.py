"""Seeded fuzzing of the parsers, and input at and past each limit under a cap on memory and CPU time."""

import gzip
import json
import random
import subprocess
import sys
from argparse import ArgumentTypeError
from contextlib import suppress

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rumorwatch.core.errors import BadPost, UserError
from rumorwatch.core.records.posts import decode_post, encode_post
from rumorwatch.core.scoring.catalogue import open_catalogue
from rumorwatch.core.scoring.folder import load_model
from rumorwatch.core.session import Session
from rumorwatch.replay.readers import read_archive
from rumorwatch.settings import values
from rumorwatch.settings.parser import parse_settings
from rumorwatch.worker.kafka.connection import kafka_of
from tests.made_up import Played, post
from tests.replay.readers.layouts import tar_bytes, zip_bytes

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
ANY_TEXT = st.text(st.characters(), max_size=30)
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | ANY_TEXT,
    lambda inner: st.lists(inner, max_size=3),
)
IDS = st.sampled_from(["a", "b", "c", "{", "}:", 7])
TIMES = st.sampled_from([0, 1.5, 1_772_359_200, 32_000_000_000, "2026-03-01T10:00:00.123456789-23:59"])
RECORDS = st.fixed_dictionaries(
    {"id": IDS, "event_id": st.sampled_from("ef"), "created_at": TIMES, "text": ANY_TEXT},
    optional={
        "parent_id": IDS,
        "author_id": IDS,
        "edited_at": TIMES,
        "deleted": st.booleans(),
        "language": st.sampled_from(["en", "zh", "de", ""]),
        "mentions": st.lists(IDS, max_size=2),
        **dict.fromkeys(["author_followers", "author_following", "author_posts"], st.integers(0, 2**53)),
    },
)


@pytest.fixture(scope="module")
def catalogue():
    return open_catalogue("auto", threshold=0.05)


@seeded
@given(
    records=st.lists(RECORDS, min_size=3, max_size=14),
    field=st.sampled_from(["id", "text", "x"]),
    junk=ANY_JSON,
)
def test_whatever_decodes_is_scored_alike_in_any_batches(catalogue, records, field, junk):
    entries = []
    for record in [*records, records[0] | {field: junk}]:
        with suppress(BadPost):
            entries.append(decode_post(json.dumps(record).encode()))
    whole, single = (Played(Session(catalogue)).feed(entries, batch) for batch in (100, 1))
    assert whole.alert_bytes() == single.alert_bytes()
    assert dict(whole.session.states) == dict(single.session.states)
    assert whole.applied + whole.duplicates + whole.skipped + len(whole.refused) == len(entries)
    assert b"null" not in msgspec.json.encode([(each.confidence, each.log_odds) for each in whole.alerts])


@seeded
@given(st.text("redis+cluster:/@[],?#%=1.h \"'", max_size=30))
def test_an_option_is_taken_or_refused_clearly(text):
    for parse in (values.brokers, values.redis_url, values.duration_s, values.kafka_name):
        for spelling in (text, f"redis://{text}"):
            with suppress(ArgumentTypeError):
                assert parse(spelling) is not None
    for name in ("api_version", "linger_ms", "compression_type"):
        with suppress(UserError):
            assert name in kafka_of(parse_settings(["alerts", f"--kafka-options={name}={text}"])).settings


def damaged(content, rng):
    at = rng.randrange(len(content))
    return rng.choice([content[:at], content[:at] + rng.randbytes(rng.randint(1, 4)) + content[at + 1 :]])


def packed(kind, name, content):
    return zip_bytes({name: content}) if kind == "zip" else tar_bytes({name: content}, kind.partition(".")[2])


@pytest.mark.parametrize("kind", ["jsonl", "jsonl.gz", "zip", "tar.gz", "tar.xz", "tar.bz2"])
def test_a_damaged_archive_is_read_or_refused_clearly(kind, tmp_path):
    lines = b"".join(encode_post(post(f"p{n}", event=f"e{n}")) + b"\n" for n in range(5))
    plain = {"jsonl": lines, "jsonl.gz": gzip.compress(lines, mtime=0)}
    whole, rng, refusals = plain.get(kind) or packed(kind, "posts.jsonl", lines), random.Random(0), []
    for _ in range(300):
        (path := tmp_path / f"archive.{kind}").write_bytes(damaged(whole, rng))
        try:
            assert 1 <= len(read_archive(path).events) <= 5
        except UserError as error:
            refusals.append(str(error))
    assert refusals
    assert not [message for message in refusals if "archive" not in message and "posts.jsonl" not in message]


@pytest.mark.parametrize("kind", ["zip", "tar.gz"])
def test_an_archive_writes_nothing_wherever_its_names_point(kind, tmp_path):
    (folder := tmp_path / "inner").mkdir()
    for name in ("../escaped.jsonl", str(tmp_path / "absolute.jsonl")):
        (path := folder / f"archive.{kind}").write_bytes(packed(kind, name, encode_post(post("p"))))
        assert len(read_archive(path).events) == 1
        assert set(tmp_path.rglob("*")) == {folder, path}


@pytest.mark.parametrize("file", ["model.json", "weights.safetensors"])
def test_a_damaged_model_folder_loads_or_is_refused_by_name(file, tiny_folder, tmp_path):
    rng, refusals = random.Random(0), []
    for each in tiny_folder.iterdir():
        (tmp_path / each.name).write_bytes(each.read_bytes())
    for _ in range(200):
        (tmp_path / file).write_bytes(damaged((tiny_folder / file).read_bytes(), rng))
        try:
            load_model(tmp_path)
        except UserError as error:
            refusals.append(str(error))
    assert len(refusals) > 150
    assert all(str(tmp_path) in message for message in refusals)


CAPPED = """
import json, resource, psutil
from rumorwatch.core.scoring.catalogue import open_catalogue
from rumorwatch.core.errors import BadPost
from rumorwatch.core.records.json_input import MAX_RECORD_BYTES
from rumorwatch.core.records.posts import MAX_LISTED_AUTHORS, MAX_TEXT_CHARS, decode_post
from rumorwatch.core.session import Session

def record(n, **fields):
    return json.dumps({"id": n, "event_id": n // 2, "created_at": n, "text": "", **fields}).encode()

session = Session(open_catalogue("auto", 0))
list(session.feed([decode_post(record(9999, text="the warm and the cold"))]))
process = psutil.Process()
resource.setrlimit(resource.RLIMIT_AS, (process.memory_info().vms + 300 * 2**20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (round(sum(process.cpu_times()[:2])) + 60,) * 2)

units, authors = ["a", "a ", "@", "http://", "[", "#a", " ", "\\n."], list(range(MAX_LISTED_AUTHORS))
texts = [(unit * MAX_TEXT_CHARS)[:MAX_TEXT_CHARS] for unit in units] + ["e" + "\\u0301" * 80_000]
taken = [record(n, text=text, mentions=authors, follows=authors) for n, text in enumerate(texts[:-1] * 4)]
taken.append(record(100, text=texts[-1]))
[outcome] = session.feed(list(map(decode_post, taken)))
print(outcome.outcomes.applied + outcome.outcomes.skipped.total())
for unit in (b"[", b'{"a":', b'"[', b'[\\\\"', b'["\\\\', b"9", b" "):
    for size in (MAX_RECORD_BYTES, 50 * 2**20):
        try:
            decode_post((b'{"id":' + unit * (size // len(unit)))[:size])
        except BadPost as error:
            print(error.reason)
"""


def test_input_at_and_past_the_limits_fits_under_a_cap_on_memory_and_time():
    result = subprocess.run([sys.executable, "-c", CAPPED], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    taken, *reasons = result.stdout.split()
    assert (taken, reasons[1::2]) == ("33", ["too_large"] * 7)
    assert all(reason.startswith("invalid") for reason in reasons[::2])
