"""`rumorwatch calibrate`: a copy of a model with a team's own threshold and base rate."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from rumorwatch.core.errors import UserError
from rumorwatch.core.scoring.catalogue import Catalogue, open_models
from rumorwatch.core.scoring.model import Model
from rumorwatch.core.scoring.odds import to_confidence, to_log_odds
from rumorwatch.replay.archive import Archive
from rumorwatch.replay.loading import load_archive
from rumorwatch.replay.measuring.scoring import Result, score_to_the_end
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
    folders, loaded = zip(*open_models(args.model).items(), strict=True)
    outs = destinations(folders, args.out, args.overwrite)
    models = [with_base_rate(model, args.base_rate) for model in loaded]
    seen = [load_seen(folder) for folder in folders]

    notes = dict.fromkeys(models, "")
    if args.path and args.alerts_per_day:
        notes |= _by_alerts_per_day(
            models, load_archive(args.path, args), set().union(*seen), args.alerts_per_day
        )
    elif args.path:
        notes |= _by_false_alarm_rate(
            models, load_archive(args.path, args), set().union(*seen), args.false_alarm_rate
        )

    console = make_console()
    for model, its_seen, out in zip(models, seen, outs, strict=True):
        write_folder(model, its_seen, out)
        card = model.card
        thresholds = ", ".join(f"{own} for {inert(code)}" for code, own in card.thresholds.items())
        thresholds = thresholds or str(card.threshold)
        console.print(
            f"Wrote {model.version} to {out}: threshold {thresholds}, base rate {card.base_rate:g}."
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

    def moved(threshold: float) -> float:
        return float(f"{to_confidence(to_log_odds(threshold) + shift):.12g}")

    thresholds = {language: moved(own) for language, own in card.thresholds.items()}
    card = replace(card, base_rate=base_rate, threshold=moved(card.threshold), thresholds=thresholds)
    aim = model.aim | {"bias": model.aim["bias"] + shift}
    return Model(card, model.encoder, aim, model.stance, model.reader)


def _by_false_alarm_rate(
    models: Sequence[Model], archive: Archive, seen: set[str], rate: float | None
) -> dict[Model, str]:
    """Each language that has enough events gets a threshold of its own. An unlabelled archive is a feed."""
    labelled = [event for event in archive.events if event.is_rumour is not None]
    if not labelled and rate is None:
        raise UserError(
            f'{inert(archive.name)} has no rumour labels; give events a "label", or use --alerts-per-day, '
            "or --false-alarm-rate for the share of these events that may alert"
        )
    rate = DEFAULT_FALSE_ALARM_RATE if rate is None else rate
    events, kind = (labelled, "non-rumour") if labelled else (archive.events, "ordinary post")
    # A model is too sure of what it was trained on, which would set the threshold too low.
    were_seen = seen_claims(events, seen) if labelled else [fingerprint(event) in seen for event in events]
    unseen = [event for event, was_seen in zip(events, were_seen, strict=True) if not was_seen]
    results = score_to_the_end(unseen, Catalogue(models, 1.0))
    needed, most, notes = max(math.ceil(1 / rate - 1 - 1e-9), 1) if rate else 1, 0, {}
    for model in models:
        lines = []
        for own in _by_language(model, results, needed):
            rumours, others = ([r for r in own if bool(r.event.is_rumour) is side] for side in (True, False))
            most, languages = max(most, len(others)), sorted({result.language for result in own})
            if len(others) >= needed:
                threshold = threshold_for_rate([result.peak_log_odds for result in others], rate)
                _set_threshold(model, languages, threshold, archive, false_alarm_rate=rate)
                line = f"{_reaching(others, threshold):,} of {counted(len(others), kind)} reach it"
                of_rumours = f", and {_reaching(rumours, threshold):,} of {counted(len(rumours), 'rumour')}."
                line += of_rumours if labelled else "."
            else:
                line = f"It has {len(others)} of the {needed} {kind}s it needs, so it keeps its threshold."
            lines.append(f"{inert(', '.join(languages))}: {line}" if len(model.card.languages) > 1 else line)
        notes[model] = "\n  ".join(lines)
    if most < needed:
        raise UserError(
            f"a false-alarm rate of {rate:g} needs {counted(needed, kind)} in a model's language, "
            f"and there are {most} ({len(events) - len(unseen):,} events were seen in training); "
            f"{'label' if labelled else 'add'} more, or raise --false-alarm-rate"
        )
    return notes


def _by_language(model: Model, results: Sequence[Result], needed: int) -> list[list[Result]]:
    """The model's results for each language that has enough non-rumours, and then those of all others."""
    own = [result for result in results if result.model == model.version]
    counts = Counter(result.language for result in own if not result.event.is_rumour)
    apart = [
        code for code in model.card.languages if counts[code] >= needed and len(model.card.languages) > 1
    ]
    groups = [[result for result in own if result.language == code] for code in apart]
    return list(filter(None, [*groups, [result for result in own if result.language not in apart]]))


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
        if own := [result for result in results if result.model == model.version]:
            _set_threshold(
                model, {result.language for result in own}, threshold, archive, alerts_per_day=per_day
            )
            alerts = _reaching(own, threshold)
            notes[model] = (
                f"{alerts:,} of {counted(len(own), 'event')} reach it: {alerts / days:,.1f} a day "
                f"over {days:,.1f} days."
            )
    return notes


def _set_threshold(
    model: Model,
    languages: Iterable[str],
    threshold: float,
    archive: Archive,
    false_alarm_rate: float | None = None,
    alerts_per_day: float | None = None,
) -> None:
    card = model.card
    by_language = {code: card.threshold_of(code) for code in card.languages}
    by_language |= {code: threshold for code in languages if code in by_language}
    model.card = replace(
        card,
        threshold=threshold if len(card.languages) == 1 else min(by_language.values()),
        thresholds=by_language if len(card.languages) > 1 else {},
        false_alarm_rate=false_alarm_rate,
        alerts_per_day=alerts_per_day,
        calibrated_on=archive.name,
    )


def _reaching(results: Sequence[Result], threshold: float) -> int:
    least = to_log_odds(threshold)
    return sum(result.peak_log_odds >= least for result in results)
