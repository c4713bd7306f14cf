"""What release 0.4.0 stored still opens, and means what it meant. Never regenerate the files in formats/.

state-3.json.gz is from a worker of that release, with model-2, which died with output unpublished and an
erasure unsettled. It has Redis's keys, the topics, what `labels` exported, and under "then" what the release
went on to make of more posts. Its bytes are written as Latin-1.
"""

import gzip
import json
from itertools import count, islice
from pathlib import Path

import msgspec
import pytest

from rumorwatch.cli import main
from rumorwatch.core.cases.lookup import stored_states
from rumorwatch.core.records.posts import decode_post
from rumorwatch.core.scoring.catalogue import open_catalogue
from rumorwatch.settings.topics import Topics
from rumorwatch.worker.kafka.broker import create_missing_topics
from rumorwatch.worker.kafka.connection import Kafka
from rumorwatch.worker.redis.format import is_unmigrated
from rumorwatch.worker.redis.link import RedisLink
from rumorwatch.worker.redis.migration import Migration
from rumorwatch.worker.redis.store import RedisStore
from tests.live import ThreadWorker, all_of_redis, consume, empty, keys_of, produce, wait_until
from tests.made_up import play, read_jsonl
from tests.oracle import has_caught_up, topic_ends

FORMATS = Path(__file__).with_name("formats")
SAMPLE = json.loads(gzip.decompress((FORMATS / "state-3.json.gz").read_bytes()))


@pytest.mark.parametrize("name", ["model-2", "model-2-paper"])
def test_model_format_2(name):
    expected = json.loads((FORMATS / name / "expected.json").read_text())
    posts = [decode_post(json.dumps(each).encode()) for each in expected["posts"]]
    played = play(posts, open_catalogue(str(FORMATS / name)).detectors[0].model)
    assert played.score().log_odds == pytest.approx(expected["log_odds"], abs=1e-2)
    assert [stance for _, _, stance in played.labels] == expected["stances"]


def raw(text):
    return text and text.encode("latin-1")


def send(kafka, topic, records):
    produce(kafka, topic, [(raw(key), raw(value)) for key, value in records])


def restore_sample(kafka, redis_url, namespace):
    """Returns its store, which is yet to be migrated."""

    def renamed(text):
        return text.replace("released", namespace)

    create_missing_topics(Kafka([kafka]), Topics.of(namespace), partitions=1)
    for role in ("posts", "verdicts", "erasures"):
        send(kafka, f"{namespace}.{role}", SAMPLE["topics"][role])
    client = (link := RedisLink(redis_url, namespace)).client
    for name, stored in SAMPLE["redis"].items():
        key, value = renamed(name), stored["value"]
        if isinstance(value, str):
            client.set(key, raw(value))
        elif isinstance(value, list):
            client.sadd(key, *value)
        elif name.endswith(":outbox"):
            for batch, packed in value.items():
                outputs = [(renamed(topic), *rest) for topic, *rest in msgspec.msgpack.decode(raw(packed))]
                client.hset(key, renamed(batch), msgspec.msgpack.encode(outputs))
        else:
            client.hset(key, mapping={raw(renamed(field)): raw(each) for field, each in value.items()})
        if stored["ttl_ms"] > 0:
            client.pexpire(key, stored["ttl_ms"])
    return RedisStore(link, will_migrate=True)


def gist(value):
    alert = json.loads(value)
    return tuple(alert[field] for field in ("event_id", "revision", "type", "reason", "claim_id"))


@pytest.mark.parametrize("killed", [False, True], ids=["at one go", "killed after each step"])
def test_a_worker_migrates_the_state_and_goes_on_as_the_release_would(
    killed, any_redis_url, kafka, namespace, tmp_path, request, monkeypatch
):
    store = restore_sample(kafka, any_redis_url, namespace)
    monkeypatch.setattr("rumorwatch.worker.redis.buckets._PAGE_KEYS", store.link.client.dbsize() // 2 + 100)
    services = ("--kafka", kafka, "--redis", any_redis_url, "--namespace", namespace)

    def try_ever_longer(worker):
        for pages in count(1):
            if not is_unmigrated(store.link):
                return
            list(islice(Migration(worker.store, worker.journal).pages(), pages))

    options = (*services, "--model", FORMATS / "model-2", "--threshold", SAMPLE["threshold"])
    worker = ThreadWorker(*options, prepare=try_ever_longer if killed else id)
    request.addfinalizer(worker.stop)
    wait_until(lambda: worker.partitions() and not store.unsettled(), "it has migrated")
    send(kafka, f"{namespace}.posts", SAMPLE["then"]["posts"])
    ends = topic_ends(kafka, f"{namespace}.posts")
    wait_until(lambda: has_caught_up(store, ends), "it has caught up")

    assert worker.records_handled() == len(SAMPLE["then"]["posts"])
    assert worker.metric("rumorwatch_skipped_total", reason="erased") == 1
    assert sorted(map(gist, consume(kafka, f"{namespace}.alerts"))) == sorted(
        map(gist, SAMPLE["then"]["alerts"])
    )
    assert len(consume(kafka, f"{namespace}.dead-letters")) == 1
    expected = {id_: each for id_, each in SAMPLE["then"]["events"].items() if id_ != "doomed"}
    states = stored_states(store, sorted({id_ for page in store.pages_of_events() for id_ in page}))
    assert {id_: [each.posts, each.score and each.score.log_odds] for id_, each in states.items()} == {
        id_: [posts, pytest.approx(log_odds, abs=1e-2)] for id_, (posts, log_odds) in expected.items()
    }
    assert all(store.link.client.ttl(key) > 0 for key in keys_of(store, "*}:event:*"))
    assert len(keys_of(store, "*}:event:*")) == len(expected)
    assert store.had_roots(["e7", "c7"]) == [True, False]
    assert b"sieve" not in all_of_redis(store)
    assert store.link.client.get(store.link.prefix + "format") == b"4"  # which the release refuses

    worker.stop()
    empty(store)
    assert main(["labels", "--out", str(tmp_path / "labels.jsonl"), *services]) == 0
    assert read_jsonl(tmp_path / "labels.jsonl") == SAMPLE["labels"]


def test_a_command_says_how_to_migrate(kafka, redis_url, namespace, capsys):
    restore_sample(kafka, redis_url, namespace)
    assert main(["event", "dam", "--redis", redis_url, "--namespace", namespace]) == 1
    assert "start `rumorwatch run`, which migrates it" in capsys.readouterr().err
