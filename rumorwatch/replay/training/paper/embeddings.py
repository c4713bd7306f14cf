"""Learns the paper profile's embeddings with gensim. No label is read."""

import re
from collections.abc import Sequence

import numpy as np

from rumorwatch.core.errors import UserError
from rumorwatch.core.scoring.doc2vec import Doc2VecEncoder, gensim_models, ngram_lists
from rumorwatch.core.scoring.encoder import NgramEncoder, Vocabulary
from rumorwatch.replay.archive import Event
from rumorwatch.replay.training.examples import distinct_texts
from rumorwatch.replay.training.word_vectors import word_vectors_of

PARAGRAPH_DIM = 50
_WORD_DIM = 50
_MAX_VOCABULARY = 100_000
# Small archives need more passes than large ones for the same number of updates.
_SHOWN_TEXTS, _MIN_EPOCHS, _MAX_EPOCHS = 1_000_000, 5, 40
_TOKEN = re.compile(r"https?:\S+|@\w+|\d+|[\u3400-\u9fff]|[^\W\d_]+(?:'[^\W\d_]+)?|\S")


def learn_embeddings(events: Sequence[Event], seed: int) -> Doc2VecEncoder:
    texts = list(dict.fromkeys(text for event in events for text in distinct_texts(event)))
    np.random.default_rng(seed).shuffle(texts)
    settings = {
        "epochs": int(np.clip(_SHOWN_TEXTS // len(texts), _MIN_EPOCHS, _MAX_EPOCHS)),
        "min_count": 2,
        "max_final_vocab": _MAX_VOCABULARY,
        "workers": 1,  # more would make the result hang on their timing
        "seed": seed,
    }
    models = gensim_models()
    try:
        words = _word_encoder(texts, settings) if any(event.stances for event in events) else None
        documents = [models.doc2vec.TaggedDocument(own, [row]) for row, own in enumerate(ngram_lists(texts))]
        model = models.Doc2Vec(documents, dm=0, vector_size=PARAGRAPH_DIM, sample=0, **settings)
    except RuntimeError:  # gensim's word for an empty vocabulary
        raise UserError(
            "no word occurs in two different posts, so there is nothing to embed; add events"
        ) from None
    tensors = {
        "buckets": np.array(model.wv.index_to_key, np.int32),
        "counts": model.wv.expandos["count"].astype(np.int64),
        "output": model.syn1neg.astype(np.float16),
        "scale": np.ones(1, np.float32),
    }
    # At gensim's own scale, the paper's learning rate takes hundreds of epochs.
    tensors["scale"] /= max(float(Doc2VecEncoder(tensors, None).encode(texts[:1000]).std()), 1e-3)
    return Doc2VecEncoder(tensors, words)


def _word_encoder(texts: Sequence[str], settings: dict[str, int]) -> NgramEncoder:
    """Sums the word2vec vectors of a text's words."""
    sentences = [
        [_stand_in(token) for token in _TOKEN.findall(text.lower().replace("’", "'"))] for text in texts
    ]
    model = gensim_models().Word2Vec(sentences, vector_size=_WORD_DIM, sg=1, **settings)
    vectors = model.wv.get_normed_vectors()
    _, buckets, vectors = word_vectors_of("word2vec", model.wv.index_to_key, vectors - vectors.mean(axis=0))
    table = np.vstack([np.zeros(_WORD_DIM), vectors / max(vectors.std(), 1e-3)])
    return NgramEncoder(Vocabulary(buckets, np.ones(len(table), np.float32)), table)


def _stand_in(token: str) -> str:
    """The encoder reads all links alike, and all mentions and all numbers."""
    if token.startswith(("http:", "https:")):
        return "http://"
    return "@" if token[0] == "@" else "0" if token.isdigit() else token
