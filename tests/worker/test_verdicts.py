"""A team's day, live: alerts out, verdicts back, labels for training, a shadow beside it."""

import json
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import redis

from rumorwatch.core.scoring.folder import save_model
from rumorwatch.replay.readers import read_archive
from rumorwatch.settings.topics import Topics
from rumorwatch.worker.commands.schemas import schema_of
from tests.live import consume, open_store, produce, wait_until
from tests.made_up import deletion, read_jsonl, tiny_model
from tests.oracle import BAD_VALUES, has_caught_up, messy_records, topic_ends
from tests.services.server import free_port
from tests.stories import DAM, MILK, root

EXAMPLE = Path(__file__).parents[2] / "examples/subscriber.py"


@pytest.fixture
def alerts(kafka, namespace):
    return lambda name=namespace: {
        each["event_id"]: each for each in map(json.loads, consume(kafka, f"{name}.alerts"))
    }


@pytest.fixture
def judge(command, kafka, namespace, redis_url, services):
    def send(*args):
        assert command("verdict", *args, *services)[0] == 0
        store, ends = open_store(redis_url, namespace), topic_ends(kafka, f"{namespace}.verdicts")
        wait_until(lambda: has_caught_up(store, ends), "it is taken")

    return send


def test_claims_and_verdicts_span_workers_and_become_labels(
    kafka, namespace, services, thread_worker, finish, alerts, judge, command, tmp_path
):
    workers = [thread_worker("--threshold", 0) for _ in range(2)]
    wait_until(lambda: [each.partitions() for each in workers] == [3, 3], "they share")
    copies = [
        root(f"{name}{n}", f"{text} https://example.org/{n}")
        for n in range(8)
        for name, text in (("dam", DAM), ("milk", MILK))
    ]
    produce(kafka, f"{namespace}.posts", copies)
    finish()
    assert all(each.records_handled() for each in workers)
    claims = {(event[:-1], alert["claim_id"]) for event, alert in alerts().items()}
    assert (len(claims), max(len(alert["related"]) for alert in alerts().values())) == (2, 7)

    judge("confirmed", "--event", "dam3", "--reviewer", "kim", "--note", "The dam is fine.")
    judge("Dismissed", "--claim", dict(claims)["milk"])
    produce(
        kafka, f"{namespace}.posts", [root("dam9", DAM), root("milk9", MILK), root("debunk", f"Fake: {DAM}")]
    )
    finish()
    assert alerts().keys() - {each.event_id for each in copies} == {"dam9", "debunk"}
    assert alerts()["debunk"]["reason"] == "score"
    assert {
        (event[:-1], each["type"], each["verdict"]["verdict"])
        for event, each in alerts().items()
        if each["revision"] > 1
    } == {
        ("dam", "updated", "confirmed"),
        ("milk", "retracted", "dismissed"),
    }
    assert "was confirmed by kim: The dam is fine." in command("event", "dam3", *services[2:])[1]
    assert (alerts()["dam9"]["reason"], alerts()["dam9"]["claim_id"]) == ("copy", dict(claims)["dam"])
    assert (
        "a copy of the confirmed event dam"
        in command("alerts", "--no-follow", *services[:2], *services[4:])[1]
    )
    for event, status in (("milk9", "it has not alerted"), ("milk1", "its alert was retracted")):
        shown = command("event", event, *services[2:])[1]
        assert (status in shown, "stays quiet" in shown, "alert stands" in shown) == (True, True, False)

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


def test_claims_and_verdicts_outlast_the_loss_of_redis_and_of_the_posts(
    kafka, namespace, redis_url, services, thread_worker, finish, alerts, judge, command, tmp_path
):
    worker = thread_worker("--threshold", 0)
    produce(kafka, f"{namespace}.posts", [root("dam", DAM), root("milk", MILK), root("milk2", f"wow {MILK}")])
    finish()
    claims = {event: alert["claim_id"] for event, alert in alerts().items()}
    judge("confirmed", "--event", "dam")
    judge("dismissed", "--claim", claims["milk"])
    worker.stop()
    with redis.Redis.from_url(redis_url) as client:
        client.delete(*client.keys(f"{namespace}:*"))
    assert "1 rumour and 2 non-rumours" in command("labels", "--out", tmp_path / "labels.jsonl", *services)[1]

    # New input topics hold none of the old records, as after their retention.
    posts, verdicts = f"{namespace}.posts-2", f"{namespace}.verdicts-2"
    worker = thread_worker("--threshold", 0, "--posts-topic", posts, "--verdicts-topic", verdicts)
    produce(kafka, posts, [root("dam3", f"OMG {DAM}", 9), root("milk3", MILK, 9), deletion(root("dam", DAM))])
    wait_until(
        lambda: worker.records_handled() == 3 and len(consume(kafka, f"{namespace}.alerts")) >= 8, "done"
    )
    assert alerts().keys() - claims.keys() == {"dam3"}
    assert (alerts()["dam3"]["reason"], alerts()["dam3"]["claim_id"]) == ("copy", claims["dam"])
    assert (alerts()["dam"]["type"], alerts()["dam"]["revision"]) == ("retracted", 3)


def test_confirming_finds_the_copies_that_circulate_and_undoing_takes_them_back(
    kafka, namespace, thread_worker, finish, alerts, judge
):
    thread_worker("--threshold", 1)
    produce(kafka, f"{namespace}.posts", [root("early", f"wow {DAM}"), root("dam", DAM), root("milk", MILK)])
    finish()
    judge("confirmed", "--event", "dam")
    wait_until(lambda: "early" in alerts(), "the copy is found")
    assert {event: each["reason"] for event, each in alerts().items()} == {
        "dam": "confirmed",
        "early": "copy",
    }
    judge("undone", "--event", "dam")
    assert {each["type"] for each in alerts().values()} == {"retracted"}


def test_a_verdict_on_a_mistyped_id_is_refused_with_or_without_redis(
    kafka, namespace, services, thread_worker, finish, alerts, command
):
    thread_worker("--threshold", 0)
    produce(kafka, f"{namespace}.posts", [root("dam", DAM), root("unscored", "?", language="fi")])
    finish()
    no_redis = *services, "--redis", f"redis://127.0.0.1:{free_port()}"
    for options in (services, no_redis):
        for subject in (("--event", "damn"), ("--claim", "0" * 24)):
            status, said = command("verdict", "confirmed", *subject, *options)
            assert (status, f"there is no {subject[0][2:]} '{subject[1]}'" in said) == (1, True)
    assert not consume(kafka, f"{namespace}.verdicts")
    for subject in (("--event", "dam"), ("--event", "unscored"), ("--claim", alerts()["dam"]["claim_id"])):
        assert command("verdict", "dismissed", *subject, *no_redis)[0] == 0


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
    for role, topic in list(topics._asdict().items())[:-1]:  # the cases topic is not JSON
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


def test_a_bad_verdict_is_a_dead_letter_or_refused_at_once(
    kafka, namespace, services, thread_worker, command
):
    sender = ("verdict", "confirmed", *services)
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
