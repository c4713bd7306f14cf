"""The namespace, and the names of its topics. A command inherits the class of each topic that it uses."""

from typing import Any, NamedTuple

from rumorwatch.core.errors import UserError
from rumorwatch.settings.declaring import Settings, argument, command, option
from rumorwatch.settings.values import kafka_name, one_of


class Topics(NamedTuple):
    posts: str
    alerts: str
    stances: str
    verdicts: str
    dead_letters: str
    erasures: str
    cases: str

    @classmethod
    def of(cls, namespace: str) -> "Topics":
        return cls(*(f"{namespace}.{role.replace('_', '-')}" for role in cls._fields))


class NamespaceSettings(Settings):
    namespace: str = option(
        "N", kafka_name, "consumer group, Redis key prefix and topic prefix", "rumorwatch"
    )


def topics_of(settings: NamespaceSettings) -> Topics:
    defaults = Topics.of(settings.namespace)._asdict()
    topics = Topics(*(getattr(settings, f"{role}_topic", None) or name for role, name in defaults.items()))
    if len(set(topics)) < len(topics):
        raise UserError(f"two topics share a name ({', '.join(topics)}); give each its own")
    return topics


def _topic(role: str) -> Any:
    return option("NAME", kafka_name, f"instead of N.{role}")


class PostsTopic(NamespaceSettings):
    posts_topic: str | None = _topic("posts")


class AlertsTopic(NamespaceSettings):
    alerts_topic: str | None = _topic("alerts")


class StancesTopic(NamespaceSettings):
    stances_topic: str | None = _topic("stances")


class VerdictsTopic(NamespaceSettings):
    verdicts_topic: str | None = _topic("verdicts")


class DeadLettersTopic(NamespaceSettings):
    dead_letters_topic: str | None = _topic("dead-letters")


class ErasuresTopic(NamespaceSettings):
    erasures_topic: str | None = _topic("erasures")


class CasesTopic(NamespaceSettings):
    cases_topic: str | None = _topic("cases")


class EveryTopic(
    PostsTopic, AlertsTopic, StancesTopic, VerdictsTopic, DeadLettersTopic, ErasuresTopic, CasesTopic
):
    pass


_ROLES = [role.replace("_", "-") for role in Topics._fields if role != "cases"]  # that one is not JSON


@command("schema", "print the JSON Schema of a topic", "worker.commands.schemas:print_schema")
class SchemaSettings(Settings):
    topic: str = argument("TOPIC", one_of(*_ROLES), ", ".join(_ROLES))
