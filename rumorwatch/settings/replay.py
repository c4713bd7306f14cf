"""The commands that score an archive or a made-up stream, or feed one to live workers."""

from functools import partial
from pathlib import Path

from rumorwatch.settings import values
from rumorwatch.settings.declaring import argument, command, option
from rumorwatch.settings.formats import ARCHIVE_HELP, ArchiveSettings
from rumorwatch.settings.kafka import KafkaSettings
from rumorwatch.settings.known_claims import FILE_HELP
from rumorwatch.settings.models import ModelSettings, ThresholdSettings
from rumorwatch.settings.topics import PostsTopic

_plain = partial(option, variable=False)


class FeedSettings(PostsTopic, KafkaSettings):
    # Never from the environment: a stray variable must not turn a backtest into a feed of live workers.
    kafka: list[str] = _plain(
        "HOST:PORT", values.brokers, "produce the posts to live workers instead of scoring them here", []
    )
    speed: float | None = _plain("X", values.speed, "send at X times the original pace, not flat out")


@command("demo", "score a made-up stream, with no services", "replay.backtest.dispatch:demo")
class DemoSettings(FeedSettings):
    pass


@command(
    "replay", "score an archive in process, or feed it to live workers", "replay.backtest.dispatch:replay"
)
class ReplaySettings(ModelSettings, ThresholdSettings, FeedSettings, ArchiveSettings):
    path: Path = argument("PATH", Path, ARCHIVE_HELP)
    deadline: float | None = _plain(
        "TIME", values.duration_s, "drop posts later than this after their root, such as 2h"
    )
    alerts: Path | None = _plain("FILE", Path, "write a JSON line for each alert")
    scores: Path | None = _plain("FILE", Path, "write a JSON line for each event")
    stances: Path | None = _plain("FILE", Path, "write a JSON line for each labelled post")
    report: Path | None = _plain(
        "FILE", Path, "write one HTML page for choosing a threshold and reading the cases"
    )
    known_claims: Path | None = _plain("FILE", Path, FILE_HELP)
    verdicts: Path | None = _plain("FILE", Path, "verdicts as JSON lines, each applied at its `at`")
