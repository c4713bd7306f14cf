"""`rumorwatch replay` as a function."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta, tzinfo

from rumorwatch.core.cases.alerts import Alert
from rumorwatch.extras import explaining_missing_extras
from rumorwatch.library.arguments import File, Models, settings_of
from rumorwatch.replay.backtest.command import run_backtest
from rumorwatch.replay.backtest.dispatch import check_archive
from rumorwatch.replay.backtest.scores import Score
from rumorwatch.settings.replay import ReplaySettings


@dataclass(frozen=True, repr=False)
class Backtest:
    alerts: list[Alert]  # every record, in order
    scores: list[Score]  # one for each event
    labels: dict[str, bool]  # whether each labelled event is a rumour
    summary: str

    def __repr__(self) -> str:
        return self.summary


def backtest(
    path: File,
    model: Models = "auto",
    *,
    threshold: float | None = None,
    deadline: str | timedelta | None = None,
    labels: File | None = None,
    verdicts: File | None = None,
    known_claims: File | None = None,
    report: File | None = None,
    stances: File | None = None,
    format: str = "auto",
    columns: Mapping[str, str] | None = None,
    timezone: str | tzinfo = "UTC",
    date_order: str | None = None,
    encoding: str = "utf-8",
) -> Backtest:
    """Scores an archive in time order. The arguments are the options of `rumorwatch replay`.

    What cannot be used of the archive is reported on standard error. Raises `UserError` or `OSError`.
    """
    settings = settings_of(ReplaySettings, **locals())
    check_archive(settings.path)
    alerts, scores, found = list[Alert](), list[Score](), dict[str, bool]()
    with explaining_missing_extras():
        summary = run_backtest(settings, alerts.extend, scores.append, found.__setitem__)
    return Backtest(alerts, scores, found, "\n".join(summary.lines()))
