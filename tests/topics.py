"""Changing a topic under a running process."""

from kafka import KafkaAdminClient
from kafka.admin import ConfigResource

from tests.live import connect


def limit_records(kafka, topic, size):
    """The broker applies it a moment after this returns."""
    with connect(kafka, KafkaAdminClient) as admin:
        admin.alter_configs([ConfigResource("TOPIC", topic, {"max.message.bytes": str(size)})])
