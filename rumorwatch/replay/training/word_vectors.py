"""Word vectors distilled from a pretrained sentence encoder, by having it read each of its words alone."""

import re
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize

from rumorwatch.core.errors import UserError
from rumorwatch.core.text.ngrams import hash_ngrams
from rumorwatch.replay.progress import with_progress
from rumorwatch.replay.training.pretrained import by_length, load_pretrained, padded, short_name

_MAX_WORDS, _MAX_DIM = 40_000, 256
_WORD = re.compile(r"[Ġ▁]?([^\W\d_]+)")  # after the mark by which some tokenizers start a word


class WordVectors(NamedTuple):
    source: str
    buckets: NDArray[np.int32]  # of each word, as an n-gram
    vectors: NDArray[np.float32]


def load_word_vectors(source: str) -> WordVectors:
    """`source` is a folder, or the name of a model on the Hugging Face hub."""
    tokenizer, network = load_pretrained(source, "--word-vectors")
    numbers = tokenizer.get_vocab()
    matches = map(_WORD.fullmatch, sorted(numbers, key=numbers.get))
    words = list(dict.fromkeys(match[1].lower() for match in matches if match))[:_MAX_WORDS]
    if len(words) < 2:
        raise UserError(f"the tokenizer of {source} has no words; give --word-vectors a text encoder")
    token_ids = tokenizer(words)["input_ids"]
    vectors = np.zeros((len(words), network.config.hidden_size), np.float32)
    with torch.inference_mode():
        for rows in with_progress(by_length(token_ids), "Distilling word vectors"):
            batch = padded(tokenizer, token_ids, rows)
            states = network(**batch).last_hidden_state * batch["attention_mask"][:, :, None]
            vectors[rows] = states.sum(dim=1).numpy()
    whitening = PCA(
        min(_MAX_DIM, len(words) - 1, vectors.shape[1]), whiten=True, svd_solver="covariance_eigh"
    )
    return word_vectors_of(short_name(source), words, normalize(whitening.fit_transform(normalize(vectors))))


def word_vectors_of(source: str, words: list[str], vectors: NDArray[np.float32]) -> WordVectors:
    """Where words share an n-gram, the first of them keeps it."""
    ngrams = hash_ngrams(words)
    buckets, rows = np.unique(ngrams.buckets[ngrams.offsets[:-1]], return_index=True)
    return WordVectors(source, buckets, vectors[rows])
