"""What the worker is compared with. Each runs in a process of its own, and prints its records per CPU-second.

python -m bench.rivals NAME BROKER TOPIC RECORDS
"""

import json
import secrets
import sys
import tempfile
import time

WARM_UP_SHARE = 0.05


class Meter:
    """Leaves out start-up and the first records."""

    def __init__(self, records: int) -> None:
        self.left, self._timed = records, round(records * (1 - WARM_UP_SHARE))
        self._from: tuple[int, float] | None = None

    def count(self, records: int = 1) -> None:
        self.left -= records
        if self._from is None and self.left <= self._timed:
            self._from = self.left, time.process_time()
        elif self._from and self.left == 0:
            print(self._from[0] / (time.process_time() - self._from[1]), flush=True)


def decode_only(broker: str, topic: str, meter: Meter) -> None:
    from kafka import KafkaConsumer, TopicPartition

    from rumorwatch.core.records.posts import decode_post

    settings = {"auto_offset_reset": "earliest", "max_poll_records": 4000, "metrics_enabled": False}
    consumer = KafkaConsumer(bootstrap_servers=broker, **settings)
    consumer.assign([TopicPartition(topic, number) for number in consumer.partitions_for_topic(topic)])
    while meter.left:
        for records in consumer.poll(200).values():
            meter.count(len([decode_post(record.value) for record in records]))


def _run_quix(broker: str, topic: str, meter: Meter, step) -> None:
    """With its defaults: JSON values, and state in RocksDB with a changelog topic."""
    from quixstreams import Application

    def handle(value, state):
        step(value, state)
        meter.count()

    with tempfile.TemporaryDirectory() as state_dir:
        group = f"quix-{secrets.token_hex(4)}"
        app = Application(
            broker, consumer_group=group, auto_offset_reset="earliest", state_dir=state_dir, loglevel="ERROR"
        )
        app.dataframe(app.topic(topic)).update(handle, stateful=True)
        app.run(count=meter.left, collect=False)


def quix_count(broker: str, topic: str, meter: Meter) -> None:
    _run_quix(broker, topic, meter, lambda _, state: state.set("count", state.get("count", 0) + 1))


def quix_models(broker: str, topic: str, meter: Meter) -> None:
    """The engine, called for each message, with the event kept in Quix's state. It publishes nothing."""
    from rumorwatch.core.engine.batch import apply_batch
    from rumorwatch.core.records.posts import decode_post
    from rumorwatch.core.scoring.catalogue import open_catalogue
    from rumorwatch.core.state.store import MemoryStore, Stored

    class QuixStore(MemoryStore):
        def read(self, post_ids_by_event):
            if not post_ids_by_event:
                return []
            [post_ids], packed = post_ids_by_event.values(), self.state.get_bytes("state")
            posts = {each: found for each in post_ids if (found := self.state.get_bytes(f"post:{each}"))}
            return [packed and Stored(1, packed, posts)]

    catalogue, store = open_catalogue("auto"), QuixStore()

    def score(value, state):
        store.state = state
        outcome = apply_batch([decode_post(json.dumps(value).encode())], store, catalogue)
        store.write([], notes=outcome.notes)
        for change in outcome.changes:
            state.set_bytes("state", change.state)
            for post_id, packed in change.posts.items():
                state.set_bytes(f"post:{post_id}", packed)

    _run_quix(broker, topic, meter, score)


RIVALS = {"decode_only": decode_only, "quix_count": quix_count, "quix_models": quix_models}

if __name__ == "__main__":
    name, broker, topic, records = sys.argv[1:]
    RIVALS[name](broker, topic, Meter(int(records)))
