"""`rumorwatch train-reader`: fine-tunes a transformer on roots, and only then fills the folder."""

import shutil
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from rumorwatch.core.scoring.reader import NETWORK_FILE, TOKENIZER_FILE
from rumorwatch.replay.loading import load_archive
from rumorwatch.replay.saving import check_destination
from rumorwatch.replay.training.fine_tuning import Classifier, fine_tune
from rumorwatch.replay.training.pretrained import load_pretrained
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
_PACE, _REVIEW_PACE = 1.8, 0.4  # times the usual learning rate


def train_reader(args: TrainReaderSettings) -> None:
    check_destination(args.out, args.overwrite, (NETWORK_FILE, TOKENIZER_FILE))
    roots, reviewed = _roots_in(args.paths, args), _roots_in(args.review or (), args)
    require_both_sides(roots)
    torch.manual_seed(args.seed)
    pretrained, network = load_pretrained(args.base, "--base")
    if args.layers:
        keep_layers(network, args.layers)
    tokenizer = pruned_tokenizer(pretrained.backend_tokenizer, network, roots)
    network.set_input_embeddings(FourBitEmbeddings(network.get_input_embeddings().weight))
    learning = [root for root in roots if not root.validates]
    passes = [(choose_lessons(learning, args.posts, args.seed), _PACE)]
    if reviewed:
        others = choose_lessons(learning, _OTHERS_PER_REVIEWED * len(reviewed), args.seed + 1)
        passes.append((others + [(root.wording, root.kind) for root in reviewed], _REVIEW_PACE))
    classifier = Classifier(network, len(Kind))
    for lessons, pace in passes:
        ids = [each.ids for each in tokenizer.encode_batch([text for text, _ in lessons])]
        fine_tune(classifier, ids, [kind for _, kind in lessons], args.seed, pace)

    args.out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=args.out) as staging:
        Path(staging, NETWORK_FILE).write_bytes(to_onnx(classifier))
        Path(staging, TOKENIZER_FILE).write_bytes(tokenizer.to_str().encode())
        for name in (NETWORK_FILE, TOKENIZER_FILE):
            shutil.move(Path(staging, name), args.out / name)
    shown = sum(len(lessons) for lessons, _ in passes)
    make_console().print(
        f"Wrote a reader to {args.out}, after showing it {counted(shown, 'post')}. "
        f"Next, give the same archives to `rumorwatch train --reader {args.out}`."
    )


def _roots_in(paths: Iterable[Path], args: TrainReaderSettings) -> list[RootText]:
    roots, wanted = root_texts([load_archive(path, args) for path in paths]), language_codes(args.languages)
    return [root for root in roots if not wanted or root.language in wanted]
