"""`rumorwatch train`: reads the archives, trains, and only then puts the files in the folder."""

import re
from dataclasses import replace
from pathlib import Path

from rumorwatch.core.errors import UserError
from rumorwatch.core.scoring.card import Source
from rumorwatch.core.scoring.catalogue import BUNDLED, model_folders
from rumorwatch.core.scoring.folder import BUNDLE_FOLDER, load_model, reader_folder
from rumorwatch.core.scoring.reader import load_reader
from rumorwatch.replay.loading import load_archive
from rumorwatch.replay.measuring.tables import describe_figures
from rumorwatch.replay.saving import check_destination, destinations, write_folder
from rumorwatch.replay.seen import fingerprint, load_seen
from rumorwatch.replay.training.corpus import build_corpus
from rumorwatch.replay.training.recipe import Recipe, recipe_of
from rumorwatch.replay.training.roots import language_codes
from rumorwatch.replay.training.trainer import train_model
from rumorwatch.replay.training.tuning import LEAST_LABELS, tune
from rumorwatch.replay.training.two_stages.trainer import train_with_reader
from rumorwatch.settings.models import TrainSettings
from rumorwatch.worker.commands.display import counted, inert, make_console


def train(args: TrainSettings) -> None:
    name = re.sub(r"[^\w.-]", "_", args.out.resolve().name)[:64] or "model"
    if args.base:
        return _tune(args, name, args.base)
    check_destination(args.out, args.overwrite)
    recipe = replace(recipe_of(args, name), seed=args.seed)
    if args.primer:
        if not recipe.teacher:
            raise UserError("--primer is for the teacher; add --teacher, or drop it")
        primer = [event for path in args.primer for event in load_archive(path, args).events]
        recipe = replace(recipe, teacher=recipe.teacher._replace(primer=primer))
    if args.reader:
        return _train_with_reader(args, recipe, args.reader)
    if args.languages:
        raise UserError("--languages is for a model with a reader; add --reader, or drop it")
    corpus = build_corpus([load_archive(path, args) for path in args.paths], args.hold_out, args.seed)
    model = train_model(corpus, recipe)
    write_folder(model, map(fingerprint, corpus.events + corpus.background), args.out)

    console, card = make_console(), model.card
    console.print(f"Wrote model {model.version} to {args.out}, for {inert(', '.join(card.languages))}.")
    if corpus.independent_cases:
        of = counted(len(corpus.background), "ordinary post") if corpus.background else "the non-rumours"
        console.print(
            f"Threshold {card.threshold}, set for a false-alarm rate of {card.false_alarm_rate:.1%} on {of}."
        )
    else:
        console.print("The archives have no rumour labels, so this model gives stances and never alerts.")
    if not model.stance:
        console.print("The archives have no stance labels, so this model gives none.")
    elif card.teacher:
        console.print("The teacher saw every stance label, so only `rumorwatch evaluate` can measure stance.")
    console.print("Cross-validated, with each claim and story kept to one fold:\n")
    console.print(describe_figures(card.validation))


def _train_with_reader(args: TrainSettings, recipe: Recipe, choice: str) -> None:
    if args.profile == "paper" or args.hold_out:
        raise UserError(
            "--reader goes with neither --profile paper nor --hold-out; mark test events by `split`"
        )
    reader = load_reader(reader_folder(BUNDLE_FOLDER / choice) if choice in BUNDLED else Path(choice))
    model, events = train_with_reader(
        [load_archive(path, args) for path in args.paths], recipe, reader, language_codes(args.languages)
    )
    write_folder(model, map(fingerprint, events), args.out)
    say, card = make_console().print, model.card
    say(f"Wrote model {model.version} to {args.out}, for a false-alarm rate of {card.false_alarm_rate:.1%}.")
    for language in card.languages:
        say(f"  {inert(language)}: threshold {card.threshold_of(language)}")
    say("On the roots that were held out for validation:\n")
    say(describe_figures(card.validation))


def _tune(args: TrainSettings, name: str, choice: str) -> None:
    design = args.profile, args.word_vectors, args.teacher, args.primer, args.reader, args.languages
    if any(design) or args.hold_out or args.false_alarm_rate is not None:
        raise UserError("--from keeps the model's design and threshold; drop the other training options")
    folders = model_folders(choice)
    outs = destinations(folders, args.out, args.overwrite)
    bases, archives = list(map(load_model, folders)), [load_archive(path, args) for path in args.paths]
    by_id = {event.id: event for archive in archives for event in archive.events if event.is_rumour is None}
    by_id |= {
        event.id: event for archive in archives for event in archive.events if event.is_rumour is not None
    }
    events = [event for event in by_id.values() if event.split != "test"]
    names = [name] if len(bases) == 1 else [f"{name[:40]}-{base.card.name}"[:64] for base in bases]
    results = [tune(base, events, own, args.seed) for base, own in zip(bases, names, strict=True)]
    if not any(results):
        raise UserError(f"tuning needs {LEAST_LABELS} labelled events in a model's language; give --labels")

    say = make_console().print
    for base, folder, out, tuned in zip(bases, folders, outs, results, strict=True):
        if not tuned:
            write_folder(base, load_seen(folder), out)
            say(f"Copied {base.version} to {out}: it has under {LEAST_LABELS} labelled events.")
            continue
        count, posts = len(tuned.events), sum(len(event.posts) for event in tuned.events)
        source = Source(
            name=", ".join(archive.name for archive in archives),
            events=count,
            posts=posts,
            rumour_labels=count,
            stance_labels=0,
            events_held_out=len(by_id) - len(events),
        )
        tuned.model.card.trained_on = [*base.card.trained_on, source]
        write_folder(tuned.model, load_seen(folder) | set(map(fingerprint, tuned.events)), out)
        say(f"Wrote model {tuned.model.version} to {out}: {base.version} tuned on {counted(count, 'event')}.")
        say("  On those events, with each claim held out of the tuning that scored it:")
        kinds = "missed rumours", "false alarms"
        for kind, before, after in zip(kinds, tuned.errors_before, tuned.errors_after, strict=True):
            say(f"    {kind}: {before:,} before, {after:,} after")
    say(f"Try it with `rumorwatch replay PATH --model {args.out} --report FILE.html` on other days' posts.")
