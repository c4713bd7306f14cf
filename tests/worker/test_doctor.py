"""`rumorwatch doctor` on sound and unsound deployments. Logins have their own files."""

import json

import pytest
from kafka import KafkaAdminClient, TopicPartition

from tests.live import connect, produce, wait_until
from tests.made_up import stream
from tests.services import redis_server


@pytest.fixture
def findings(services, tiny_folder, command):
    def run(*options):
        status, printed = command("doctor", "--json", *services, "--model", tiny_folder, *options)
        lines = [json.loads(line) for line in printed.splitlines() if line.startswith("{")]
        assert status == any(line["level"] == "failed" for line in lines)
        return [f"{line['level']}: {line['message']}" for line in lines if line["level"] != "ok"]

    return run


def assert_found(found, *expected):
    assert len(found) == len(expected), found
    for line, (level, words) in zip(found, expected, strict=True):
        assert (line.startswith(level), words in line) == (True, True), line


def test_a_sound_deployment_then_one_that_has_lost_data(findings, kafka, namespace, thread_worker, finish):
    assert_found(findings(), ("warning", "the first worker creates them"))
    worker, topic = thread_worker("--partitions", 1), f"{namespace}.posts"
    produce(kafka, topic, stream(0))
    client = finish().link.client
    wait_until(worker.is_ready, "it is ready")
    assert findings() == []

    worker.stop()
    client.delete(*client.keys(f"{namespace}:*"))
    with connect(kafka, KafkaAdminClient) as admin:
        admin.delete_records({TopicPartition(topic, 0): 7})
    assert_found(findings(), ("warning", "is empty"), ("failed", "7 records"), ("warning", "wrong server"))
    assert not client.keys(f"{namespace}:*")


def test_settings_that_would_lose_data(findings, kafka, namespace, tmp_path):
    configs = {
        "alerts": {"max.message.bytes": "5000"},
        "erasures": {},
        "verdicts": {},
        "posts": {"cleanup.policy": "compact", "retention.ms": "60000"},
    }
    with connect(kafka, KafkaAdminClient) as admin:
        layout = {"num_partitions": 1, "replication_factor": 1}
        topics = {f"{namespace}.{role}": layout | {"configs": own} for role, own in configs.items()}
        admin.create_topics(topics, wait_for_metadata=True)
    with redis_server({"appendonly": "no", "maxmemory-policy": "allkeys-lru"}) as server:
        assert_found(
            findings("--redis", server.url, "--model", tmp_path),
            ("warning", "allkeys-lru"),
            ("warning", "appendonly"),
            ("warning", "missing"),
            ("failed", "max.message.bytes"),
            ("failed", "forgets erasures"),
            ("failed", "is compacted"),
            ("warning", "retention.ms"),
            ("warning", "lose old verdicts"),
            ("warning", "is empty"),
            ("failed", "model.json"),
        )
