"""Joins the consumer group through kafka-python's private API, which is why its version is pinned.

kafka-python 3.0.13 throws away a group join that completes between two calls of `poll`, so a consumer that
works between short polls may never get partitions. tests/worker/test_group_join.py reproduces that.
"""

from collections.abc import Callable

from kafka import KafkaConsumer
from kafka.coordinator.base import MemberState
from kafka.errors import KafkaTimeoutError

from rumorwatch.worker.kafka.broker import WAIT_SLICE_S, GaveUp


def finish_joins_within_poll(consumer: KafkaConsumer, keep_waiting: Callable[[], bool]) -> None:
    """Make `poll` see a join through, whatever its timeout. It raises `GaveUp` if told to stop waiting."""
    coordinator = consumer._coordinator
    manager = coordinator._manager

    def ensure_active_group(timeout_ms: float | None = None) -> bool:
        join = manager.call_soon(coordinator.ensure_active_group_async, None)
        while True:
            try:
                return bool(manager.run(manager.wait_for, join, WAIT_SLICE_S * 1000))
            except KafkaTimeoutError:
                if join.failed():
                    return False
                if not keep_waiting():
                    raise GaveUp from None

    coordinator.ensure_active_group = ensure_active_group


def is_group_member(consumer: KafkaConsumer) -> bool:
    coordinator = consumer._coordinator
    return bool(coordinator.state == MemberState.STABLE and not coordinator.coordinator_unknown())
