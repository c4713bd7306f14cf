"""The commands that look into a case, judge it and export the verdicts."""

from functools import partial
from pathlib import Path

from rumorwatch.settings.declaring import argument, command, flag, option
from rumorwatch.settings.kafka import KafkaSettings
from rumorwatch.settings.models import ModelSettings
from rumorwatch.settings.redis import RedisSettings
from rumorwatch.settings.topics import AlertsTopic, PostsTopic, VerdictsTopic
from rumorwatch.settings.values import identifier, one_of
from rumorwatch.settings.worker import CasesSettings

_subject = partial(option, "ID", identifier, variable=False, exclusive="subject", required=True)


@command("event", "show why an event stands where it does", "worker.commands.event:print_event")
class EventSettings(RedisSettings, ModelSettings):
    event_id: str = argument("ID", identifier)
    json: bool = flag("print one JSON object")


@command(
    "verdict", "confirm or dismiss an event or a claim, or undo that", "worker.commands.verdict:send_verdict"
)
class VerdictSettings(KafkaSettings, RedisSettings, VerdictsTopic, AlertsTopic, PostsTopic):
    verdict: str = argument(
        "VERDICT", one_of("confirmed", "dismissed", "undone"), "confirmed, dismissed or undone"
    )
    event: str | None = _subject("an alert's event_id")
    claim: str | None = _subject("an alert's claim_id")
    reviewer: str | None = option("NAME", str, "who gives the verdict")
    note: str | None = option("TEXT", str, "why", variable=False)


@command("labels", "export the verdicts as labels for `train`", "worker.commands.labels:export_labels")
class LabelsSettings(CasesSettings):
    out: Path = option("FILE", Path, "a JSON line for each event", variable=False, required=True)
    with_posts: bool = flag("write the events' stored posts too, so that the file is an archive by itself")
