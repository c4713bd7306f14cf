"""Both stages in memory, fed by the caller."""

import time
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import datetime, tzinfo
from os import PathLike
from pathlib import Path
from typing import Literal

from rumorwatch.core.cases.alerts import Alert, Explanation
from rumorwatch.core.cases.lookup import explain_stored
from rumorwatch.core.errors import BadPost, UserError
from rumorwatch.core.matching.known import KnownClaim
from rumorwatch.core.records.accounts import DeletedAccount
from rumorwatch.core.records.posts import Entry, Loose
from rumorwatch.core.records.verdicts import Decision, Review, decode_verdict
from rumorwatch.core.scoring.catalogue import open_catalogue
from rumorwatch.core.session import Session
from rumorwatch.extras import explaining_missing_extras
from rumorwatch.library.accounts import Accounts
from rumorwatch.library.arguments import File, Models, settings_of
from rumorwatch.library.records import Record, as_json
from rumorwatch.replay.backtest.scores import Score, score_of
from rumorwatch.settings.formats import FormatSettings
from rumorwatch.settings.models import ModelSettings, ThresholdSettings
from rumorwatch.worker.formats import dialect_of
from rumorwatch.worker.known_claims.files import parse_known_claims, read_known_claims
from rumorwatch.worker.known_claims.keeping import put_claims


class _DetectorSettings(ModelSettings, ThresholdSettings, FormatSettings):
    pass


class Detector:
    """Gives the alerts that a worker would give for the same records. It is for one thread at a time.

    It forgets nothing, so its memory grows with the posts. The arguments are the options of `rumorwatch run`.
    """

    def __init__(
        self,
        model: Models = "auto",
        *,
        threshold: float | None = None,
        known_claims: File | Iterable[Record] | None = None,
        format: str = "auto",
        columns: Mapping[str, str] | None = None,
        timezone: str | tzinfo = "UTC",
        date_order: str | None = None,
    ) -> None:
        settings = settings_of(
            _DetectorSettings,
            model=model,
            threshold=threshold,
            format=format,
            columns=columns,
            timezone=timezone,
            date_order=date_order,
        )
        self.skipped: Counter[str] = Counter()  # records that were sound but not scored, by reason
        self.rejected: list[BadPost] = []
        self._accounts = Accounts()
        self._dialect = dialect_of(settings)
        with explaining_missing_extras():
            self._session = Session(open_catalogue(settings.model, settings.threshold))
        if known_claims is not None:
            put_claims(_claims_in(known_claims), self._session.case_store, self._session.case_store.write)

    def feed(
        self, posts: Record | Iterable[Record], *, errors: Literal["raise", "skip"] = "raise"
    ) -> list[Alert]:
        """Takes one record or many, as dicts or JSON, and returns the alerts that they cause.

        An unusable record raises `BadPost` before any is applied. `errors="skip"` puts it in `rejected`.
        """
        if errors not in ("raise", "skip"):
            raise ValueError(f'errors must be "raise" or "skip", not {errors!r}')
        entries: list[Entry | Loose | DeletedAccount] = []
        skipped: Counter[str] = Counter()
        for index, record in enumerate([posts] if isinstance(posts, Mapping | str | bytes) else posts):
            try:
                items = self._dialect.read(as_json(record))
            except BadPost as error:
                items = [error]
            for item in items:
                if isinstance(item, BadPost):
                    problem = BadPost(item.reason, f"the record at index {index}: {item}")
                    if errors == "raise":
                        raise problem
                    self.rejected.append(problem)
                elif isinstance(item, str):
                    skipped[item] += 1
                else:
                    entries.append(item)
        self.skipped += skipped
        return self._apply(self._accounts.entries(entries))

    def verdict(
        self,
        verdict: Decision,
        *,
        event_id: str | int | None = None,
        claim_id: str | None = None,
        at: datetime | str | float | None = None,
        reviewer: str | None = None,
        note: str | None = None,
    ) -> list[Alert]:
        """Confirms or dismisses an event or a claim, or undoes that. Returns the alerts that follow."""
        subject = {"event_id": event_id, "claim_id": claim_id}
        record = {"verdict": verdict, **subject, "at": at, "reviewer": reviewer, "note": note}
        return self._apply([decode_verdict(as_json(record), time.time())])

    def score(self, event_id: str | int) -> Score:
        """Where the event stands, whether or not it has alerted. Raises `KeyError` if it has no posts."""
        for result in self._session.results([str(event_id)]):
            return score_of(result)
        raise KeyError(event_id)

    def scores(self) -> list[Score]:
        return list(map(score_of, self._session.results()))

    def explain(self, event_id: str | int) -> Explanation | None:
        """Why it stands there. None if it has no score. Raises `KeyError` if it has no posts."""
        if not (found := explain_stored(self._session.store, self._session.catalogue, str(event_id))):
            raise KeyError(event_id)
        return found[1]

    def _apply(self, stream: Iterable[Entry | Loose | Review]) -> list[Alert]:
        alerts, refused = [], []
        for outcome in self._session.feed(stream):
            alerts += outcome.alerts
            self.skipped += outcome.outcomes.skipped
            refused += [
                BadPost(why.reason, f"post {post.id!r}: {why}") for post, why in outcome.outcomes.refused
            ]
        if refused:  # only applying shows a cycle of replies, and an exception would lose the alerts
            self.rejected += refused
            warnings.warn(f"left out {refused[0]}; see `Detector.rejected`", stacklevel=3)
        return alerts


def _claims_in(source: File | Iterable[Record]) -> list[KnownClaim]:
    if isinstance(source, str | PathLike):
        return read_known_claims(Path(source))
    if not (records := [source] if isinstance(source, Mapping) else list(source)):
        return []
    claims, skipped = parse_known_claims(b"\n".join(map(as_json, records)), "known_claims")
    if skipped:
        raise UserError(skipped[0])
    return claims
