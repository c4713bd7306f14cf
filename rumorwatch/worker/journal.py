"""Copies the cases store to a compacted Kafka topic, and restores a Redis that has lost it from there."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from itertools import groupby, islice

from rumorwatch.core.errors import UserError
from rumorwatch.core.state.store import Note
from rumorwatch.settings.topics import topics_of
from rumorwatch.settings.worker import CasesSettings
from rumorwatch.worker.kafka.broker import Publisher, TopicReader, create_missing_topics, partition_name
from rumorwatch.worker.kafka.connection import kafka_of
from rumorwatch.worker.kafka.errors import explaining_kafka_errors
from rumorwatch.worker.records import Output
from rumorwatch.worker.redis.cases import PAGE_NOTES, Behind, Journaled, RedisCases
from rumorwatch.worker.redis.format import check_format, mark_format
from rumorwatch.worker.redis.link import RedisLink, explaining_redis_errors

Publish = Callable[[Sequence[Output]], None]  # blocks until the brokers have them all


class Journal:
    """Its methods raise `Behind` if Redis may have lost notes since the last `restore`."""

    def __init__(self, cases: RedisCases, topic: str, reader: TopicReader, publish: Publish) -> None:
        self.cases = cases
        self._topic, self._reader, self._publish = topic, reader, publish

    def write(self, notes: Sequence[Note]) -> None:
        """For a command: store up to about a thousand notes and journal them, or raise `Conflict`."""
        try:
            self.cases.write(notes)
        except Behind:
            self.restore()
            self.cases.write(notes)  # its checks catch any note that was read before it was restored
        self.copy([note.key for note in notes])

    def copy(self, keys: Sequence[str]) -> None:
        """Journal notes that this process wrote, once it has published their alerts."""
        for at in range(0, len(keys), PAGE_NOTES):
            self._copy_page(keys[at : at + PAGE_NOTES], are_ours=True)

    def _copy_page(self, keys: Sequence[str], are_ours: bool) -> bool:
        """Publish them as they now stand, until none has changed meanwhile. False if some must wait.

        Another's change waits for its alerts: restored without them, a case would never send them.
        """
        while keys:
            if not (records := self.cases.records(keys, after_alerts=not are_ours)):
                return False
            self._publish(
                [Output(self._topic, key.encode(), each) for key, each in zip(keys, records, strict=True)]
            )
            keys, are_ours = self.cases.journaled(keys, records), False
        return True

    def restore(self, on_progress: Callable[[], None] = lambda: None) -> None:
        """Bring Redis up to the topic's end."""
        for _ in self.follow():
            on_progress()

    def upkeep(self) -> Iterator[None]:
        """Yields after each page. Following the topic keeps the next `restore` short."""
        yield from self.follow()
        while self.cases.expire() == PAGE_NOTES:
            yield
        yield from self.copy_the_rest()

    def copy_the_rest(self) -> Iterator[None]:
        """The notes that have expired, and those whose writer died. Yields after each page."""
        while (keys := self.cases.unjournaled()) and self._copy_page(keys, are_ours=False):
            yield

    def follow(self) -> Iterator[None]:
        """As `restore`, but it yields after each page."""
        reached, token = self.cases.restoring()
        ends = self._reader.ends()
        if any(at > ends.get(name, 0) for name, at in reached.items()):
            self.cases.rewind(reached)
            reached = {}
        offsets = {name: reached.get(name, 0) for name in ends}
        if offsets != ends:
            records = self._reader.read(dict(offsets), ends)
            while page := sorted(islice(records, PAGE_NOTES), key=partition_name):
                for name, run in groupby(page, partition_name):
                    taken = [
                        Journaled(each.key.decode(), each.offset, each.timestamp, each.value or b"")
                        for each in run
                        if each.key
                    ]
                    if taken:
                        self.cases.restore(name, offsets[name], taken[-1].offset + 1, taken)
                        offsets[name] = taken[-1].offset + 1
                yield
            for name, end in ends.items():  # compaction may have taken the last records
                self.cases.restore(name, offsets[name], end, [])
        self.cases.restored(token)


@contextmanager
def writing_cases(settings: CasesSettings) -> Iterator[Journal]:
    """For a command. Read with its `cases`, and write with its `write`. Raises `UserError`."""
    with _link_of(settings) as link, _journal_of(link, settings, create=True) as journal:
        yield journal


@contextmanager
def reading_cases(settings: CasesSettings) -> Iterator[RedisCases]:
    """For a command. It reaches Kafka only if Redis holds no cases. Raises `UserError`."""
    with _link_of(settings) as link:
        if not (cases := RedisCases(link)).is_restored():
            try:
                with _journal_of(link, settings, create=False):
                    pass
            except UserError as error:
                raise UserError(
                    f"{link.where} holds no cases of the namespace {settings.namespace}, and they cannot be "
                    f"restored from Kafka: {error}"
                ) from None
        yield cases


@contextmanager
def _link_of(settings: CasesSettings) -> Iterator[RedisLink]:
    url = settings.redis
    with explaining_redis_errors(url), closing(RedisLink(url, settings.namespace)) as link:
        check_format(link)
        try:
            yield link
        except Behind:
            raise UserError(f"{link.where} was restarted or emptied meanwhile; run this again") from None


@contextmanager
def _journal_of(link: RedisLink, settings: CasesSettings, create: bool) -> Iterator[Journal]:
    kafka, topics = kafka_of(settings), topics_of(settings)
    with explaining_kafka_errors(kafka), ExitStack() as stack:
        if create:
            create_missing_topics(kafka, topics, only=topics.cases)
        reader = stack.enter_context(closing(TopicReader(kafka, topics.cases)))
        publisher = stack.enter_context(closing(Publisher(kafka)))
        mark_format(link)
        journal = Journal(RedisCases(link), topics.cases, reader, publisher.publish)
        journal.restore()
        yield journal
