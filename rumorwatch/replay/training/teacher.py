"""A transformer, fine-tuned on the stance labels, that labels the replies which have none.

The n-gram table then learns from those too, and so from far more wordings than people have labelled. A
multilingual teacher also carries the labels over to other languages.
"""

import hashlib
import os
import random
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError
from torch import Tensor

from rumorwatch.core.errors import UserError
from rumorwatch.core.records.posts import STANCES
from rumorwatch.core.scoring.wording import wording_of
from rumorwatch.replay.archive import Event
from rumorwatch.replay.training.fine_tuning import Classifier, classify, fine_tune
from rumorwatch.replay.training.pretrained import load_pretrained

_MAX_PUPIL_TEXTS, _PUPILS_PER_EVENT = 60_000, 30
_MAX_TOKENS = 40
_EPOCHS = 2
_MOST_PER_DENIAL = 1.5  # of each other stance in a pass: comments are most of the labels, and teach least

Labelled = list[tuple[str, int]]  # a reply's wording, and its stance


class Teacher(NamedTuple):
    source: str  # a pretrained model's hub name or folder
    primer: Sequence[Event] = ()  # stance labels from elsewhere, which it learns first


class Lessons(NamedTuple):
    texts: list[str]
    logits: NDArray[np.float32]  # a column for each stance


def labelled_replies(events: Sequence[Event]) -> Labelled:
    pairs = (
        (wording_of(post.text), STANCES.index(event.stances[post.id]))
        for event in events
        for post in event.posts[1:]
        if post.id in event.stances
    )
    return sorted(set(pairs))


def ask_teacher(
    teacher: Teacher, labelled: Labelled, events: Sequence[Event], comments: Sequence[str] = ()
) -> Lessons:
    """Has it label the events' other replies. Its weights and answers are cached, whatever the `--seed`.

    It is also shown each of `comments` once, however that upsets the balance of the stances.
    """
    replies = (
        post.text
        for event in sorted(events, key=lambda each: not each.is_rumour)
        for post in [each for each in event.posts[1:] if len(each.text) > 1][:_PUPILS_PER_EVENT]
        if post.id not in event.stances
    )
    by_wording = {wording_of(text): text for text in replies}
    wordings = [each for each in by_wording if each][:_MAX_PUPIL_TEXTS]
    primer = labelled_replies(teacher.primer)
    if not (labelled or primer) or not wordings:
        raise UserError(
            "--teacher needs replies with stance labels, and others without; add some, or drop it"
        )

    torch.manual_seed(0)
    tokenizer, network = load_pretrained(teacher.source, "--teacher")
    classifier = Classifier(network, len(STANCES))
    lesson = [pair for epoch in range(_EPOCHS) for pair in _balanced(labelled, epoch)]
    lesson += [(wording_of(text), STANCES.index("comment")) for text in comments]
    passes = [_balanced(primer, 0), lesson]
    key = hashlib.sha256(msgspec.json.encode([passes, _MAX_TOKENS]))
    for parameter in network.parameters():
        key.update(parameter.detach().numpy().data)

    def tokenize(texts: Sequence[str]) -> list[list[int]]:
        ids: list[list[int]] = tokenizer(list(texts), truncation=True, max_length=_MAX_TOKENS)["input_ids"]
        return ids

    def learn() -> dict[str, Tensor]:
        for seed, shown in enumerate(passes):
            if shown:
                fine_tune(
                    classifier, tokenize([text for text, _ in shown]), [each for _, each in shown], seed
                )
        return {name: each.detach() for name, each in classifier.named_parameters() if each.requires_grad}

    def answer() -> dict[str, Tensor]:
        return {"logits": torch.from_numpy(classify(classifier, tokenize(wordings)))}

    classifier.load_state_dict(_cached(key.hexdigest(), learn), strict=False)
    key.update(msgspec.json.encode(wordings))
    return Lessons(
        [by_wording[each] for each in wordings], _cached(key.hexdigest(), answer)["logits"].numpy()
    )


def _balanced(labelled: Labelled, seed: int) -> Labelled:
    rng = random.Random(seed)
    by_stance = [[pair for pair in labelled if pair[1] == stance] for stance in range(len(STANCES))]
    most = int(_MOST_PER_DENIAL * len(by_stance[STANCES.index("deny")])) or len(labelled)
    return [pair for own in by_stance for pair in rng.sample(own, min(len(own), most))]


def _cached(key: str, compute: Callable[[], dict[str, Tensor]]) -> dict[str, Tensor]:
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "rumorwatch", "teachers")
    path = folder / f"{key[:32]}.safetensors"
    try:
        return safetensors.torch.load_file(path)
    except (OSError, SafetensorError):
        folder.mkdir(parents=True, exist_ok=True)
    safetensors.torch.save_file(tensors := compute(), path)
    return tensors
