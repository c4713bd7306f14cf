"""Lets one process of several do a job: the member of a consumer group that has a topic's first partition."""

from collections.abc import Callable
from contextlib import suppress

from rumorwatch.worker.kafka.client import Group, LostPlace, name_of
from rumorwatch.worker.kafka.connection import Kafka


class GroupLock:
    """It passes to another member when its holder closes it, or 10 s after its holder dies."""

    def __init__(self, kafka: Kafka, group: str, topic: str, keep_waiting: Callable[[], bool]) -> None:
        self._partition, self._term = name_of(topic, 0), 0
        self._consumer = kafka.consumer(Group(group, [topic], self._begin_term, keep_waiting))

    def term(self) -> int | None:
        """None if it is not held. A new number means that another may have held it meanwhile.

        It changes hands only during this call, so ask often, and only when no work is half done.
        """
        with suppress(LostPlace):  # it has been given the partition, which it is not to read
            self._consumer.poll(0.001, 1)
        self._consumer.read_from({})
        is_held = self._consumer.is_member and self._partition in self._consumer.assigned()
        return self._term if is_held else None

    def close(self) -> None:
        self._consumer.close()

    def _begin_term(self) -> None:
        self._term += 1
