"""One destination's progress, kept in a compacted topic. It holds offsets and ids, and nothing posted.

A record's key is DESTINATION/KIND/NAME, with these kinds:
  at     a partition of the alerts topic: the offset before which every alert is sent, unwanted or in `retry`
  retry  a message that failed: where its alert is, how often it was tried, and when it is due
  told   a case or an alert that the destination has heard of: when
"""

import time
from collections.abc import Callable, Mapping
from contextlib import closing
from typing import Any, NamedTuple

import msgspec

from rumorwatch.worker.kafka.broker import Publisher, TopicReader
from rumorwatch.worker.kafka.connection import Kafka
from rumorwatch.worker.records import Output

_TOLD_S = 365 * 86_400


class Retry(NamedTuple):
    partition: str
    offset: int
    attempts: int
    due_at: float  # epoch seconds


class Ledger:
    """Changes last once they are saved."""

    def __init__(self, topic: str, destination: str) -> None:
        self.positions: dict[str, int] = {}
        self.retries: dict[str, Retry] = {}
        self.told: dict[str, float] = {}
        self._topic, self._prefix = topic, f"{destination}/"
        self._unsaved: dict[str, Any] = {}

    def load(self, kafka: Kafka) -> None:
        tables: dict[str, tuple[dict[str, Any], Any]] = {
            "at": (self.positions, int),
            "retry": (self.retries, Retry),
            "told": (self.told, float),
        }
        with closing(TopicReader(kafka, self._topic)) as reader:
            for record in reader.read(reader.starts(), reader.ends()):
                key = (record.key or b"").decode(errors="replace")
                kind, _, name = key.removeprefix(self._prefix).partition("/")
                if key.startswith(self._prefix) and kind in tables:
                    table, value_type = tables[kind]
                    if record.value is None:
                        table.pop(name, None)
                    else:
                        table[name] = msgspec.json.decode(record.value, type=value_type)
        for name in [name for name, at in self.told.items() if at < time.time() - _TOLD_S]:
            del self.told[name]
            self._unsaved[f"told/{name}"] = None

    def note_told(self, name: str) -> None:
        if name not in self.told:
            self.told[name] = self._unsaved[f"told/{name}"] = round(time.time())

    def note_retry(self, key: str, retry: Retry) -> None:
        self.retries[key] = self._unsaved[f"retry/{key}"] = retry

    def drop_retry(self, key: str) -> None:
        if self.retries.pop(key, None):
            self._unsaved[f"retry/{key}"] = None

    def save(
        self, publisher: Publisher, positions: Mapping[str, int], keep_waiting: Callable[[], bool]
    ) -> None:
        """The positions go last, so that they never pass a failed message that is not yet noted."""
        moved = {f"at/{name}": at for name, at in positions.items() if self.positions.get(name) != at}
        for changes in filter(None, (self._unsaved, moved)):
            publisher.publish([self._output(name, value) for name, value in changes.items()], keep_waiting)
        self._unsaved, self.positions = {}, dict(positions)

    def _output(self, name: str, value: Any) -> Output:
        encoded = None if value is None else msgspec.json.encode(value)
        return Output(self._topic, (self._prefix + name).encode(), encoded)
