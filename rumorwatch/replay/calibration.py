"""`rumorwatch calibrate`: a copy of a model with a team's own threshold and base rate."""

import math
from collections.abc import Sequence

from msgspec.structs import replace

from rumorwatch.core.cases.policy import to_confidence, to_log_odds
from rumorwatch.core.errors import UserError
from rumorwatch.core.scoring.catalogue import Catalogue, model_folders
from rumorwatch.core.scoring.folder import load_model
from rumorwatch.core.scoring.model import Model
from rumorwatch.replay.archive import Archive
from rumorwatch.replay.evaluation.scoring import score_to_the_end
from rumorwatch.replay.loading import load_archive
from rumorwatch.replay.saving import destinations, write_folder
from rumorwatch.replay.seen import fingerprint, load_seen, seen_claims
from rumorwatch.replay.threshold import days_spanned, threshold_for_count, threshold_for_rate
from rumorwatch.settings.models import DEFAULT_FALSE_ALARM_RATE, CalibrateSettings
from rumorwatch.worker.commands.display import counted, inert, make_console


def calibrate(args: CalibrateSettings) -> None:
    if args.path is None and (
        args.base_rate is None or args.alerts_per_day or args.false_alarm_rate is not None
    ):
        raise UserError("a threshold needs an archive; give its PATH, or only --base-rate")
    folders = model_folders(args.model)
    outs = destinations(folders, args.out, args.overwrite)
    models = [with_base_rate(load_model(folder), args.base_rate) for folder in folders]
    seen = [load_seen(folder) for folder in folders]

    notes = dict.fromkeys(models, "")
    if args.path and args.alerts_per_day:
        notes |= _by_alerts_per_day(
            models, load_archive(args.path, args), set().union(*seen), args.alerts_per_day
        )
    elif args.path:
        rate = DEFAULT_FALSE_ALARM_RATE if args.false_alarm_rate is None else args.false_alarm_rate
        notes |= _by_false_alarm_rate(models, load_archive(args.path, args), set().union(*seen), rate)

    console = make_console()
    for model, its_seen, out in zip(models, seen, outs, strict=True):
        write_folder(model, its_seen, out)
        card = model.card
        console.print(
            f"Wrote {model.version} to {out}: threshold {card.threshold}, base rate {card.base_rate:g}."
        )
        if args.path:
            console.print(
                "  " + (notes[model] or "The archive has no events for it, so it keeps its threshold.")
            )
    console.print(f"Use it with --model {args.out}")


def with_base_rate(model: Model, base_rate: float | None) -> Model:
    """Moves every confidence and the threshold alike, so the same events alert."""
    if base_rate is None:
        return model
    card, shift = model.card, to_log_odds(base_rate) - to_log_odds(model.card.base_rate)
    aim = model.aim | {"bias": model.aim["bias"] + shift}
    threshold = float(f"{to_confidence(to_log_odds(card.threshold) + shift):.12g}")
    return Model(replace(card, base_rate=base_rate, threshold=threshold), model.encoder, aim, model.stance)


def _by_false_alarm_rate(
    models: Sequence[Model], archive: Archive, seen: set[str], rate: float
) -> dict[Model, str]:
    labelled = [event for event in archive.events if event.is_rumour is not None]
    if not labelled:
        raise UserError(
            f'{inert(archive.name)} has no rumour labels; give events a "label", or use --alerts-per-day'
        )
    # A model is too sure of what it was trained on, which would set the threshold too low.
    unseen = [
        event for event, was_seen in zip(labelled, seen_claims(labelled, seen), strict=True) if not was_seen
    ]
    results = score_to_the_end(unseen, Catalogue(models, 1.0))
    needed, most, notes = max(math.ceil(1 / rate - 1 - 1e-9), 1) if rate else 1, 0, {}
    for model in models:
        rumours, others = (
            [r.peak_log_odds for r in results if r.model == model.version and r.event.is_rumour is label]
            for label in (True, False)
        )
        most = max(most, len(others))
        if len(others) >= needed:
            _set_threshold(model, threshold_for_rate(others, rate), archive, false_alarm_rate=rate)
            notes[model] = (
                f"{_reaching(others, model):,} of {counted(len(others), 'non-rumour')} reach it, "
                f"and {_reaching(rumours, model):,} of {counted(len(rumours), 'rumour')}."
            )
        elif others:
            notes[model] = (
                f"It has {len(others)} of the {needed} non-rumours it needs, so it keeps its threshold."
            )
    if most < needed:
        raise UserError(
            f"a false-alarm rate of {rate:g} needs {counted(needed, 'non-rumour')} in a model's language, "
            f"and there are {most} ({len(labelled) - len(unseen):,} events were seen in training); "
            "label more, or raise --false-alarm-rate"
        )
    return notes


def _by_alerts_per_day(
    models: Sequence[Model], archive: Archive, seen: set[str], per_day: float
) -> dict[Model, str]:
    """The models share the budget, by sharing one threshold."""
    starts = [event.posts[0].created_at for event in archive.events]
    days = days_spanned(starts)
    if (budget := math.floor(per_day * days)) < 1:
        raise UserError(
            f"the events of {inert(archive.name)} begin within {days * 24:.2g} hours, too short for "
            f"one alert at {per_day:g} a day; give a longer archive"
        )
    if (trained := sum(fingerprint(event) in seen for event in archive.events)) > len(starts) / 2:
        raise UserError(
            f"the model was trained on {trained:,} of these {len(starts):,} events, and scores new ones "
            "differently; give an archive of other days"
        )
    results = [result for result in score_to_the_end(archive.events, Catalogue(models, 1.0)) if result.model]
    if len(results) <= budget:
        raise UserError(
            f"{per_day:g} alerts a day come to {budget:,}, and only {len(results):,} events have a root in a "
            "model's language, so all would alert; lower --alerts-per-day, or give the whole feed"
        )
    threshold, notes = threshold_for_count([result.peak_log_odds for result in results], budget), {}
    for model in models:
        if peaks := [result.peak_log_odds for result in results if result.model == model.version]:
            _set_threshold(model, threshold, archive, alerts_per_day=per_day)
            alerts = _reaching(peaks, model)
            notes[model] = (
                f"{alerts:,} of {counted(len(peaks), 'event')} reach it: {alerts / days:,.1f} a day "
                f"over {days:,.1f} days."
            )
    return notes


def _set_threshold(
    model: Model,
    threshold: float,
    archive: Archive,
    false_alarm_rate: float | None = None,
    alerts_per_day: float | None = None,
) -> None:
    model.card = replace(
        model.card,
        threshold=threshold,
        false_alarm_rate=false_alarm_rate,
        alerts_per_day=alerts_per_day,
        calibrated_on=archive.name,
    )


def _reaching(peak_log_odds: Sequence[float], model: Model) -> int:
    least = to_log_odds(model.card.threshold)
    return sum(peak >= least for peak in peak_log_odds)
