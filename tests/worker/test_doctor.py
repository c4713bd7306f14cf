"""`rumorwatch doctor` on sound and unsound deployments. Logins have their own files."""

import json
import socket

import pytest
from kafka import KafkaAdminClient, TopicPartition
from prometheus_client import CollectorRegistry, Gauge

from rumorwatch.settings.topics import Topics
from rumorwatch.worker.commands.checkups import port_findings, setting_findings
from rumorwatch.worker.kafka.admin import TopicFacts
from rumorwatch.worker.monitoring.health import Health, serve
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


@pytest.mark.parametrize("hidden", ["retention.ms", "cleanup.policy", "max.message.bytes"])
@pytest.mark.parametrize("role", Topics._fields)
def test_a_setting_that_the_broker_omits_is_named(role, hidden):
    told = {"cleanup.policy": "compact" if role == "cases" else "delete", "retention.ms": "-1"}
    told |= {"max.message.bytes": "1000000", "min.insync.replicas": "1"}
    del told[hidden]
    [finding] = setting_findings("t", role, TopicFacts(True, 1, told), ttl_s=60)
    assert (finding.level, f"t hides {hidden}," in finding.message) == ("warning", True)


def test_a_metrics_port_is_tried_and_a_worker_on_it_is_asked(findings):
    def failures(port):
        return [line for line in findings("--metrics-port", port) if line.startswith("failed")]

    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert_found(failures(taken.getsockname()[1]), ("failed", "choose another --metrics-port"))
    health, registry = Health(), CollectorRegistry()
    Gauge("rumorwatch_ready", "", registry=registry)
    with serve(health, registry, "127.0.0.1", 0) as server:
        assert_found(failures(server.server_port), ("failed", "is unready (starting)"))
        health.report(None)
        assert [each.level for each in port_findings("127.0.0.1", server.server_port)] == ["ok"]
        server.shutdown()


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
