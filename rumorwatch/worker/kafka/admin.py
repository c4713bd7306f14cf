"""Creating and describing topics. This is rare work, so kafka-python does it whichever client is chosen."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import closing, suppress
from typing import Any, NamedTuple

from kafka import KafkaAdminClient
from kafka.admin import ConfigResource
from kafka.errors import AuthorizationError, TopicAlreadyExistsError

from rumorwatch.worker.kafka.client import name_of
from rumorwatch.worker.kafka.connection import Kafka
from rumorwatch.worker.kafka.python_client import open_client, translating_errors

_MAX_REPLICAS = 3


class Layout(NamedTuple):
    partitions: int
    settings: Mapping[str, str] = {}


class TopicFacts(NamedTuple):
    has_leaders: bool
    fewest_replicas: int
    settings: dict[str, str]  # those that the broker tells, which may be few or none


class ClusterFacts(NamedTuple):
    brokers: int
    topics: dict[str, TopicFacts]  # those that exist
    has_members: bool  # the group
    committed: dict[str, int]


@translating_errors()
def create_topics(kafka: Kafka, layouts: Mapping[str, Layout]) -> None:
    """Those that exist are left as they are."""
    with closing(open_client(kafka, KafkaAdminClient)) as admin:
        missing = sorted(set(layouts) - set(admin.list_topics()))
        if not missing:
            return
        replicas = min(_MAX_REPLICAS, len(admin.describe_cluster()["brokers"]))
        for name in missing:
            partitions, settings = layouts[name]
            layout = {"num_partitions": partitions, "replication_factor": replicas, "configs": dict(settings)}
            with suppress(TopicAlreadyExistsError):  # another worker was quicker
                admin.create_topics({name: layout})
        admin.wait_for_topics(missing)


@translating_errors()
def describe(kafka: Kafka, topics: Iterable[str], group: str) -> ClusterFacts:
    with closing(open_client(kafka, KafkaAdminClient)) as admin:
        present = sorted(set(topics) & set(admin.list_topics()))
        brokers = len(admin.describe_cluster()["brokers"])
        if not present:
            return ClusterFacts(brokers, {}, False, {})
        settings = _settings_of(admin, present)
        facts = {
            topic["name"]: TopicFacts(
                all(each["leader_id"] >= 0 for each in topic["partitions"]),
                min((len(each["replica_nodes"]) for each in topic["partitions"]), default=0),
                settings.get(topic["name"], {}),
            )
            for topic in admin.describe_topics(present)
        }
        committed = {name_of(*each): at.offset for each, at in admin.list_group_offsets(group)[group].items()}
        return ClusterFacts(brokers, dict(sorted(facts.items())), _has_members(admin, group), committed)


def _settings_of(admin: Any, topics: Collection[str]) -> dict[str, dict[str, str]]:
    try:
        found = admin.describe_configs(
            [ConfigResource("TOPIC", name) for name in topics], config_filter="all"
        )
    except AuthorizationError:
        return {}
    return {
        topic: {name: entry["value"] for name, entry in entries.items() if entry["value"] is not None}
        for topic, entries in found.get("topic", {}).items()
    }


def _has_members(admin: Any, group: str) -> bool:
    try:
        return bool(admin.describe_groups([group])[group]["members"])
    except ValueError:  # kafka-python cannot decode how Kafka 2.3 describes a member with two topics
        return True
