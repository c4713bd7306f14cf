"""`rumorwatch train`: reads the archives, trains, and only then puts the files in the folder."""

import re
import shutil
from argparse import Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

from rumorwatch.core.errors import UserError
from rumorwatch.core.folder import CARD_FILE, WEIGHTS_FILE, save_model
from rumorwatch.replay.evaluation import describe_figures
from rumorwatch.replay.loading import load_archive
from rumorwatch.replay.seen import SEEN_FILE, save_seen
from rumorwatch.replay.training.corpus import build_corpus
from rumorwatch.replay.training.trainer import train_model
from rumorwatch.replay.training.word_vectors import load_word_vectors
from rumorwatch.worker.display import inert, make_console

_FILES = (WEIGHTS_FILE, SEEN_FILE, CARD_FILE)


def train(args: Namespace) -> None:
    out: Path = args.out.resolve()
    if not args.overwrite and any((out / name).exists() for name in _FILES):
        raise UserError(f"{args.out} already holds a model; choose another --out, or add --overwrite")
    if out.exists() and not out.is_dir():
        raise UserError(f"{args.out} is a file; give --out a folder")
    word_vectors = load_word_vectors(args.word_vectors) if args.word_vectors else None
    archives = [load_archive(path) for path in args.paths]
    corpus = build_corpus(archives, args.hold_out, args.seed)
    meanings = dict.fromkeys(archive.rumour_means for archive in archives if archive.rumour_means)
    name = re.sub(r"[^\w.-]", "_", out.name)[:64] or "model"

    out.mkdir(parents=True, exist_ok=True)  # before training, to learn early of a place that is not writable
    with TemporaryDirectory(dir=out) as staging:
        model = train_model(
            corpus, word_vectors, name, "; or ".join(meanings), args.false_alarm_rate, args.seed
        )
        save_model(model, Path(staging))
        save_seen(corpus.events, Path(staging))
        for file in _FILES:
            shutil.move(Path(staging, file), out / file)

    console, card = make_console(), model.card
    console.print(f"Wrote model {model.version} to {args.out}, for {inert(', '.join(card.languages))}.")
    console.print(f"Threshold {card.threshold}, set for a false-alarm rate of {card.false_alarm_rate:.1%}.")
    if not model.stance:
        console.print("The archives have no stance labels, so this model gives none.")
    console.print("Cross-validated, with each claim and story kept to one fold:")
    console.print(describe_figures(card.validation))
