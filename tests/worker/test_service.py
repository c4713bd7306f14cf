"""`rumorwatch run` as real processes, against real Kafka and Redis. The oracle is the in-process replay."""

import base64
import json
import os

from kafka import KafkaConsumer, TopicPartition

from rumorwatch.core.records.json_input import MAX_RECORD_BYTES
from rumorwatch.settings.topics import Topics
from rumorwatch.settings.worker import DEFAULT_PARTITIONS
from tests.live import connect, consume, produce, published_labels, rumorwatch, wait_until, without_claim
from tests.made_up import play, post, read_jsonl, stream, write_jsonl


def two_workers_give_the_replays_output(archive, options, start_worker, kafka, namespace, tmp_path):
    alerts, scores, stances = (tmp_path / name for name in ("alerts", "scores", "stances"))
    replay = rumorwatch(
        "replay", archive, *options, "--alerts", alerts, "--scores", scores, "--stances", stances
    )
    assert replay.returncode == 0, replay.stderr
    posts = sum(line["posts"] for line in read_jsonl(scores))

    workers = [start_worker(*options, "--batch-size", size) for size in (37, 4000)]
    wait_until(lambda: [each.partitions() for each in workers] == [DEFAULT_PARTITIONS / 2] * 2, "they share")
    assert rumorwatch("replay", archive, "--kafka", kafka, "--namespace", namespace).returncode == 0
    wait_until(lambda: sum(each.records_handled() for each in workers) == posts, "all posts are handled")
    assert all(each.records_handled() for each in workers)
    assert [each.stop() for each in workers] == [0, 0]

    expected = alerts.read_bytes().splitlines()
    assert len(expected) > 20
    assert sorted(map(without_claim, consume(kafka, f"{namespace}.alerts"))) == sorted(
        map(without_claim, expected)
    )
    labels = {(line["event_id"], line["id"], line["stance"]) for line in read_jsonl(stances)}
    assert len(labels) == sum(line["posts"] for line in read_jsonl(scores) if line["model"])
    replies = {label for label in labels if label[1] not in ("p0", label[0])}
    assert published_labels(consume(kafka, f"{namespace}.stances")) == replies


def test_two_workers_and_replay_agree(start_worker, kafka, namespace, tmp_path):
    archive = write_jsonl(tmp_path / "posts.jsonl", stream(0, events=200))
    two_workers_give_the_replays_output(
        archive, ["--threshold", 0.5], start_worker, kafka, namespace, tmp_path
    )


def test_two_workers_and_replay_agree_on_real_posts(shared_data, start_worker, kafka, namespace, tmp_path):
    archive = shared_data / "rumoureval2019.tar.xz"
    two_workers_give_the_replays_output(archive, [], start_worker, kafka, namespace, tmp_path)


def test_every_record_is_accounted_for(start_worker, tiny_folder, kafka, namespace):
    topics = Topics.of(namespace)._replace(dead_letters=f"{namespace}-rejects")
    environment = os.environ | {
        "RUMORWATCH_DEAD_LETTERS_TOPIC": topics.dead_letters,
        "RUMORWATCH_THRESHOLD": "0",
    }
    root, huge = post("root", text="the secret words of the root"), b"x" * (MAX_RECORD_BYTES + 1)
    bad = [b"{\xff", None, huge, b'{"id": 1.5}']
    reply, foreign = (
        post("reply", "root", 5, "why"),
        post("de", text="Die Brücke ist gesperrt", event="german", language="de"),
    )
    produce(kafka, topics.posts, [root, *((b"e", value) for value in bad), root, reply, foreign])

    worker = start_worker("--model", tiny_folder, env=environment)
    wait_until(lambda: worker.records_handled() == 8, "all records are handled")
    fates = [worker.metric(f"rumorwatch_{fate}_total") for fate in ("posts", "duplicates", "dead_letters")]
    assert fates == [2, 1, 4]
    assert worker.metric("rumorwatch_skipped_total", reason="language") == 1
    assert worker.metric("rumorwatch_alerts_total", type="raised") == 1
    assert worker.metric("rumorwatch_confidence_count") == 1
    assert worker.metric("rumorwatch_stage_seconds_count", stage="store") >= 1
    wait_until(lambda: worker.partitions() and worker.metric("rumorwatch_lag_posts") == 0, "there is no lag")
    assert [worker.get(path)[0] for path in ("/readyz", "/healthz", "/other")] == [200, 200, 404]
    assert worker.stop() == 0
    assert worker.log()[-1]["message"] == "stopped"
    assert "secret" not in str(worker.log())

    letters = [json.loads(value) for value in consume(kafka, topics.dead_letters)]
    assert [(letter["reason"], letter["topic"], letter["truncated"]) for letter in letters] == [
        ("invalid_json", topics.posts, False),
        ("empty", topics.posts, False),
        ("too_large", topics.posts, True),
        ("invalid_field", topics.posts, False),
    ]
    assert base64.b64decode(letters[0]["value"]) == bad[0]
    with connect(kafka, KafkaConsumer, group_id=namespace, enable_auto_commit=False) as consumer:
        assert set(topics) <= consumer.topics()
        partitions = [TopicPartition(topics.posts, number) for number in range(DEFAULT_PARTITIONS)]
        assert sum(consumer.committed(partition) or 0 for partition in partitions) == 8
        source = partitions[letters[2]["partition"]]
        consumer.assign([source])
        consumer.seek(source, letters[2]["offset"])
        assert wait_until(lambda: consumer.poll(500), "the source record is read")[source][0].value == huge


def test_the_alerts_and_event_commands_show_what_the_worker_did(
    start_worker, tiny_folder, kafka, redis_url, namespace
):
    posts = [*stream(0), post("orphan", "missing", event="rootless")]
    expected = play(posts)
    produce(kafka, f"{namespace}.posts", posts)
    worker = start_worker("--model", tiny_folder)
    wait_until(lambda: worker.records_handled() == len(posts), "all posts are handled")
    worker.stop()
    first = expected.alerts[0]
    produce(
        kafka, f"{namespace}.alerts", [(b"again", expected.alert_bytes()[first.alert_id, 1]), (b"k", b"junk")]
    )

    tail = ("alerts", "--kafka", kafka, "--namespace", namespace, "--no-follow")
    as_json = rumorwatch(*tail, "--json")
    shown = as_json.stdout.encode().splitlines()
    assert sorted(map(without_claim, shown)) == sorted(map(without_claim, expected.alert_bytes().values()))
    assert "is no alert" in as_json.stderr
    assert f"RAISED  {first.at}  event {first.event_id}" in rumorwatch(*tail).stdout

    def event(*args):
        return rumorwatch("event", *args, "--redis", redis_url, "--namespace", namespace)

    why = json.loads(event(first.event_id, "--json").stdout)["explanation"]
    assert why["log_odds"] == round(expected.score(first.event_id).log_odds, 6)
    assert first.root.text in event(first.event_id).stdout
    assert "until its root arrives" in event("rootless").stdout
    assert (event("unknown").returncode, event("unknown").stderr.count("\n")) == (1, 1)
