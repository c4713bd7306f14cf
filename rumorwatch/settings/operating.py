"""The commands that watch, check, feed and repair a deployment."""

from pathlib import Path

from rumorwatch.settings.declaring import argument, command, flag, option
from rumorwatch.settings.formats import FormatSettings
from rumorwatch.settings.kafka import KafkaSettings
from rumorwatch.settings.redis import RedisSettings
from rumorwatch.settings.topics import AlertsTopic, DeadLettersTopic, PostsTopic, VerdictsTopic
from rumorwatch.settings.values import duration_s, one_of
from rumorwatch.settings.worker import RunSettings


@command("alerts", "show the alerts topic, and follow it", "worker.commands.alerts:print_alerts")
class AlertsSettings(KafkaSettings, AlertsTopic):
    json: bool = flag("print the records themselves, one a line")
    new: bool = flag("show only alerts published from now on", exclusive="span")
    no_follow: bool = flag("stop at the end of the topic", exclusive="span")


@command(
    "doctor",
    "check a deployment, and name what is wrong",
    "worker.commands.doctor:doctor",
    epilog="It takes the options and variables of `run`, and changes nothing.",
)
class DoctorSettings(RunSettings):
    json: bool = flag("print a JSON line for each finding")


@command("resume", "end a pause caused by dead letters", "worker.commands.dead_letters:resume")
class ResumeSettings(KafkaSettings, RedisSettings, PostsTopic, VerdictsTopic):
    pass


@command(
    "redrive",
    "send dead letters that are now usable back to the posts topic",
    "worker.commands.dead_letters:redrive",
)
class RedriveSettings(KafkaSettings, PostsTopic, VerdictsTopic, DeadLettersTopic, FormatSettings):
    since: float | None = option("TIME", duration_s, "only the last 2h, say", variable=False)
    export: Path | None = option("FILE", Path, "write the others here, one a line", variable=False)
    dry_run: bool = flag("count them by cause, and send nothing")


@command("ingest", "bridge a platform's stream to the posts topic", "worker.commands.ingest:ingest")
class IngestSettings(KafkaSettings, RedisSettings, PostsTopic):
    platform: str = argument("PLATFORM", one_of("bluesky"), "bluesky")
    jetstream: str = option(
        "URL", str, "the Jetstream to read", "wss://jetstream2.us-east.bsky.network/subscribe"
    )
    since: float | None = option(
        "TIME",
        duration_s,
        "start this long ago, such as 2h (default: where it last stopped, or else now)",
        variable=False,
    )
