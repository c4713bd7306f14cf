"""`rumorwatch train`: reads the archives, trains, and only then puts the files in the folder."""

import re
from argparse import Namespace
from dataclasses import replace

from rumorwatch.replay.evaluation.tables import describe_figures
from rumorwatch.replay.loading import load_archive
from rumorwatch.replay.saving import check_destination, write_folder
from rumorwatch.replay.seen import fingerprint
from rumorwatch.replay.training.corpus import build_corpus
from rumorwatch.replay.training.recipe import recipe_of
from rumorwatch.replay.training.trainer import train_model
from rumorwatch.worker.display import inert, make_console


def train(args: Namespace) -> None:
    check_destination(args.out, args.overwrite)
    name = re.sub(r"[^\w.-]", "_", args.out.resolve().name)[:64] or "model"
    recipe = replace(recipe_of(args, name), seed=args.seed)
    corpus = build_corpus([load_archive(path) for path in args.paths], args.hold_out, args.seed)
    model = train_model(corpus, recipe)
    write_folder(model, map(fingerprint, corpus.events), args.out)

    console, card = make_console(), model.card
    console.print(f"Wrote model {model.version} to {args.out}, for {inert(', '.join(card.languages))}.")
    if corpus.independent_cases:
        console.print(
            f"Threshold {card.threshold}, set for a false-alarm rate of {card.false_alarm_rate:.1%}."
        )
    else:
        console.print("The archives have no rumour labels, so this model gives stances and never alerts.")
    if not model.stance:
        console.print("The archives have no stance labels, so this model gives none.")
    elif card.teacher:
        console.print("The teacher saw every stance label, so only `rumorwatch evaluate` can measure stance.")
    console.print("Cross-validated, with each claim and story kept to one fold:\n")
    console.print(describe_figures(card.validation))
