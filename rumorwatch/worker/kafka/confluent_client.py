"""The interface of client.py on confluent-kafka, whose librdkafka costs far less for each record."""

import logging
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from operator import itemgetter
from typing import Any

from confluent_kafka import (
    OFFSET_BEGINNING,
    OFFSET_END,
    Consumer,
    KafkaError,
    KafkaException,
    Message,
    Producer,
    TopicPartition,
)

from rumorwatch.core.errors import UserError
from rumorwatch.worker.kafka import client
from rumorwatch.worker.kafka.client import REQUEST_S, Fetched, Group, KafkaFailure, Record
from rumorwatch.worker.kafka.connection import Kafka
from rumorwatch.worker.records import Output

_log = logging.getLogger("confluent_kafka")
_log.addHandler(logging.NullHandler())  # only the services keep a log

_TOKEN_LIFE_S = 60  # as librdkafka is told, so that it often asks for the current token
# kafka-python's names, where librdkafka's differ by more than dots for underscores. None: it needs none.
_RENAMED = {
    "api_version": None,
    "bootstrap_timeout_ms": None,
    "max_block_ms": None,
    "max_request_size": "message.max.bytes",
    "fetch_max_wait_ms": "fetch.wait.max.ms",
    "receive_buffer_bytes": "socket.receive.buffer.bytes",
    "send_buffer_bytes": "socket.send.buffer.bytes",
    "sasl_plain_username": "sasl.username",
    "sasl_plain_password": "sasl.password",
    "ssl_cafile": "ssl.ca.location",
    "ssl_certfile": "ssl.certificate.location",
    "ssl_keyfile": "ssl.key.location",
    "ssl_password": "ssl.key.password",
    "ssl_crlfile": "ssl.crl.location",
    "ssl_ciphers": "ssl.cipher.suites",
}
_FAILURES: dict[int, type[KafkaFailure]] = {
    KafkaError._AUTO_OFFSET_RESET: client.LostPlace,
    KafkaError._LOG_TRUNCATION: client.LostPlace,
    KafkaError._INVALID_ARG: client.BadSettings,
    KafkaError.MSG_SIZE_TOO_LARGE: client.TooLarge,
    KafkaError.RECORD_LIST_TOO_LARGE: client.TooLarge,
    KafkaError.TOPIC_AUTHORIZATION_FAILED: client.Denied,
    KafkaError.GROUP_AUTHORIZATION_FAILED: client.Denied,
    KafkaError.CLUSTER_AUTHORIZATION_FAILED: client.Denied,
}


def _failure_of(error: KafkaError) -> KafkaFailure:
    is_from_broker = error.code() > 0 and not error.retriable()
    kind = _FAILURES.get(error.code(), client.Refused if is_from_broker else KafkaFailure)
    return kind(f"{error.name().lstrip('_')}: {error.str()}")


@contextmanager
def _translating_errors() -> Iterator[None]:
    try:
        yield
    except KafkaException as error:
        raise _failure_of(error.args[0]) from None


def _config_of(settings: Mapping[str, Any]) -> dict[str, Any]:
    config: dict[str, Any] = {}
    if "ssl_certfile" in settings:
        config["ssl.key.location"] = settings["ssl_certfile"]  # unless the key has a file of its own
    for name, value in settings.items():
        if name == "sasl_oauth_token_provider":
            config["oauth_cb"] = _Tokens(value).current
        elif name == "ssl_check_hostname":
            config["ssl.endpoint.identification.algorithm"] = "https" if value else "none"
        elif theirs := _RENAMED.get(name, name.replace("_", ".")):
            config[theirs] = value
    return config


class _Tokens:
    def __init__(self, provider: Any) -> None:
        self._provider, self._token = provider, provider.token()

    def current(self, _config: str) -> tuple[str, float]:
        """librdkafka calls this, and an error must not cross it. The last token may well still do."""
        try:
            self._token = self._provider.token()
        except UserError as error:
            _log.warning("%s", error)
        return self._token, time.time() + _TOKEN_LIFE_S


def _open(kafka: Kafka, kind: Any, preferred: dict[str, Any]) -> Any:
    """Returns once a broker has answered. The user's settings win over `preferred`."""
    common = {
        "bootstrap.servers": ",".join(kafka.brokers),
        "client.id": "rumorwatch",
        "reconnect.backoff.max.ms": 2000,
        "allow.auto.create.topics": False,
        "socket.nagle.disable": True,
        "log_level": 3,  # errors only: it warns of each setting that is meant for the other kind of client
    }
    with _translating_errors():
        opened = kind(common | preferred | _config_of(kafka.settings), logger=_log)
    try:
        opened.list_topics(timeout=kafka.settings.get("bootstrap_timeout_ms", REQUEST_S * 1000) / 1000)
    except KafkaException as error:
        opened.close()
        raise client.Unreachable(error.args[0].str()) from None
    return opened


def _partitions(offsets: Mapping[str, int]) -> list[TopicPartition]:
    return [TopicPartition(*client.parts_of(name), offset) for name, offset in offsets.items()]


def _offsets(partitions: Iterable[TopicPartition]) -> dict[str, int]:
    """Of those that have one."""
    offsets = {}
    for each in partitions:
        if each.error:
            raise _failure_of(each.error)
        if each.offset >= 0:
            offsets[client.name_of(each.topic, each.partition)] = each.offset
    return offsets


class ConfluentConsumer:
    def __init__(self, kafka: Kafka, group: Group | None) -> None:
        self.is_member = False
        self._group = group
        self._assigned: list[str] = []
        self._reading: dict[str, TopicPartition] = {}
        config = {
            "group.id": group.name if group else "rumorwatch",  # it wants one even if it joins no group
            "enable.auto.commit": False,
            "enable.auto.offset.store": False,
            "auto.offset.reset": "error",
            "isolation.level": "read_committed",
            "enable.partition.eof": True,  # tells the position past transaction markers
            "check.crcs": True,
            "fetch.max.bytes": 16 * 2**20,
            "fetch.wait.max.ms": client.FETCH_WAIT_MS,
            "fetch.queue.backoff.ms": 10,  # by default it idles for a second whenever its queue has filled
            "queued.max.messages.kbytes": 16 * 1024,
            "session.timeout.ms": 10_000,
            "heartbeat.interval.ms": 1000,
            "topic.metadata.refresh.interval.ms": 10_000,  # how soon added partitions are noticed
        }
        self._consumer = _open(kafka, Consumer, config)
        if group:
            self._consumer.subscribe(group.topics, on_assign=self._on_assign, on_revoke=self._on_revoke)

    def assigned(self) -> list[str]:
        return self._assigned

    @_translating_errors()
    def partitions_of(self, topic: str) -> list[str]:
        found = self._consumer.list_topics(topic, REQUEST_S).topics[topic]
        if found.error and found.error.code() != KafkaError.UNKNOWN_TOPIC_OR_PART:
            raise _failure_of(found.error)
        return [client.name_of(topic, number) for number in sorted(found.partitions)]

    def starts(self, partitions: Collection[str]) -> dict[str, int]:
        return self._bounds(partitions, OFFSET_BEGINNING)

    def ends(self, partitions: Collection[str]) -> dict[str, int]:
        return self._bounds(partitions, OFFSET_END)

    @_translating_errors()
    def fetched_ends(self) -> dict[str, int]:
        watermarks = self._consumer.get_watermark_offsets
        ends = {name: watermarks(partition, cached=True)[1] for name, partition in self._reading.items()}
        return {name: end for name, end in ends.items() if end >= 0}

    @_translating_errors()
    def offsets_at(self, partitions: Collection[str], epoch_ms: int) -> dict[str, int]:
        asked = _partitions(dict.fromkeys(partitions, epoch_ms))
        return _offsets(self._consumer.offsets_for_times(asked, REQUEST_S)) if asked else {}

    @_translating_errors()
    def committed(self, partitions: Collection[str]) -> dict[str, int]:
        asked = _partitions(dict.fromkeys(partitions, 0))
        return _offsets(self._consumer.committed(asked, REQUEST_S)) if asked else {}

    @_translating_errors()
    def read_from(self, offsets: Mapping[str, int]) -> None:
        if offsets or self._reading:
            self._reading = dict(zip(offsets, _partitions(offsets), strict=True))
            self._consumer.assign(list(self._reading.values()))

    @_translating_errors()
    def poll(self, timeout_s: float, most: int) -> Fetched:
        # `consume` waits until it has as many as it is asked for, so only the first is waited for.
        messages = self._consumer.consume(1, timeout_s)
        if messages and most > 1:
            messages += self._consumer.consume(most - 1, 0)
        ends: dict[str, int] = {}
        if any(map(Message.error, messages)):
            ends = self._ends_among(messages)
            messages = [message for message in messages if not message.error()]
        # Column by column, which keeps the loop over the messages out of Python.
        topics, numbers, offsets = (
            list(map(field, messages)) for field in (Message.topic, Message.partition, Message.offset)
        )
        times = map(itemgetter(1), map(Message.timestamp, messages))
        keys, values = map(Message.key, messages), map(Message.value, messages)
        records = list(map(Record, topics, numbers, offsets, times, keys, values))
        lasts: dict[Any, Any] = dict(zip(zip(topics, numbers, strict=True), offsets, strict=True))
        positions = {client.name_of(*partition): last + 1 for partition, last in lasts.items()}
        return Fetched(records, positions | {n: max(end, positions.get(n, 0)) for n, end in ends.items()})

    @_translating_errors()
    def commit(self, offsets: Mapping[str, int], wait: bool) -> None:
        """librdkafka cannot limit a wait for a commit. Closing waits for those that are on their way."""
        self._consumer.commit(offsets=_partitions(offsets), asynchronous=True)

    def close(self) -> None:
        with suppress(KafkaException):
            self._consumer.close()

    def _bounds(self, partitions: Collection[str], which: int) -> dict[str, int]:
        """Kafka takes these two special offsets in place of a time."""
        found = self.offsets_at(partitions, which)
        if missing := set(partitions) - set(found):
            raise KafkaFailure(f"{min(missing)} has no leader")
        return found

    @staticmethod
    def _ends_among(messages: list[Any]) -> dict[str, int]:
        """Of partitions that were read to their end. Raises what any other notice tells."""
        ends = {}
        for message in filter(Message.error, messages):
            if message.error().code() != KafkaError._PARTITION_EOF:
                raise _failure_of(message.error())
            ends[client.name_of(message.topic(), message.partition())] = message.offset()
        return ends

    def _on_assign(self, _consumer: Any, partitions: list[TopicPartition]) -> None:
        self._assigned = [client.name_of(each.topic, each.partition) for each in sorted(partitions)]
        self.is_member, self._reading = True, {}
        self._consumer.assign([])  # until the caller says where to read them
        if self._group:
            self._group.on_rebalance()

    def _on_revoke(self, _consumer: Any, _partitions: list[TopicPartition]) -> None:
        self._assigned, self._reading, self.is_member = [], {}, False
        if self._group:
            self._group.on_rebalance()


class ConfluentProducer:
    def __init__(self, kafka: Kafka, batch_bytes: int) -> None:
        self.failures: dict[tuple[str, bytes | None], KafkaFailure] = {}
        config = {
            "enable.idempotence": True,  # which keeps the order while several requests are on their way
            "partitioner": "murmur2_random",
            "linger.ms": 1000,  # every send is flushed, so this delays nothing and only makes fuller batches
            "batch.size": batch_bytes,
            "message.max.bytes": 2**20,
            "message.timeout.ms": 120_000,
            "queue.buffering.max.messages": 0,  # no limit: the caller has them in memory already
            "topic.metadata.propagation.max.ms": round(REQUEST_S * 1000),
            "delivery.report.only.error": True,
            "on_delivery": self._note_failure,
        }
        self._producer = _open(kafka, Producer, config)

    def send(self, outputs: Iterable[Output]) -> None:
        produce = self._producer.produce
        for output in outputs:
            try:
                produce(output.topic, output.value, output.key)
            except KafkaException as error:
                self.failures[output.topic, output.key] = _failure_of(error.args[0])
            except BufferError:
                self.failures[output.topic, output.key] = KafkaFailure("the producer's queue is full")

    @_translating_errors()
    def flush(self, timeout_s: float) -> bool:
        return not self._producer.flush(timeout_s)

    def close(self) -> None:
        with suppress(KafkaException):
            self._producer.purge()
            self._producer.close()

    def _note_failure(self, error: KafkaError, message: Any) -> None:
        self.failures[message.topic(), message.key()] = _failure_of(error)
