"""What a backtest counts as it goes, and prints at its end."""

import heapq
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import get_args

from rumorwatch.core.cases.alerts import Alert
from rumorwatch.core.cases.policy import AlertType
from rumorwatch.core.records.labels import count_reply_stances
from rumorwatch.core.records.posts import STANCES, rfc3339
from rumorwatch.core.session import Outcome
from rumorwatch.core.state.event_state import EventState
from rumorwatch.replay.backtest.recording import Recording
from rumorwatch.replay.report.collector import Totals
from rumorwatch.worker.commands.display import counted, describe_alert, inert, make_console

_SHOWN_ALERTS, _SHOWN_UNMET = 3, 10


class Summary:
    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self.seconds = 0.0
        self.posts = self.cases = self._cycles = 0
        self.alerts: Counter[str] = Counter()
        self.fates: Counter[str] = Counter()
        self.unmet: list[str] = []  # the events and claims that only verdicts name
        self._stances: Counter[str] = Counter()
        self._labelled: Counter[tuple[bool, bool]] = Counter()  # by label, and by whether it alerted
        self._strongest: list[Alert] = []

    def count_outcome(self, outcome: Outcome) -> None:
        self._cycles += len(outcome.outcomes.refused)
        self.alerts.update(alert.type for alert in outcome.alerts)
        raised = [alert for alert in outcome.alerts if alert.type == "raised"]
        self.cases += sum(alert.claim_events == 1 for alert in raised)
        self._strongest = heapq.nlargest(
            _SHOWN_ALERTS, self._strongest + raised, key=lambda each: each.confidence
        )
        self._stances.update(count_reply_stances(outcome.labels))

    def count_state(self, state: EventState) -> None:
        self.posts += state.posts
        if state.score:
            self.fates[f"scored by {state.score.model}"] += 1
        elif state.root:
            self.fates[f"unscored: no model for the language {state.root.language!r}"] += 1
        else:
            self.fates["unscored: no root"] += 1

    def count_label(self, is_rumour: bool, has_alerted: bool) -> None:
        self._labelled[is_rumour, has_alerted] += 1

    def scope(self) -> str:
        first, last = (rfc3339(at)[:10] for at in (self.recording.first_at, self.recording.last_at))
        return f"{counted(self.posts, 'post')} in {counted(self.fates.total(), 'event')}, {first} to {last}"

    def caveat(self) -> str:
        if not (trained_on := self.recording.trained_on):
            return ""
        return (
            f"The model was trained on {trained_on:,} of these events, so this flatters it. "
            "`rumorwatch evaluate` leaves them out."
        )

    def totals(self) -> Totals:
        return Totals(
            name=self.recording.name,
            scope=self.scope(),
            caveat=self.caveat(),
            fates=self.fates.most_common(),
            raised=self.alerts["raised"],
            cases=self.cases,
            first_at=self.recording.first_at,
            last_at=self.recording.last_at,
        )

    def lines(self) -> Iterator[str]:
        yield f"{inert(self.recording.name)}: {self.scope()}, replayed in {self.seconds:.1f} s."
        for fate, events in self.fates.most_common():
            yield f"  {counted(events, 'event')} {fate}"
        if self._cycles:
            yield f"  {counted(self._cycles, 'post')} left out for closing a cycle of replies"
        if self._stances:
            yield "Replies: " + ", ".join(f"{self._stances[name]:,} {name}" for name in STANCES)
        yield "Alerts: " + ", ".join(f"{self.alerts[kind]:,} {kind}" for kind in get_args(AlertType))
        if self.cases:
            yield f"  grouped by claim into {counted(self.cases, 'case')}"
        for is_rumour, noun in ((True, "rumour"), (False, "non-rumour")):
            hits = self._labelled[is_rumour, True]
            if total := hits + self._labelled[is_rumour, False]:
                yield f"  raised on {hits:,} of {counted(total, f'labelled {noun}')} ({hits / total:.1%})"
        if caveat := self.caveat():
            yield f"  {caveat}"
        if self.unmet:
            named = ", ".join(inert(each, 60) for each in self.unmet[:_SHOWN_UNMET])
            more = f" and {len(self.unmet) - _SHOWN_UNMET:,} more" if self.unmet[_SHOWN_UNMET:] else ""
            yield f"Verdicts had no effect on what this replay never met: {named}{more}"

    def print(self, report: Path | None) -> None:
        say = make_console().print
        for number, line in enumerate(self.lines()):
            say(line, style=None if number else "bold")
        if self._strongest:
            say("\nThe most confident (--alerts FILE writes them all):\n")
            for alert in self._strongest:
                say(describe_alert(alert))
        if report:
            say(f"Wrote {report}; open it in a browser.")
