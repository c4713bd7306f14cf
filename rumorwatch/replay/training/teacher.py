"""A transformer, fine-tuned on the stance labels, that labels the replies which have none.

The n-gram table then learns from those too, and so from far more wordings than people have labelled.
"""

import hashlib
import os
import re
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
import safetensors.numpy
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError

from rumorwatch.core.errors import UserError
from rumorwatch.core.records.posts import STANCES
from rumorwatch.replay.archive import Event
from rumorwatch.replay.progress import with_progress
from rumorwatch.replay.training.pretrained import by_length, load_pretrained, padded

_MAX_PUPIL_TEXTS = 30_000
_MAX_TOKENS = 48
_EPOCHS, _BATCH_TEXTS, _LEARNING_RATE = 3, 16, 6e-5
_COMMENT_SHARE = 0.5  # of the comments, in each epoch: they are most of the labels and teach least
_FROZEN = re.compile(r"embeddings|layer\.[01]\.")
_ADDRESSEES, _MENTION, _LINK = re.compile(r"^(\.?@\w+\s+)+"), re.compile(r"@\w+"), re.compile(r"https?:\S+")


class Lessons(NamedTuple):
    texts: list[str]
    logits: NDArray[np.float32]  # a column for each stance


def ask_teacher(source: str, events: list[Event]) -> Lessons:
    """Its answers are cached under the teacher and the texts, and do not depend on `--seed`."""
    replies = [
        (event, post) for event in sorted(events, key=lambda e: not e.is_rumour) for post in event.posts[1:]
    ]
    labelled = [
        (post.text, STANCES.index(event.stances[post.id]))
        for event, post in replies
        if post.id in event.stances
    ]
    known = {"", *(text for text, _ in labelled)}
    texts = list(dict.fromkeys(post.text for _, post in replies if post.text not in known))[:_MAX_PUPIL_TEXTS]
    if not labelled or not texts:
        raise UserError(
            "--teacher needs replies with stance labels, and others without; add some, or drop it"
        )

    torch.manual_seed(0)
    tokenizer, network = load_pretrained(source, "--teacher", len(STANCES))
    key = hashlib.sha256(msgspec.json.encode([labelled, texts, _EPOCHS, _LEARNING_RATE, _MAX_TOKENS]))
    for parameter in network.base_model.parameters():
        key.update(parameter.detach().numpy().tobytes())
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "rumorwatch", "teachers")
    cached = folder / f"{key.hexdigest()[:32]}.safetensors"
    try:
        return Lessons(texts, safetensors.numpy.load_file(cached)["logits"])
    except (OSError, SafetensorError):
        folder.mkdir(parents=True, exist_ok=True)

    _fine_tune(tokenizer, network, labelled)
    token_ids = _tokenize(tokenizer, texts)
    logits = np.zeros((len(texts), len(STANCES)), np.float32)
    with torch.inference_mode():
        for rows in with_progress(by_length(token_ids), "Labelling replies"):
            logits[rows] = network(**padded(tokenizer, token_ids, rows)).logits.numpy()
    safetensors.numpy.save_file({"logits": logits}, cached)
    return Lessons(texts, logits)


def _tokenize(tokenizer: Any, texts: list[str]) -> list[list[int]]:
    texts = [_LINK.sub("http", _MENTION.sub("@user", _ADDRESSEES.sub("", text))) for text in texts]
    token_ids: list[list[int]] = tokenizer(texts, truncation=True, max_length=_MAX_TOKENS)["input_ids"]
    return token_ids


def _fine_tune(tokenizer: Any, network: Any, labelled: list[tuple[str, int]]) -> None:
    token_ids = _tokenize(tokenizer, [text for text, _ in labelled])
    truth = np.array([stance for _, stance in labelled])
    lengths, rng = np.array([len(ids) for ids in token_ids]), np.random.default_rng(0)
    batches = []
    for _ in range(_EPOCHS):
        rows = np.flatnonzero((truth != STANCES.index("comment")) | (rng.random(len(truth)) < _COMMENT_SHARE))
        # Nearly by length, to pad little.
        rows = rows[np.argsort(lengths[rows] + rng.uniform(0, 6, len(rows)))]
        batches += [rows[at : at + _BATCH_TEXTS] for at in rng.permutation(range(0, len(rows), _BATCH_TEXTS))]

    for name, parameter in network.named_parameters():
        parameter.requires_grad = not _FROZEN.search(name)
    optimizer = torch.optim.AdamW(
        [p for p in network.parameters() if p.requires_grad], _LEARNING_RATE, fused=True
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min(step / 30, 1 - step / (len(batches) + 1))
    )
    network.train()
    for rows in with_progress(batches, "Fine-tuning the teacher"):
        logits = network(**padded(tokenizer, token_ids, rows)).logits
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(logits, torch.from_numpy(truth[rows])).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimizer.step()
        schedule.step()
    network.eval()
