"""What claims, verdicts and tuning gain on CED, replayed in time order.

    python -m bench.cases ced.tar.xz

A model is trained on the earliest 40% of the events, on which the rules of matching were also chosen. Every
figure is of later events. The reviewer is simulated: a day after an event's first alert, its label becomes a
verdict.
"""

import argparse
import heapq
import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from rumorwatch.core.cases.alerts import Alert
from rumorwatch.core.records.verdicts import Verdict
from rumorwatch.core.scoring.catalogue import Catalogue
from rumorwatch.core.scoring.folder import load_model, save_model
from rumorwatch.core.scoring.model import Model
from rumorwatch.core.session import Session
from rumorwatch.replay.archive import Archive, Event
from rumorwatch.replay.measuring.scoring import score_to_the_end
from rumorwatch.replay.readers import read_archive
from rumorwatch.replay.threshold import threshold_for_count
from rumorwatch.replay.training.corpus import build_corpus
from rumorwatch.replay.training.recipe import Recipe
from rumorwatch.replay.training.trainer import train_model
from rumorwatch.replay.training.tuning import tune

DAY_S = 86_400


def replay(
    model: Model, events: Sequence[Event], reviewed: bool, threshold: float | None = None
) -> dict[str, Alert]:
    """Each event's first alert. No batch spans more than a day, so a verdict is never late."""
    session, labels = Session(Catalogue([model], threshold)), {event.id: event.is_rumour for event in events}
    posts, raised, due, start = Archive("", list(events)).stream(), {}, [], 0
    while start < len(posts):
        now, stop = posts[start].created_at, start + 1
        verdicts = [heapq.heappop(due)[2] for _ in range(sum(each[0] <= now for each in due))]
        until = min(now + DAY_S, due[0][0] if due else now + DAY_S)
        while stop < len(posts) and posts[stop].created_at < until:
            stop += 1
        for outcome in session.feed([*verdicts, *posts[start:stop]]):
            for alert in (each for each in outcome.alerts if each.type == "raised"):
                raised[alert.event_id], at = alert, time_of(alert) + DAY_S
                decision = "confirmed" if labels[alert.event_id] else "dismissed"
                if reviewed:
                    heapq.heappush(due, (at, alert.event_id, Verdict(decision, at, alert.event_id)))
        start = stop
    return raised


def time_of(alert: Alert) -> float:
    return datetime.fromisoformat(alert.at).timestamp()


def report(name: str, events: Sequence[Event], raised: dict[str, Alert]) -> None:
    rumours, others = ([each for each in events if each.is_rumour is label] for label in (True, False))
    hits = [(raised[each.id], each.posts[0].created_at) for each in rumours if each.id in raised]
    waits_s = [time_of(alert) - start for alert, start in hits]
    print(
        f"  {name:22} recall {len(hits) / len(rumours):5.1%}, "
        f"on the first post {sum(alert.posts == 1 for alert, _ in hits) / len(rumours):5.1%}, "
        f"within 15 min {sum(wait <= 900 for wait in waits_s) / len(rumours):5.1%}; "
        f"median wait {statistics.median(waits_s) / 60:.1f} min; "
        f"false alarms {sum(each.id in raised for each in others)} of {len(others)}"
    )


def report_claims(events: Sequence[Event], raised: dict[str, Alert]) -> None:
    labels = defaultdict(list)
    for event in events:
        if event.id in raised:
            labels[raised[event.id].claim_id].append(event.is_rumour)
    merged = [each for each in labels.values() if len(each) > 1]
    mixed = sum(len(set(each)) > 1 for each in merged)
    print(
        f"  {len(raised):,} alerted events make {len(labels):,} cases, "
        f"{1 - len(labels) / len(raised):.1%} fewer; "
        f"{mixed} mix labels: {mixed / len(labels):.2%} of all, "
        f"{mixed / len(merged):.2%} of the {len(merged)} merged"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", type=Path)
    parser.add_argument("--cache", type=Path, help="a folder to keep the trained model in")
    parser.add_argument("--claims-only", action="store_true", help="leave out verdicts and tuning")
    args = parser.parse_args()
    archive = read_archive(args.archive)
    cut = int(0.4 * len(archive.events))
    if args.cache and args.cache.exists():
        model = load_model(args.cache)
    else:
        early = replace(archive, events=archive.events[:cut])
        model = train_model(build_corpus([early], 0, 0), Recipe("early"), measure=False)
        if args.cache:
            save_model(model, args.cache)

    later = archive.events[cut:]
    plain = replay(model, later, reviewed=False)
    print(f"Claims, among the {len(later):,} later events")
    report_claims(later, plain)
    if args.claims_only:
        return
    judged = replay(model, later, reviewed=True)
    print("Verdicts, a day late")
    report("without", later, plain)
    report("with", later, judged)

    middle, last = later[: len(later) // 2], later[len(later) // 2 :]
    known = {id_ for id_, alert in judged.items() if time_of(alert) + DAY_S < last[0].posts[0].created_at}
    print(f"Tuning on the first half of those, measured with no verdicts on the last {len(last):,}")
    report("as trained", last, replay(model, last, reviewed=False))
    others = [event for event in last if not event.is_rumour]
    peaks = [result.peak_log_odds for result in score_to_the_end(others, Catalogue([model], 1.0))]
    for name, labelled in (("its verdicts", known), ("all its labels", {event.id for event in middle})):
        events = [event if event.id in labelled else replace(event, is_rumour=None) for event in middle]
        tuned = tune(model, events, "tuned", 0)
        raised = replay(tuned.model, last, reviewed=False)
        report(f"{name} ({len(tuned.events)})", last, raised)
        # How much of that a lower threshold alone would give, at the same price.
        threshold = threshold_for_count(peaks, sum(each.id in raised for each in others))
        report("  untuned, as lenient", last, replay(model, last, reviewed=False, threshold=threshold))


if __name__ == "__main__":
    main()
