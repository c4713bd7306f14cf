"""The paper profile's encoder: a paragraph vector for AIM, then the mean word vector for the stance model.

gensim's `infer_vector` starts from Python's `hash()` and draws from a shared generator, so one text gets
many vectors. Here gensim's own update starts from zero, with the same draws for every text.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from types import ModuleType

import numpy as np
from numpy.typing import NDArray

from rumorwatch.core.errors import UserError
from rumorwatch.core.scoring.encoder import NgramEncoder, Tensors
from rumorwatch.core.text.ngrams import hash_ngrams

_LEARNING_RATES, _PASSES = (0.1, 0.05, 0.02), 3
_REMEMBERED_TEXTS = 10_000  # reposts repeat a few texts endlessly


def gensim_models() -> ModuleType:
    """Imported late, as it takes a second and only the paper profile needs it."""
    try:
        import gensim.models
    except ImportError as error:
        raise UserError(
            f"the paper profile needs gensim ({error}), on Python 3.11 to 3.13; "
            "get it with `pip install '.[train]'` in rumorwatch's checkout"
        ) from None
    models: ModuleType = gensim.models
    return models


def ngram_lists(texts: Sequence[str]) -> list[list[int]]:
    """The "words" of Doc2Vec. N-grams need no segmenter for Chinese, and keep users' text out of a model."""
    buckets, offsets = (array.tolist() for array in hash_ngrams(texts))
    return [buckets[start:stop] for start, stop in pairwise(offsets)]


class Doc2VecEncoder:
    kind = "doc2vec-1"

    def __init__(self, tensors: Tensors, words: NgramEncoder | None) -> None:
        """Takes the n-grams' `buckets` and `counts`, PV-DBOW's `output` layer and the vectors' `scale`."""
        self._tensors = {name: tensors[name] for name in ("buckets", "counts", "output", "scale")}
        self._words = words
        self.paragraph_dim: int = tensors["output"].shape[1]
        models, buckets = gensim_models(), tensors["buckets"].tolist()
        if not len(buckets) == len(tensors["counts"]) == len(tensors["output"]):  # gensim checks no index
            raise IndexError("the Doc2Vec tables differ in length")
        self._update = models.doc2vec.train_document_dbow
        self._model = models.Doc2Vec(dm=0, vector_size=self.paragraph_dim, sample=0)
        self._model.wv.index_to_key = buckets
        self._model.wv.key_to_index = {bucket: row for row, bucket in enumerate(buckets)}
        self._model.wv.expandos["count"] = tensors["counts"]
        self._model.wv.vectors_lockf = np.ones(1, np.float32)
        self._model.make_cum_table()
        self._model.syn1neg = tensors["output"].astype(np.float32, order="C")
        self.remember(_REMEMBERED_TEXTS)

    @classmethod
    def from_tensors(cls, tensors: Tensors) -> "Doc2VecEncoder":
        words = {name.removeprefix("words."): of for name, of in tensors.items() if name.startswith("words.")}
        return cls(tensors, NgramEncoder.from_tensors(words) if words else None)

    def tensors(self) -> Tensors:
        words = self._words.tensors() if self._words else {}
        return self._tensors | {f"words.{name}": tensor for name, tensor in words.items()}

    @property
    def dim(self) -> int:
        return self.paragraph_dim + (self._words.dim if self._words else 0)

    def remember(self, texts: int | None) -> None:
        """Keep the vectors of this many texts, or of all."""
        self._paragraph_vector = lru_cache(texts)(self._infer)

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        paragraphs = np.concatenate([self._paragraph_vector(tuple(own)) for own in ngram_lists(texts)])
        paragraphs *= self._tensors["scale"]
        return np.hstack([paragraphs, self._words.encode(texts)]) if self._words else paragraphs

    def _infer(self, ngrams: tuple[int, ...]) -> NDArray[np.float32]:
        vector, unlocked = np.zeros((1, self.paragraph_dim), np.float32), np.ones(1, np.float32)
        self._model.random.seed(0)
        for rate in _LEARNING_RATES:
            self._update(
                self._model,
                ngrams * _PASSES,
                [0],
                rate,
                learn_words=False,
                learn_hidden=False,
                doctag_vectors=vector,
                doctags_lockf=unlocked,
            )
        return vector
