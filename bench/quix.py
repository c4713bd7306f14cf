"""Quix Streams with a keyed count and no model. It prints the records that it moved in a CPU-second.

    python -m bench.quix BROKER TOPIC RECORDS

It imports nothing of rumorwatch: Quix Streams needs an older confluent-kafka, and so its own environment.
"""

import secrets
import sys
import tempfile
import time

WARM_UP_SHARE = 0.05  # of the records, left out of every timing with the start-up


def count_by_key(broker: str, topic: str, records: int) -> float:
    """With its defaults: JSON values, and state in RocksDB with a changelog topic.

    It stores its counts every five seconds, which a short run never reaches. So it also stores them before
    the last record, as the worker's time includes storing too.
    """
    from quixstreams import Application

    warm_up, seen, times = round(records * WARM_UP_SHARE), 0, []

    def count(_value, state):
        nonlocal seen
        state.set("count", state.get("count", 0) + 1)
        seen += 1
        if seen in (warm_up, records):
            times.append(time.process_time())

    with tempfile.TemporaryDirectory() as state_dir:
        group = f"quix-{secrets.token_hex(4)}"
        app = Application(
            broker,
            consumer_group=group,
            auto_offset_reset="earliest",
            commit_every=records - 1,
            state_dir=state_dir,
            loglevel="ERROR",
        )
        app.dataframe(app.topic(topic)).update(count, stateful=True)
        app.run(count=records, collect=False)
    return (records - warm_up) / (times[1] - times[0])


if __name__ == "__main__":
    print(count_by_key(sys.argv[1], sys.argv[2], int(sys.argv[3])))
