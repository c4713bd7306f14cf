"""`rumorwatch alerts`: tails the alerts topic."""

from collections import OrderedDict
from collections.abc import Iterator, Sequence
from contextlib import closing

import msgspec
from kafka import KafkaConsumer, TopicPartition

from rumorwatch.core.alerts import Alert
from rumorwatch.core.errors import UserError
from rumorwatch.worker.broker import client_config, explaining_kafka_errors
from rumorwatch.worker.display import describe_alert, make_console

_REMEMBERED_ALERTS = 100_000  # a re-sent record follows its original closely


def read_topic(brokers: Sequence[str], topic: str, *, history: bool, follow: bool) -> Iterator[bytes]:
    """The values of a topic's records. Joins no group, so it disturbs no other subscriber."""
    config = client_config(brokers) | {"allow_auto_create_topics": False, "auto_offset_reset": "earliest"}
    with explaining_kafka_errors(brokers), closing(KafkaConsumer(**config)) as consumer:
        if topic not in consumer.topics():
            raise UserError(f"there is no topic {topic}; start `rumorwatch run` first, or check --namespace")
        partitions = [TopicPartition(topic, number) for number in consumer.partitions_for_topic(topic)]
        consumer.assign(partitions)
        ends = consumer.end_offsets(partitions)
        for partition, offset in (consumer.beginning_offsets(partitions) if history else ends).items():
            consumer.seek(partition, offset)
        while follow or any(consumer.position(partition) < end for partition, end in ends.items()):
            for records in consumer.poll(500).values():
                yield from (record.value or b"" for record in records)


def print_alerts(brokers: Sequence[str], topic: str, *, history: bool, follow: bool, as_json: bool) -> None:
    console = make_console()
    shown: OrderedDict[tuple[str, int], None] = OrderedDict()
    for value in read_topic(brokers, topic, history=history, follow=follow):
        try:
            alert = msgspec.json.decode(value, type=Alert)
        except (msgspec.DecodeError, UnicodeError) as error:
            make_console(stderr=True).print(f"rumorwatch: a record on {topic} is no alert ({error})")
            continue
        if (alert.alert_id, alert.revision) in shown:
            continue
        shown[alert.alert_id, alert.revision] = None
        if len(shown) > _REMEMBERED_ALERTS:
            shown.popitem(last=False)
        if as_json:
            print(value.decode(), flush=True)
        else:
            console.print(describe_alert(alert))
