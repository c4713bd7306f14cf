"""Word vectors from the input layer of a pretrained BERT-style encoder. Only training reads them."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from rumorwatch.core.errors import UserError
from rumorwatch.core.ngrams import hash_ngrams

_WORDS_FILE, _WEIGHTS_FILE = "vocab.txt", "model.safetensors"


class WordVectors(NamedTuple):
    source: str
    buckets: NDArray[np.int32]  # of each word, as an n-gram
    vectors: NDArray[np.float32]


def load_word_vectors(source: str) -> WordVectors:
    """`source` is a folder, or the name of a model on the Hugging Face hub."""
    remedy = f"give --word-vectors a hub name or a folder that has {_WORDS_FILE} and {_WEIGHTS_FILE}"
    try:
        tokens = _fetch(source, _WORDS_FILE).read_text(encoding="utf-8").split("\n")
        with safe_open(_fetch(source, _WEIGHTS_FILE), "pt") as weights:
            names = [name for name in weights.keys() if name.endswith("word_embeddings.weight")]  # noqa: SIM118
            table = weights.get_tensor(names[0]).float().numpy() if names else np.zeros((0, 0))
    except (OSError, ValueError, SafetensorError) as error:
        raise UserError(f"cannot load {source} ({str(error).strip().splitlines()[0]}); {remedy}") from None
    rows = [
        row for row, token in enumerate(tokens[: len(table)]) if token.isalpha() and token == token.lower()
    ]
    if not rows:
        raise UserError(f"{source} has no word embeddings; {remedy}")
    ngrams = hash_ngrams([tokens[row] for row in rows])
    vectors = table[rows] / np.linalg.norm(table[rows], axis=1, keepdims=True).clip(min=1e-9)
    return WordVectors(
        Path(source).resolve().name if Path(source).is_dir() else source,
        ngrams.buckets[ngrams.offsets[:-1]],
        vectors - vectors.mean(axis=0),
    )


def _fetch(source: str, file: str) -> Path:
    if Path(source).is_dir():
        return Path(source, file)
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(source, file))
