"""`rumorwatch ingest bluesky`: bridges Jetstream to the posts topic, and loses nothing across a drop."""

import logging
import signal
import time
from contextlib import closing, suppress
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlencode, urlsplit

from websockets.exceptions import ConnectionClosed, InvalidURI, WebSocketException
from websockets.sync.client import ClientConnection, connect
from websockets.typing import Subprotocol
from websockets.uri import parse_uri

from rumorwatch.core.errors import UserError
from rumorwatch.core.records.json_input import MAX_RECORD_BYTES
from rumorwatch.core.records.posts import rfc3339
from rumorwatch.settings.operating import IngestSettings
from rumorwatch.settings.topics import topics_of
from rumorwatch.worker.formats import MAX_PAGE_BYTES, Dialect, bluesky
from rumorwatch.worker.items import key_of
from rumorwatch.worker.kafka.broker import Publisher, create_missing_topics
from rumorwatch.worker.kafka.client import GaveUp, KafkaFailure
from rumorwatch.worker.kafka.connection import kafka_of
from rumorwatch.worker.kafka.errors import explaining_kafka_errors
from rumorwatch.worker.monitoring.logs import start_logging
from rumorwatch.worker.records import Output
from rumorwatch.worker.redis.link import REDIS_ERRORS, RedisLink, explaining_redis_errors
from rumorwatch.worker.redis.notices import Notices

log = logging.getLogger(__name__)

FEED = "bluesky"
REWIND_US = 5_000_000  # Jetstream's instances stamp one event a little differently; workers drop duplicates
_GAP_US = 600_000_000
_BATCH_S, _BATCH_EVENTS = 0.1, 2000
_FIRST_RETRY_S, _LAST_RETRY_S = 0.25, 30.0
_LAST_KAFKA_RETRY_S = 5.0
_OVERRULED = ("cursor", "compress", "zstdDictionary")  # of the URL's own parameters
_JETSTREAM = Dialect("bluesky")


def ingest(args: IngestSettings) -> None:
    try:
        parse_uri(args.jetstream)
    except (InvalidURI, ValueError):
        raise UserError("--jetstream must be a URL such as wss://HOST/subscribe") from None
    kafka, topic = kafka_of(args), topics_of(args).posts
    with (
        explaining_redis_errors(args.redis),
        explaining_kafka_errors(kafka),
        closing(RedisLink(args.redis, args.namespace)) as link,
    ):
        create_missing_topics(kafka, [topic])
        stored = (notices := Notices(link)).cursor(FEED)
        now_us = time.time_ns() // 1000
        cursor_us = stored if stored and args.since is None else now_us - round((args.since or 0) * 1e6)
        with closing(Publisher(kafka)) as publisher:
            bridge = Bridge(args.jetstream, publisher, topic, notices, cursor_us)
            signal.signal(signal.SIGTERM, bridge.stop)
            signal.signal(signal.SIGINT, bridge.stop)
            start_logging("info")
            bridge.run()
    log.info("stopped", extra={"events": bridge.events})


@dataclass
class Bridge:
    url: str
    publisher: Publisher
    topic: str
    notices: Notices
    cursor_us: int  # of the last event that Kafka has acknowledged
    events: int = 0
    stopping: bool = False

    @property
    def _is_v2(self) -> bool:
        return urlsplit(self.url).path.endswith("network.bsky.jetstream.subscribeEvents")

    def stop(self, *_signal: object) -> None:
        self.stopping = True

    def run(self) -> None:
        retry_s = _FIRST_RETRY_S
        while not self.stopping:
            cursor_before = self.cursor_us
            try:
                with connect(
                    self._subscription(),
                    subprotocols=[Subprotocol("xrpc.v1.json")] if self._is_v2 else None,
                    max_size=MAX_PAGE_BYTES,
                    close_timeout=1,
                ) as socket:
                    log.info("connected", extra={"cursor": rfc3339(max(self.cursor_us, 0) / 1e6)})
                    self._copy(socket)
            except GaveUp:
                return
            except (OSError, WebSocketException) as error:
                retry_s = (
                    _FIRST_RETRY_S if self.cursor_us > cursor_before else min(2 * retry_s, _LAST_RETRY_S)
                )
                log.warning("interrupted", extra={"error": str(error), "retry_s": retry_s})
                self._wait(retry_s)

    def _wait(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while not self.stopping and time.monotonic() < until:
            time.sleep(0.05)

    def _hand_over(self, outputs: list[Output]) -> None:
        """Holds on to the batch until Kafka takes it. Jetstream would send it again, but not for ever."""
        retry_s = _FIRST_RETRY_S
        while True:
            try:
                return self.publisher.publish(outputs, lambda: not self.stopping)
            except KafkaFailure as failure:
                log.error("Kafka did not take the posts", extra={"error": str(failure), "retry_s": retry_s})
                with suppress(*REDIS_ERRORS):
                    self.notices.post_problem(f"kafka: {failure}")  # for `doctor`
            self._wait(retry_s)
            if self.stopping:
                raise GaveUp
            retry_s = min(2 * retry_s, _LAST_KAFKA_RETRY_S)

    def _subscription(self) -> str:
        """Keeps the user's own filters, such as wantedDids."""
        parts = urlsplit(self.url)
        query = [(name, value) for name, value in parse_qsl(parts.query) if name not in _OVERRULED]
        collections = "collections" if self._is_v2 else "wantedCollections"
        if collections not in dict(query):
            query += [(collections, name) for name in (bluesky.POSTS, bluesky.REPOSTS)]
        query.append(("cursor", str(max(self.cursor_us - REWIND_US, 0))))
        return parts._replace(query=urlencode(query)).geturl()

    def _copy(self, socket: ClientConnection) -> None:
        first = True
        while not self.stopping:
            messages: list[bytes] = []
            until = time.monotonic() + _BATCH_S
            try:
                with suppress(TimeoutError):
                    while len(messages) < _BATCH_EVENTS and (left_s := until - time.monotonic()) > 0:
                        messages.append(socket.recv(left_s, decode=False))
            except ConnectionClosed:
                self._publish(messages, first)
                raise
            self._publish(messages, first)
            first = first and not messages

    def _publish(self, messages: list[bytes], first: bool) -> None:
        """An event that cannot be read goes on too, for a worker to make a dead letter of."""
        times_us = []
        for message in messages:
            with suppress(ValueError, RecursionError):
                times_us.append(bluesky.decode_event(message).time_us)
        if first and times_us and times_us[0] > self.cursor_us + _GAP_US:
            gap = {"from": rfc3339(max(self.cursor_us, 0) / 1e6), "to": rfc3339(times_us[0] / 1e6)}
            log.error("Jetstream has nothing for this span; it may no longer hold it", extra=gap)
        kept = [message[: MAX_RECORD_BYTES + 1] for message in messages]  # Kafka would refuse a larger one
        outputs = [Output(self.topic, key_of(_JETSTREAM.read(message)), message) for message in kept]
        self._hand_over(outputs)
        self.events += len(outputs)
        if times_us:
            self.cursor_us = max(self.cursor_us, times_us[-1])
            try:
                self.notices.save_cursor(FEED, self.cursor_us)
            except REDIS_ERRORS as error:  # the stream must not wait for Redis; a restart only repeats more
                log.warning("cannot store the cursor", extra={"error": str(error)})
