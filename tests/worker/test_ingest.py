"""`rumorwatch ingest bluesky`, against a Jetstream of our own that keeps dropping the connection."""

import json
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from urllib.parse import parse_qs, urlsplit

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from rumorwatch.worker.commands.ingest import Bridge
from rumorwatch.worker.kafka.admin import Layout, create_topics
from rumorwatch.worker.kafka.broker import Publisher
from rumorwatch.worker.kafka.connection import Kafka
from rumorwatch.worker.redis.link import RedisLink
from rumorwatch.worker.redis.notices import Notices
from tests.live import COMMAND, consume, wait_until
from tests.made_up import START
from tests.platforms import jetstream
from tests.topics import limit_records


def event(n):
    return jetstream(0, at=START + n, text=f"post {n}") | {"did": f"did:plc:author{n}"}


@contextmanager
def flaky_jetstream(events, queries):
    def handle(socket):
        queries.append(query := parse_qs(urlsplit(socket.request.path).query))
        due = [each for each in events if each["time_us"] >= int(query["cursor"][0])]
        with suppress(ConnectionClosed):
            for each in due[:40]:
                socket.send(json.dumps(each))
            if len(due) <= 40:
                socket.send("not an event")
                socket.recv()
            elif len(queries) % 2:
                socket.socket.shutdown(1)  # with no closing handshake

    with serve(handle, "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"ws://127.0.0.1:{server.socket.getsockname()[1]}/subscribe?wantedDids=did:plc:some"
        server.shutdown()


@pytest.mark.parametrize("path", ["/subscribe", "/xrpc/network.bsky.jetstream.subscribeEvents"])
def test_it_outlasts_a_topic_that_refuses_and_says_so(path, kafka, redis_url, namespace):
    events, queries, topic = [event(n) for n in range(30)], [], f"{namespace}.posts"
    create_topics(Kafka([kafka]), {topic: Layout(2, {"max.message.bytes": "100"})})
    with (
        flaky_jetstream(events, queries) as url,
        closing(RedisLink(redis_url, namespace)) as link,
        closing(
            Publisher(Kafka([kafka], client="confluent" if "xrpc" in path else "kafka-python"))
        ) as publisher,
        ThreadPoolExecutor() as pool,
    ):
        notices = Notices(link)
        bridge = Bridge(url.replace("/subscribe", path), publisher, topic, notices, cursor_us=0)
        pool.submit(bridge.run)
        try:
            wait_until(lambda: "max.message.bytes" in str(notices.problem_notice()), "it is refused")
            assert notices.cursor("bluesky") is None
            limit_records(kafka, topic, 1_000_000)
            wait_until(lambda: notices.cursor("bluesky") == events[-1]["time_us"], "all have gone")
        finally:
            bridge.stop()
    assert {json.dumps(each).encode() for each in events} <= set(consume(kafka, topic))
    assert queries[0]["collections" if "xrpc" in path else "wantedCollections"][0] == "app.bsky.feed.post"


def test_it_resumes_from_its_cursor_after_a_drop_and_after_a_restart(
    services, kafka, namespace, thread_worker, finish
):
    events, queries, worker = [event(n) for n in range(150)], [], thread_worker()

    def bridge(*options):
        with subprocess.Popen(
            [*COMMAND, "ingest", "bluesky", *services, *options], stderr=subprocess.PIPE
        ) as process:
            try:
                wait_until(lambda: worker.metric("rumorwatch_posts_total") == len(events), "all have come")
            finally:
                process.terminate()
            log = process.communicate()[1].decode()
        assert (process.returncode, "post 1" in log) == (0, False), log
        return log

    with flaky_jetstream(events, queries) as url:
        assert "may no longer hold" in bridge("--jetstream", url, "--since", "9000d")
        assert len(queries) >= 4
        assert queries[0]["wantedCollections"] == ["app.bsky.feed.post", "app.bsky.feed.repost"]
        assert queries[0]["wantedDids"] == ["did:plc:some"]
        queries.clear()
        events += [event(n) for n in range(150, 170)]
        assert "may no longer hold" not in bridge("--jetstream", url)
        assert queries[0]["cursor"] == [str(events[149 - 5]["time_us"])]
    finish()
    assert {json.dumps(each).encode() for each in events} <= set(consume(kafka, f"{namespace}.posts"))
    assert worker.metric("rumorwatch_dead_letters_total") >= 1
