"""The worker, and erasing from its state."""

from typing import Literal

from rumorwatch.settings.declaring import Settings, argument, command, option
from rumorwatch.settings.formats import FormatSettings
from rumorwatch.settings.kafka import KafkaSettings
from rumorwatch.settings.models import ModelSettings, ThresholdSettings
from rumorwatch.settings.redis import RedisSettings
from rumorwatch.settings.topics import CasesTopic, ErasuresTopic, EveryTopic
from rumorwatch.settings.values import duration_s, identifier, number, one_of, port, probability

DEFAULT_PARTITIONS = 6
DEFAULT_METRICS_PORT = 9464
DEFAULT_STATE_TTL = "3d"
DEFAULT_STALL_S = 120


class MonitoringSettings(Settings):
    metrics_port: int | None = option(
        "P", port, f"for /metrics, /readyz and /healthz (default: the first free from {DEFAULT_METRICS_PORT})"
    )
    metrics_host: str = option("HOST", str, "the address to serve them on", "127.0.0.1")
    log_level: str = option("LEVEL", one_of("info", "warning", "error"), "info, warning or error", "info")


class CasesSettings(KafkaSettings, RedisSettings, CasesTopic):
    """For a command that opens the cases store, which Kafka restores if Redis has lost it."""


@command(
    "run",
    "score the posts topic and publish alerts",
    "worker.commands.run:run_worker",
    epilog="Each option can also be set as RUMORWATCH_<NAME>, such as RUMORWATCH_METRICS_PORT.",
)
class RunSettings(
    MonitoringSettings,
    KafkaSettings,
    RedisSettings,
    EveryTopic,
    ModelSettings,
    ThresholdSettings,
    FormatSettings,
):
    state_ttl: float = option("TIME", duration_s, "how long a quiet event is kept", DEFAULT_STATE_TTL)
    batch_size: int = option(
        "N", number(int, 1, 100_000, "a whole number from 1 to 100000"), "most records in one batch", "4000"
    )
    partitions: int = option(
        "N",
        number(int, 1, 10_000, "a whole number from 1 to 10000"),
        "of each topic it creates",
        str(DEFAULT_PARTITIONS),
    )
    max_dead_letter_share: float = option(
        "SHARE",
        probability,
        "of the last 1000 records; more dead letters pause the worker, and 1 never does",
        "0.5",
    )
    stall_timeout: float = option(
        "TIME", duration_s, "time without progress after which /healthz fails", f"{DEFAULT_STALL_S}s"
    )


@command("erase", "remove posts, events or authors for good", "worker.commands.erase:erase")
class EraseSettings(KafkaSettings, RedisSettings, ErasuresTopic):
    kind: Literal["post", "event", "author"] = argument(
        "KIND", one_of("post", "event", "author"), "post, event or author"
    )
    ids: list[str] = argument("ID", identifier, nargs="+")
    event: str | None = option(
        "ID",
        identifier,
        "the event of the posts (default: posts with that id in every event)",
        variable=False,
    )
