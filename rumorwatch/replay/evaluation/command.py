"""`rumorwatch evaluate`: how well a model does on events that it has never seen."""

from dataclasses import replace
from typing import Any

import msgspec

from rumorwatch.core.errors import UserError
from rumorwatch.core.scoring.catalogue import open_catalogue
from rumorwatch.replay.archive import Archive, Event, has_labels, is_background
from rumorwatch.replay.evaluation.report import build_report
from rumorwatch.replay.evaluation.trials import Trial, try_afresh, try_finished
from rumorwatch.replay.loading import load_archive
from rumorwatch.replay.measuring.tables import describe_figures
from rumorwatch.replay.seen import seen_by
from rumorwatch.replay.training.recipe import recipe_of
from rumorwatch.settings.models import EvaluateSettings
from rumorwatch.worker.commands.display import counted, inert, make_console

_TRAINING_OPTIONS = ("profile", "seeds", "false_alarm_rate", "word_vectors", "teacher")


def evaluate(args: EvaluateSettings) -> None:
    archive, trial = _run_trial(args)
    if not any(result.model for result in trial.runs[0]):
        raise UserError(
            f"no event in {inert(archive.name)} has a root in a language of the model; choose another --model"
        )
    report: dict[str, Any] = {
        "archive": archive.name,
        "events_left_out": len(archive.events) - len(trial.runs[0]),
    }
    report |= build_report(trial, args.base_rate)
    if trial.seen_in_training:
        make_console(stderr=True).print(
            f"TRAINED ON THESE EVENTS: the model saw {trial.seen_in_training:,} of the {report['events']:,}, "
            "or copies of them, so these figures say nothing about new ones. For a fair test, give --split "
            "without --model.",
            style="bold red",
        )
    if args.json:
        print(msgspec.json.encode(report).decode())
        return
    console, models = make_console(), report["models"]
    by = " and ".join(models) if len(models) <= 2 else counted(len(models), "model")
    scope = "events seen in training, so not a fair test" if trial.seen_in_training else trial.description
    mean = f"; the mean of {len(trial.runs)} seeds" if len(trial.runs) > 1 else ""
    console.print(f"{inert(archive.name)}, by {by}: {scope}{mean}.")
    console.print(
        f"{report['events']:,} of {counted(len(archive.events), 'labelled event')}; "
        f"{report['events_unscored']:,} had no model or root.\n"
    )
    console.print(describe_figures(report))


def _run_trial(args: EvaluateSettings) -> tuple[Archive, Trial]:
    training = [name.replace("_", "-") for name in _TRAINING_OPTIONS if getattr(args, name) is not None]
    if training and args.model:
        raise UserError(f"--{training[0]} trains a new model, and --model names a finished one; drop either")
    if training or (args.split and not args.model):
        recipe = recipe_of(args, "trial")
        archive, ordinary = _labelled_events(args)
        recipes = [replace(recipe, seed=seed) for seed in range(args.seeds or 1)]
        return archive, try_afresh(archive, ordinary, args.split, recipes, args.threshold)
    model = args.model or "auto"
    catalogue, seen = open_catalogue(model, args.threshold), seen_by(model)
    archive, _ = _labelled_events(args)
    return archive, try_finished(archive.events, args.split, catalogue, seen)


def _labelled_events(args: EvaluateSettings) -> tuple[Archive, set[str]]:
    """All archives as one, and the ids of the ordinary events, which count as non-rumours."""
    archives = [load_archive(path, args) for path in args.paths]
    if all(map(is_background, archives)):
        raise UserError(f'{args.paths[0]} has no labels; give its events a "label" or its posts a "stance"')
    events: dict[str, Event] = {}
    ordinary = set()
    for archive in archives:
        if is_background(archive):
            own = [replace(event, is_rumour=False) for event in archive.events if event.id not in events]
            ordinary |= {event.id for event in own}
        else:
            own = list(filter(has_labels, archive.events))
        for event in own:
            if events.setdefault(event.id, event).posts[0].text != event.posts[0].text:
                raise UserError(f"two archives have different events with the id {event.id!r}; rename one")
            event.source = event.source or archive.name
    name = ", ".join(archive.name for archive in archives)
    return replace(archives[0], name=name, events=list(events.values())), ordinary
