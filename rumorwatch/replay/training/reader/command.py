"""`rumorwatch train-reader`: fine-tunes a transformer on roots, and only then fills the folder."""

import shutil
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from rumorwatch.core.errors import UserError
from rumorwatch.core.scoring.reader import NETWORK_FILE, TOKENIZER_FILE, load_reader
from rumorwatch.replay.loading import load_archive
from rumorwatch.replay.saving import check_destination
from rumorwatch.replay.training.fine_tuning import Classifier, fine_tune
from rumorwatch.replay.training.pretrained import load_pretrained
from rumorwatch.replay.training.reader.distilling import Lesson, targets_of
from rumorwatch.replay.training.reader.packing import (
    FourBitEmbeddings,
    keep_layers,
    pruned_tokenizer,
    to_onnx,
)
from rumorwatch.replay.training.reader.sampling import choose_lessons
from rumorwatch.replay.training.roots import Kind, RootText, language_codes, require_both_sides, root_texts
from rumorwatch.settings.models import TrainReaderSettings
from rumorwatch.worker.commands.display import counted, make_console

_OTHERS_PER_REVIEWED = 6
_PACES = 1.8, 0.4  # times the usual learning rate, in the main pass and in the review


def train_reader(args: TrainReaderSettings) -> None:
    check_destination(args.out, args.overwrite, (NETWORK_FILE, TOKENIZER_FILE))
    teacher = load_reader(args.teacher) if args.teacher else None
    if args.practice and not teacher:
        raise UserError("only a teacher can label the posts of --practice; add --teacher, or drop it")
    roots = _roots_in(args.paths, args)
    require_both_sides(roots)
    passes = _passes(roots, args)
    torch.manual_seed(args.seed)
    pretrained, network = load_pretrained(args.base, "--base")
    if args.layers:
        keep_layers(network, args.layers)
    tokenizer = pruned_tokenizer(pretrained.backend_tokenizer, network, roots)
    network.set_input_embeddings(FourBitEmbeddings(network.get_input_embeddings().weight))
    classifier = Classifier(network, len(Kind))
    targets = targets_of(passes, teacher)
    for seed in range(args.seed, args.seed + args.rounds):
        for lessons, (chances, hints), pace in zip(passes, targets, _PACES, strict=False):
            ids = [each.ids for each in tokenizer.encode_batch([lesson.wording for lesson in lessons])]
            fine_tune(classifier, ids, chances, seed, pace, hints)

    args.out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=args.out) as staging:
        Path(staging, NETWORK_FILE).write_bytes(to_onnx(classifier))
        Path(staging, TOKENIZER_FILE).write_bytes(tokenizer.to_str().encode())
        for name in (NETWORK_FILE, TOKENIZER_FILE):
            shutil.move(Path(staging, name), args.out / name)
    shown = args.rounds * sum(map(len, passes))
    make_console().print(
        f"Wrote a reader to {args.out}, after showing it {counted(shown, 'post')}. "
        f"Next, give the same archives to `rumorwatch train --reader {args.out}`."
    )


def _passes(roots: list[RootText], args: TrainReaderSettings) -> list[list[Lesson]]:
    """The main pass, and then any review."""
    learning = [root for root in roots if not root.validates]

    def chosen(count: int, seed: int) -> list[Lesson]:
        return [Lesson(wording, kind) for wording, kind in choose_lessons(learning, count, seed)]

    practice = [Lesson(root.wording, None) for root in _roots_in(args.practice or (), args)]
    passes = [chosen(args.posts, args.seed) + practice]
    if reviewed := _roots_in(args.review or (), args):
        others = chosen(_OTHERS_PER_REVIEWED * len(reviewed), args.seed + 1)
        passes.append(others + [Lesson(root.wording, root.kind, is_taught=False) for root in reviewed])
    return passes


def _roots_in(paths: Iterable[Path], args: TrainReaderSettings) -> list[RootText]:
    roots, wanted = root_texts([load_archive(path, args) for path in paths]), language_codes(args.languages)
    return [root for root in roots if not wanted or root.language in wanted]
