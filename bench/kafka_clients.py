"""The CPU time that each Kafka client library spends on one record of 300 bytes.

python -m bench.kafka_clients [--kafka HOST:PORT]
"""

import argparse
import secrets
import time
from contextlib import ExitStack, closing

from rumorwatch.worker.garbage import collect_garbage_rarely
from rumorwatch.worker.kafka.broker import Publisher, create_missing_topics
from rumorwatch.worker.kafka.connection import Kafka
from rumorwatch.worker.records import Output
from tests.services import kafka_server

BATCH = 4000


def measure(kafka: Kafka, records: int) -> tuple[float, float]:
    """Microseconds to produce and to consume, on all the threads of this process."""
    topic = f"bench-{secrets.token_hex(4)}"
    create_missing_topics(kafka, [topic])
    outputs = [Output(topic, b"event-%d" % (n // 20), bytes(300)) for n in range(BATCH)]
    with closing(Publisher(kafka)) as publisher, closing(kafka.consumer()) as consumer:
        began = time.process_time()
        for _ in range(records // BATCH):
            publisher.publish(outputs)
        produced = time.process_time()
        consumer.read_from(dict.fromkeys(consumer.partitions_of(topic), 0))
        left = records
        while left:
            left -= len(consumer.poll(0.2, BATCH).records)
        return (produced - began) / records * 1e6, (time.process_time() - produced) / records * 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kafka", help="default: a throwaway broker")
    collect_garbage_rarely()
    with ExitStack() as stack:
        address = parser.parse_args().kafka or stack.enter_context(kafka_server()).address
        print("| Client | Records | Produce | Consume |\n|---|---|---|---|")
        for client in ("kafka-python", "confluent"):
            for records in (20_000, 200_000):
                produce, consume = measure(Kafka([address], client=client), records)
                print(f"| {client} | {records:,} | {produce:.1f} us | {consume:.1f} us |")


if __name__ == "__main__":
    main()
