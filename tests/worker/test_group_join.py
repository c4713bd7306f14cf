import time

import pytest
from kafka import KafkaConsumer

from rumorwatch.worker.kafka.broker import create_missing_topics
from rumorwatch.worker.kafka.connection import Kafka
from rumorwatch.worker.kafka.group_join import finish_joins_within_poll, is_group_member
from tests.live import connect


@pytest.mark.parametrize("cured", [True, False])
def test_short_polls_get_partitions_only_with_the_cure(kafka, namespace, cured):
    """When the uncured half fails, kafka-python has fixed the fault and the cure can go."""
    create_missing_topics(Kafka([kafka]), [namespace])
    with connect(kafka, KafkaConsumer, group_id=namespace) as consumer:
        consumer.subscribe([namespace])
        consumer.partitions_for_topic(namespace)
        if cured:
            finish_joins_within_poll(consumer, lambda: True)
        for _ in range(40):
            consumer.poll(0)
            time.sleep(0.05)
        assert bool(consumer.assignment()) == cured
        assert is_group_member(consumer) or not cured
