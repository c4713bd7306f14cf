"""Workers die, hang, join and leave, and no alert is lost or added."""

import os
import signal
import subprocess
import sys
import time
from itertools import chain, repeat
from operator import attrgetter

import pytest
from kafka import KafkaAdminClient

from rumorwatch.core.cases.following import Follower
from rumorwatch.core.records.posts import encode_post
from rumorwatch.core.scoring.folder import save_model
from rumorwatch.core.state.event_state import unpack_state
from rumorwatch.settings.worker import DEFAULT_PARTITIONS
from tests.live import COMMAND, connect, consume, distinct_alerts, get, open_store, produce, wait_until
from tests.made_up import play, post, stream, tiny_model
from tests.oracle import messy_records
from tests.services.server import free_port

RECORDS = messy_records(4)
SHORT_SESSION = (
    "--kafka-options",
    "session_timeout_ms=2000 heartbeat.interval.ms=300 metadata_max_age_ms=500",
)


def share(workers, partitions=DEFAULT_PARTITIONS):
    wait_until(
        lambda: all(each.partitions() == partitions / len(workers) for each in workers), "the workers share"
    )


@pytest.mark.parametrize(
    "step",
    [
        "store.read",
        "journal.cases.write",
        "steps.publisher.publish",
        "journal.copy",
        "journal.cases.journaled",
        "store.write",
        "source.advance",
        "source.commit",
    ],
)
def test_a_crash_before_each_step(step, kafka, namespace, thread_worker, finish):
    def doom(worker):
        path, _, method = step.rpartition(".")
        part = attrgetter(path)(worker)
        real = getattr(part, method)
        survived = [real] * (method != "commit") * 2
        calls = chain(survived, [lambda *_, **__: sys.exit("crash")], repeat(real))  # closing commits too
        setattr(part, method, lambda *args, **more: next(calls)(*args, **more))

    produce(kafka, f"{namespace}.posts", RECORDS)
    doomed = thread_worker("--batch-size", 100, prepare=doom)
    wait_until(lambda: doomed.error, "it has crashed")
    assert str(doomed.error) == "crash"
    thread_worker()
    finish(RECORDS)


def test_a_killed_workers_partitions_are_taken_over_by_default(
    start_worker, thread_worker, tiny_folder, kafka, namespace, finish
):
    records = messy_records(1, events=150)
    victim, survivor = start_worker("--model", tiny_folder, "--batch-size", 20), thread_worker()
    share([victim, survivor])
    produce(kafka, f"{namespace}.posts", records[:2000])
    wait_until(victim.records_handled, "the first is at work", pause_s=0.01)
    victim.process.kill()
    produce(kafka, f"{namespace}.posts", records[2000:])
    finish(records)


def test_a_worker_paused_past_its_session_overwrites_nothing(
    start_worker, thread_worker, tiny_folder, kafka, namespace, finish
):
    records = messy_records(2, events=150)
    produce(kafka, f"{namespace}.posts", records[:2500])
    sleeper = start_worker("--model", tiny_folder, "--batch-size", 5, *SHORT_SESSION)
    wait_until(sleeper.records_handled, "it is at work", pause_s=0.01)
    sleeper.process.send_signal(signal.SIGSTOP)
    successor = thread_worker(*SHORT_SESSION)
    finish()
    assert successor.records_handled()
    sleeper.process.send_signal(signal.SIGCONT)
    share([sleeper, successor])
    produce(kafka, f"{namespace}.posts", records[2500:])
    finish(records)
    assert sleeper.records_handled() + successor.records_handled() == len(records)


def test_workers_join_and_leave_under_load_and_outlast_an_idle_topic(thread_worker, kafka, namespace, finish):
    records, workers = messy_records(3, events=120), []
    for start in range(0, 2000, 500):
        produce(kafka, f"{namespace}.posts", records[start : start + 500])
        workers.append(thread_worker("--batch-size", 10, *SHORT_SESSION))
        wait_until(workers[-1].partitions, "it has joined")
        if len(workers) > 2:
            workers[-3].stop()
    finish()
    time.sleep(5)
    assert all(each.is_ready() for each in workers[-2:])
    produce(kafka, f"{namespace}.posts", records[2000:])
    finish(records)
    assert sum(each.records_handled() for each in workers) == len(records)


@pytest.mark.parametrize("key_of", [lambda n, each: None, lambda n, each: b"%d" % (n % 2) + each.encode()])
def test_an_event_spread_over_added_partitions_has_one_state_and_one_alert(
    key_of, thread_worker, kafka, redis_url, namespace, finish
):
    """No key at all, and two producers that hash one key to different partitions."""
    posts = stream(2, events=6, most_replies=300)
    workers = [thread_worker("--threshold", 0, "--batch-size", 20, *SHORT_SESSION) for _ in range(2)]
    with connect(kafka, KafkaAdminClient) as admin:
        admin.create_partitions({f"{namespace}.posts": 8})
    share(workers, partitions=8)
    records = [(key_of(n, each.event_id), encode_post(each)) for n, each in enumerate(posts)]
    produce(kafka, f"{namespace}.posts", records)
    finish()

    assert all(each.records_handled() for each in workers)
    alerts = distinct_alerts(consume(kafka, f"{namespace}.alerts"))
    assert sum(b'"raised"' in value for value in alerts.values()) == 6
    expected = play(posts).session.states
    stored = open_store(redis_url, namespace).read(dict.fromkeys(expected, ()))
    counted = [list(unpack_state(each.state).score.timeline())[-1][1].posts for each in stored]
    assert counted == [state.posts for state in expected.values()]


def test_a_rolling_change_of_model_mixes_no_scores_and_raises_nothing_twice(
    thread_worker, kafka, redis_url, namespace, tmp_path, finish
):
    save_model(new_model := tiny_model(5), tmp_path)
    posts = stream(5, events=30)
    posts += [post("last", "p0", 1e6, "why", f"e{n}") for n in range(30)]
    workers = [thread_worker("--threshold", 0) for _ in range(2)]
    for third in range(3):
        share(workers)
        produce(kafka, f"{namespace}.posts", posts[third * len(posts) // 3 : (third + 1) * len(posts) // 3])
        finish()
        if third < 2:
            workers[third].stop()
            workers[third] = thread_worker("--threshold", 0, "--model", tmp_path)

    alerts = distinct_alerts(consume(kafka, f"{namespace}.alerts"))
    assert sum(b'"raised"' in value for value in alerts.values()) == 30
    expected = play(posts, new_model).session.states
    stored = open_store(redis_url, namespace).read(dict.fromkeys(expected, ()))
    for each, state in zip(stored, expected.values(), strict=True):
        score = unpack_state(each.state).score
        assert (score.model, score.log_odds) == (new_model.version, state.score.log_odds)


def test_a_slow_cases_stage_shows_as_lag_and_makes_batches_smaller(
    kafka, namespace, thread_worker, finish, monkeypatch
):
    def slow(follower, follow=Follower.follow):
        for place in follow(follower):
            time.sleep(0.02)
            yield place

    monkeypatch.setattr(Follower, "follow", slow)
    monkeypatch.setattr("rumorwatch.worker.loop._SLOW_BATCH_S", 0.5)
    produce(kafka, f"{namespace}.posts", [post("root", event=f"e{n}", text="") for n in range(160)])
    worker = thread_worker("--threshold", 0, "--batch-size", 80)
    wait_until(worker.partitions, "it reads")
    seen = []
    while worker.records_handled() < 160:
        seen.append((worker.metric("rumorwatch_lag_posts"), worker.worker.source.is_member))
        time.sleep(0.05)
    assert (seen[0][0] > 0, all(is_member for _, is_member in seen)) == (True, True)
    assert worker.metric("rumorwatch_stage_seconds_count", stage="cases") > 4


def test_batches_grow_under_a_backlog_though_no_poll_is_quite_full(
    kafka, namespace, thread_worker, finish, monkeypatch
):
    def short_of_the_limit(worker):
        poll = worker.source.poll
        worker.source.poll = lambda wait, limit: limits.append(limit) or poll(wait, limit - 1)

    limits = []
    monkeypatch.setattr("rumorwatch.worker.loop._FIRST_BATCH", 20)
    monkeypatch.setattr("rumorwatch.worker.loop._SLOW_BATCH_S", 600)
    produce(kafka, f"{namespace}.posts", RECORDS)
    thread_worker("--batch-size", 80, prepare=short_of_the_limit)
    finish()
    assert (limits[0], limits[-1]) == (20, 80)


def test_a_stalled_loop_fails_the_liveness_check(services, tiny_folder, kafka, namespace):
    """Nothing reads its log, so the loop blocks once the pipe is full."""
    port = free_port()
    options = ("--model", tiny_folder, "--threshold=0", "--stall-timeout=2s", f"--metrics-port={port}")
    with subprocess.Popen([*COMMAND, "run", *services, *options], stderr=subprocess.PIPE) as process:
        try:
            assert b"started" in process.stderr.readline()
            produce(kafka, f"{namespace}.posts", [post("root", event=f"e{n}") for n in range(1500)])
            wait_until(lambda: get(port, "/healthz")[0] == 503, "it is reported dead")
            assert "no progress" in get(port, "/healthz")[1]
            os.set_blocking(process.stderr.fileno(), False)
            wait_until(lambda: (process.stderr.read(), get(port, "/healthz")[0])[1] == 200, "it is alive")
        finally:
            process.kill()
