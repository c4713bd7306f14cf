"""`rumorwatch evaluate`: how well a model does on the part of an archive that it has never seen."""

from argparse import Namespace
from collections.abc import Mapping

import msgspec

from rumorwatch.core.catalogue import open_catalogue
from rumorwatch.core.errors import UserError
from rumorwatch.core.posts import STANCES
from rumorwatch.replay.archive import Event
from rumorwatch.replay.claims import claim_groups
from rumorwatch.replay.loading import load_archive
from rumorwatch.replay.measures import (
    DEADLINES_S,
    alert_figures,
    detection_figures,
    score_events,
    stance_figures,
)
from rumorwatch.replay.seen import fingerprint, seen_by
from rumorwatch.worker.display import counted, inert, make_console

_LEAST_UNSEEN_SHARE = 0.02  # fewer are stragglers, not a sample of the archive
_ALERT_LINES = {
    "recall": "  rumours that raised an alert: {:.1%}",
    "false_alarm_rate": "  non-rumours that raised one: {:.1%}",
    "small_talk_alarm_rate": "  lone posts of small talk that raised one: {:.1%}",
    "median_minutes_to_alert": "  median time from a rumour's root to its alert: {:.1f} min",
}


def evaluate(args: Namespace) -> None:
    catalogue = open_catalogue(args.model, args.threshold)
    seen = seen_by(args.model)
    archive = load_archive(args.path)
    labelled = [event for event in archive.events if event.is_rumour is not None or event.stances]
    if not labelled:
        raise UserError(f'{args.path} has no labels; give its events a "label" or its posts a "stance"')
    events, split = _unseen(labelled, seen)
    if not events:
        raise UserError(
            f"the model was trained on nearly all labelled claims in {args.path}, so no score is honest; "
            "see `validation` in its model.json, or train with --hold-out 0.2"
        )

    results = score_events(events, catalogue)
    figures = detection_figures(results) | alert_figures(results) | stance_figures(results)
    unscored = sum(result.model is None for result in results)
    models = sorted({result.model for result in results if result.model})
    if not models:
        raise UserError(
            f"no event in {args.path} has a root in a language of the model; choose another --model"
        )
    if args.json:
        report = {"archive": archive.name, "models": models, "split": split, "events": len(events)}
        report |= {"events_left_out": len(labelled) - len(events), "events_unscored": unscored}
        print(msgspec.json.encode(report | figures).decode())
        return
    console = make_console()
    console.print(f"{inert(archive.name)}, by {' and '.join(models)}: {split}.")
    console.print(
        f"{len(events):,} of {counted(len(labelled), 'labelled event')}; {unscored:,} had no model or root."
    )
    console.print(describe_figures(figures))


def _unseen(events: list[Event], seen: set[str]) -> tuple[list[Event], str]:
    if published := [event for event in events if event.split == "test"]:
        unseen = [event for event in published if fingerprint(event) not in seen]
        return unseen, "its published test split, less any event seen in training"
    trained = [fingerprint(event) in seen for event in events]
    if not any(trained):
        return events, "all events, since training saw none of their roots"
    claims = claim_groups([event.posts[0].text for event in events]).tolist()
    trained_claims = {claim for claim, was_seen in zip(claims, trained, strict=True) if was_seen}
    unseen = [event for event, claim in zip(events, claims, strict=True) if claim not in trained_claims]
    if len(unseen) < _LEAST_UNSEEN_SHARE * len(events):
        unseen = []
    return unseen, "only the claims that training never saw"


def describe_figures(figures: Mapping[str, float]) -> str:
    lines = []
    if "rumours" in figures:
        lines.append(f"  {'':<10}" + "".join(f"{deadline:>7}" for deadline in DEADLINES_S))
        for key, title in (("accuracy", "accuracy"), ("macro_f1", "macro-F1"), ("auc", "AUC")):
            if f"{key}_end" in figures:
                lines.append(
                    f"  {title:<10}" + "".join(f"{figures[f'{key}_{at}']:7.3f}" for at in DEADLINES_S)
                )
    lines += [line.format(figures[key]) for key, line in _ALERT_LINES.items() if key in figures]
    if "stance_posts" in figures:
        by_class = ", ".join(f"{stance} {figures[f'stance_f1_{stance}']:.3f}" for stance in STANCES)
        lines.append(
            f"  stance of {figures['stance_posts']:,.0f} posts: accuracy {figures['stance_accuracy']:.3f}, "
            f"macro-F1 {figures['stance_macro_f1']:.3f} ({by_class})"
        )
    return "\n".join(lines)
