"""`rumorwatch deliver --webhook`, against real Kafka and a receiver on loopback."""

import json
import random
import subprocess
import time
from base64 import b64encode
from collections import Counter
from contextlib import ExitStack
from email.utils import formatdate

import httpx
import pytest
from kafka import KafkaAdminClient, TopicPartition
from standardwebhooks import Webhook

from rumorwatch.core.errors import UserError
from rumorwatch.settings.parser import parse_settings
from rumorwatch.worker.delivery.command import build_couriers
from rumorwatch.worker.delivery.sink import Answer
from rumorwatch.worker.kafka.broker import create_missing_topics
from rumorwatch.worker.kafka.connection import Kafka
from tests.live import COMMAND, connect, consume, get, produce, wait_until
from tests.oracle import messy_records
from tests.receivers import alert, receiver
from tests.services.server import free_port

SECRETS = ["whsec_" + b64encode(bytes([n]) * 32).decode() for n in (1, 2)]


def event_of(request):
    return request.json["data"]["event_id"]


def test_a_workers_alerts_arrive_whole_in_order_and_signed(
    client, deliver, server, kafka, namespace, thread_worker, finish
):
    thread_worker()
    produce(kafka, f"{namespace}.posts", messy_records(1))
    finish()
    published = [json.loads(value) for value in consume(kafka, f"{namespace}.alerts")]
    options = ("--from-start", "--kafka-client", client, "--webhook-secret", " ".join(SECRETS))
    deliver("--webhook", server.url, *options).wait_for(len(published))
    for secret in SECRETS:  # by the specification's own library
        payloads = [Webhook(secret).verify(each.body, each.headers) for each in server.accepted]
    assert len({each.headers["webhook-id"] for each in server.accepted}) == len(published) > 5
    for record in published:
        own = [each for each in payloads if each["data"]["alert_id"] == record["alert_id"]]
        expected = {"type": f"alert.{record['type']}", "timestamp": record["at"], "data": record}
        assert own[record["revision"] - 1] == expected


def test_it_starts_at_the_end_resumes_there_and_keeps_a_secret_of_its_own(
    deliver, publish, server, state_folder
):
    publish(alert("old"))
    delivery = deliver("--webhook", server.url)
    publish(alert("a"), alert("a"), (b"key", b"no alert"), (b"key", None))
    delivery.wait_for(4)
    assert [delivery.metric("records_total", result=each) for each in ("skipped", "invalid")] == [1, 2]
    delivery.stop()
    publish(alert("b"))
    deliver("--webhook", server.url, "--from-start").wait_for(1)
    assert server.records() == [("a", 1), ("b", 1)]
    [file] = state_folder.glob("rumorwatch/*")
    assert file.stat().st_mode & 0o077 == 0
    assert all(Webhook(file.read_text().strip()).verify(each.body, each.headers) for each in server.accepted)


@pytest.mark.parametrize("status", [400, 302, 500, 503])
def test_a_refused_message_blocks_no_other_and_outlasts_a_restart(status, deliver, publish, server):
    server.answer = lambda request: (status, {"Location": "/moved"}, "") if b"poison" in request.body else 200
    publish(alert("a", text="poison"), alert("b"), alert("a", 2))
    delivery = deliver("--webhook", server.url, "--from-start")
    delivery.wait_for(2)
    wait_until(lambda: delivery.metric("retrying") == 1, "the metrics show it")
    delivery.stop()
    server.answer = lambda request: 200
    deliver("--webhook", server.url).wait_for(1)
    assert server.records() == [("b", 1), ("a", 2), ("a", 1)]
    assert len({each.headers["webhook-id"] for each in server.requests}) == 3
    assert {each.path for each in server.requests} == {"/"}


def test_retries_back_off(deliver, publish, server):
    server.answer = lambda request: 500 if len(server.requests) < 3 else 204
    publish(alert("a"))
    deliver("--webhook", server.url, "--from-start").wait_for(1)
    first, second, third = (each.at for each in server.requests)
    assert (second - first >= 1, third - second >= 2) == (True, True)


def test_retry_after_holds_back_every_message_and_keeps_their_order(deliver, publish, server):
    server.answer = lambda request: (429, {"Retry-After": "2"}, "") if len(server.requests) == 1 else 200
    publish(alert("a"), alert("a", 2), alert("b"))
    deliver("--webhook", server.url, "--from-start").wait_for(3)
    assert server.requests[1].at - server.requests[0].at >= 2
    assert [each for each in server.records() if each[0] == "a"] == [("a", 1), ("a", 2)]


@pytest.mark.parametrize(
    ("headers", "expected_s"),
    [
        (lambda: {"retry-after": "90"}, 90),
        (lambda: {"retry-after": formatdate(time.time() + 90, usegmt=True)}, 90),
        (lambda: {"ratelimit-reset": str(int(time.time()) + 90)}, 90),
        (lambda: {"retry-after": "1e99"}, 86_400),
        *((lambda text=text: {"retry-after": text}, 0) for text in ("soon", "-5", "nan", "")),
    ],
)
def test_each_spelling_of_a_wait(headers, expected_s):
    assert Answer(429, httpx.Headers(headers()), b"").wait_s() == pytest.approx(expected_s, abs=10)


def test_a_receiver_that_is_down_or_gone_holds_up_no_other(deliver, publish, server):
    port = free_port()
    server.answer = lambda request: 410 if request.path == "/gone" else 200
    publish(alert("a"), alert("b"))
    urls = (f"http://127.0.0.1:{port}", f"{server.url}/gone", f"{server.url}/fine")
    delivery = deliver(*(f"--webhook={url}" for url in urls), "--from-start")
    down, gone, _ = (courier.health for courier in delivery.couriers)
    delivery.wait_for(2)
    wait_until(lambda: "cannot connect" in str(down.why_unready()), "one is down")
    wait_until(lambda: "410" in str(gone.why_unready()), "one is gone")
    with receiver(port) as late:
        delivery.wait_for(4)
    assert sorted(late.records()) == [("a", 1), ("b", 1)]
    assert Counter(each.path for each in server.requests) == {"/fine": 2, "/gone": 1}


def test_a_filter_never_keeps_back_the_rest_of_an_alert_that_it_let_through(deliver, publish, server):
    options = ("--webhook", server.url, "--from-start", "--min-confidence=0.9", "--min-reach=100")
    options += ("--languages=EN,de", "--reasons=score,known-claim")
    others = [{"confidence": 0.8}, {"reach": 99}, {"language": "zh"}, {"reason": "copy"}]
    publish(alert("a"), *(alert(f"other{n}", **each) for n, each in enumerate(others)), alert("other0", 2))
    delivery = deliver(*options)
    delivery.wait_for(6)
    delivery.stop()
    publish(*(alert(event, 2, type="retracted", confidence=0.0) for event in ("a", "other1")))
    deliver(*options).wait_for(2)
    assert sorted(server.records()) == [("a", 1), ("a", 2), ("other0", 2)]


def test_what_retention_takes_first_is_counted_as_lost(deliver, publish, server, kafka, namespace):
    server.answer = lambda request: 400 if event_of(request) == "refused" else 200
    publish(alert("refused"), alert("a"))
    delivery = deliver("--webhook", server.url, "--from-start")
    delivery.wait_for(1)
    delivery.stop()
    publish(alert("unread"), alert("b"))
    with connect(kafka, KafkaAdminClient) as admin:
        admin.delete_records({TopicPartition(f"{namespace}.alerts", 0): 3})
    delivery = deliver("--webhook", server.url)
    delivery.wait_for(3)
    assert (delivery.metric("records_total", result="lost"), server.records()) == (2, [("a", 1), ("b", 1)])


def test_a_slow_receiver_gets_several_at_once_but_one_of_each_alert(deliver, publish, server):
    busy, crowds = [], []

    def answer(request):
        busy.append(event_of(request))
        crowds.append(list(busy))
        time.sleep(0.2)
        busy.remove(event_of(request))
        return 200

    server.answer = answer
    publish(*(alert(f"e{n % 4}", n // 4 + 1) for n in range(20)))
    deliver("--webhook", server.url, "--from-start").wait_for(20)
    assert all(len(crowd) == len(set(crowd)) for crowd in crowds)
    assert max(map(len, crowds)) > 1


def test_of_two_processes_one_delivers_and_the_other_takes_over(client, deliver, publish, server):
    both = [deliver("--webhook", server.url, "--kafka-client", client) for _ in range(2)]
    for number in range(10):
        publish(alert(f"e{number}"))
    wait_until(lambda: len(server.accepted) >= 10, "they have come")
    max(both, key=lambda each: each.metric("records_total")).stop()
    publish(alert("last"))
    wait_until(lambda: ("last", 1) in server.records(), "the other has taken over")
    assert len(server.records()) == len(set(server.records())) == 11


def test_nothing_is_lost_across_kills_and_no_secret_is_shown(server, kafka, namespace, tmp_path):
    rng, records = random.Random(0), [alert(f"e{n % 100}", n // 100 + 1) for n in range(300)]
    create_missing_topics(Kafka([kafka]), [f"{namespace}.alerts"], 3)
    produce(kafka, f"{namespace}.alerts", records)

    def answer(request):
        time.sleep(0.02)
        return (500, {}, f"cannot POST {request.path}") if rng.random() < 0.05 else 200

    server.answer, port = answer, free_port()
    command = [*COMMAND, "deliver", "--kafka", kafka, "--namespace", namespace, "--from-start"]
    command += [f"--webhook={server.url}/hush?token=hush", f"--metrics-port={port}"]
    command += ["--kafka-options", "session_timeout_ms=3000 heartbeat_interval_ms=300"]
    with (tmp_path / "log").open("w") as log:
        for goal in (60, 170, 300):
            with subprocess.Popen(command, stderr=log) as process:
                try:
                    wait_until(
                        lambda n=goal: len(set(server.records())) >= n, f"{goal} have come", pause_s=0.03
                    )
                    shown = "".join(get(port, path)[1] for path in ("/metrics", "/readyz", "/healthz"))
                finally:
                    process.terminate() if goal == 300 else process.kill()
    assert process.returncode == 0
    assert len(server.accepted) <= 300 + 2 * 16  # only the two rounds of one turn can go again
    shown += (tmp_path / "log").read_text()
    assert all(
        words in shown for words in ("it answered 500", "rumorwatch_deliver_waiting", "signing secret")
    )
    assert not any(words in shown for words in ("hush", "whsec_", "dam has burst"))


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ("", "nowhere to deliver"),
        ("--webhook ftp://127.0.0.1/hush", "starts with https://"),
        ("--slack http://chat.invalid/hush", "a secret is sent"),
        ("--webhook {url} --webhook-secret hush", "openssl rand"),
        ("--ozone did:plc:service --ozone-password hush", "needs all of"),
        ("--webhook {url}/hush", "there is no topic"),
    ],
)
def test_a_wrong_option_is_named_without_its_value(options, named, server, kafka, namespace, capsys):
    words = ["deliver", "--kafka", kafka, "--namespace", namespace, *options.format(url=server.url).split()]
    with pytest.raises((SystemExit, UserError)) as raised, ExitStack() as stack:
        build_couriers(parse_settings(words), stack)
    printed = f"{raised.value} {capsys.readouterr().err}"
    assert (named in printed, "hush" in printed) == (True, False)
