"""A team's day, live: alerts out, verdicts back, labels for training, a shadow beside it."""

import json
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest

from rumorwatch.core.scoring.folder import save_model
from rumorwatch.replay.readers import read_archive
from rumorwatch.settings.topics import Topics
from rumorwatch.worker.commands.schemas import schema_of
from tests.live import consume, open_store, produce, wait_until
from tests.made_up import post, read_jsonl, tiny_model
from tests.oracle import BAD_VALUES, has_caught_up, messy_records, topic_ends

DAM = "The dam above Velden has burst and the whole valley is being evacuated tonight"
MILK = "They found glass in the school milk from the Harlow dairy and the parents are angry"
EXAMPLE = Path(__file__).parents[2] / "examples/subscriber.py"


def root(event, text):
    return post(f"{event}-root", text=text, event=event)


@pytest.fixture
def alerts(kafka, namespace):
    return lambda name=namespace: {
        each["event_id"]: each for each in map(json.loads, consume(kafka, f"{name}.alerts"))
    }


@pytest.fixture
def judge(command, kafka, namespace, redis_url):
    def send(*args):
        assert command("verdict", *args, "--kafka", kafka, "--namespace", namespace)[0] == 0
        store, ends = open_store(redis_url, namespace), topic_ends(kafka, f"{namespace}.verdicts")
        wait_until(lambda: has_caught_up(store, ends), "it is taken")

    return send


def test_claims_and_verdicts_span_workers_and_become_labels(
    kafka, namespace, services, thread_worker, finish, alerts, judge, command, tmp_path
):
    workers = [thread_worker("--threshold", 0) for _ in range(2)]
    wait_until(lambda: [each.partitions() for each in workers] == [3, 3], "they share")
    copies = [
        root(f"{name}{n}", f"{text} {n}") for n in range(8) for name, text in (("dam", DAM), ("milk", MILK))
    ]
    produce(kafka, f"{namespace}.posts", copies)
    store = finish()
    assert all(each.records_handled() for each in workers)
    claims = {(event[:-1], alert["claim_id"]) for event, alert in alerts().items()}
    assert (len(claims), max(len(alert["related"]) for alert in alerts().values())) == (2, 7)

    judge("confirmed", "--event", "dam3")
    judge("Dismissed", "--claim", dict(claims)["milk"])
    produce(
        kafka, f"{namespace}.posts", [root("dam9", DAM), root("milk9", MILK), root("debunk", f"Fake: {DAM}")]
    )
    finish()
    assert alerts().keys() - {each.event_id for each in copies} == {"dam9"}
    assert (alerts()["dam9"]["reason"], alerts()["dam9"]["claim_id"]) == ("copy", dict(claims)["dam"])
    assert (
        "a copy of the confirmed event dam"
        in command("alerts", "--no-follow", *services[:2], *services[4:])[1]
    )
    assert "stays quiet" in command("event", "milk9", *services[2:])[1]
    assert store.link.client.ttl(f"{store.note_prefix}claim:{dict(claims)['milk']}") == -1

    assert (
        "1 rumour and 8 non-rumours"
        in command("labels", "--out", tmp_path / "labels.jsonl", *services[2:])[1]
    )
    expected = {"dam3": True} | {f"milk{n}": False for n in range(8)}
    assert {
        line["event_id"]: line["label"] == "rumour" for line in read_jsonl(tmp_path / "labels.jsonl")
    } == expected
    command("labels", "--with-posts", "--out", tmp_path / "posts.jsonl", *services[2:])
    assert {event.id: event.is_rumour for event in read_archive(tmp_path / "posts.jsonl").events} == expected

    command("erase", "event", "milk0", *services)
    notes = store.link.client.keys(store.note_prefix + "*")
    wait_until(lambda: not store.link.client.exists(store.link.prefix + "unsettled"), "it is retracted")
    assert b"milk0" not in b"".join(notes + store.link.client.mget(notes))


def test_a_shadow_scores_the_same_input_with_its_own_model(
    kafka, namespace, services, redis_url, thread_worker, finish, alerts, judge, command, tmp_path
):
    save_model(candidate := tiny_model(5), tmp_path)
    shared = [
        word
        for role in ("posts", "verdicts", "erasures")
        for word in (f"--{role}-topic", f"{namespace}.{role}")
    ]
    thread_worker("--threshold", 0)
    shadow = thread_worker(
        "--threshold", 0, "--namespace", name := f"{namespace}-shadow", "--model", tmp_path, *shared
    )
    produce(kafka, f"{namespace}.posts", [root("a", DAM)])
    finish()
    judge("confirmed", "--event", "a")
    wait_until(lambda: shadow.records_handled() == 2 and alerts(name), "the shadow has both")
    assert alerts(name)["a"]["model"] == candidate.version != alerts()["a"]["model"]
    command("erase", "event", "a", *services)
    wait_until(lambda: alerts(name)["a"]["type"] == "retracted", "the shadow has erased it too")


def test_every_record_fits_its_topics_schema_and_the_example_reads_the_alerts(
    kafka, namespace, services, thread_worker, finish, judge, command
):
    worker, topics = thread_worker(), Topics.of(namespace)
    produce(kafka, topics.posts, messy_records(0, events=15))
    finish()
    judge("confirmed", "--event", "e0")
    command("erase", "author", "u1", *services)
    worker.stop()
    for role, topic in topics._asdict().items():
        validator = jsonschema.Draft202012Validator(schema_of(role.replace("_", "-")))
        validator.check_schema(validator.schema)
        values = [value for value in consume(kafka, topic) if value and value not in BAD_VALUES]
        assert values
        for value in values:
            validator.validate(json.loads(value))
        assert not validator.is_valid({"id": "p", "event_id": "e"})

    expected = len(set(consume(kafka, topics.alerts)))
    assert len(EXAMPLE.read_text().splitlines()) < 20
    with subprocess.Popen(
        [sys.executable, EXAMPLE, kafka, namespace], stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            lines = [process.stdout.readline().split() for _ in range(expected)]
        finally:
            process.kill()
    assert {line[1] for line in lines} >= {"raised", "updated"}


def test_a_bad_verdict_is_a_dead_letter_or_refused_at_once(kafka, namespace, thread_worker, command):
    sender = ("verdict", "confirmed", "--kafka", kafka, "--namespace", namespace)
    assert "check --namespace" in command(*sender, "--event", "e")[1]
    assert "copy claim_id from the alert" in command(*sender, "--claim", "e")[1]
    worker = thread_worker()
    produce(
        kafka,
        f"{namespace}.verdicts",
        [(None, b'{"verdict": "maybe"}'), (None, b'{"verdict": "dismissed", "event_id": 5}')],
    )
    wait_until(
        lambda: worker.records_handled() == 2 and consume(kafka, f"{namespace}.dead-letters"),
        "both are handled",
    )
    [letter] = map(json.loads, consume(kafka, f"{namespace}.dead-letters"))
    assert (letter["topic"], worker.metric("rumorwatch_verdicts_total")) == (f"{namespace}.verdicts", 1)
