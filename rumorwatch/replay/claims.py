"""Groups events whose roots are near-copies, so that a split never has one claim on both sides."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.feature_extraction.text import TfidfVectorizer

from rumorwatch.core.posts import readable_text
from rumorwatch.replay.archive import Event

NEAR_COPY_COSINE = 0.4
_BLOCK_ROWS = 512


def claim_names(events: Sequence[Event]) -> list[str]:
    """For each event, the smallest id among the events of its claim."""
    claims = _claim_groups(tuple(event.posts[0].text for event in events)).tolist()
    names: dict[int, str] = {}
    for event, claim in zip(events, claims, strict=True):
        names[claim] = min(names.get(claim, event.id), event.id)
    return [names[claim] for claim in claims]


@lru_cache(maxsize=1)  # an evaluation asks for the same events several times
def _claim_groups(root_texts: tuple[str, ...]) -> NDArray[np.int64]:
    """A group number for each text: connected by the cosine of their character 2- and 3-gram TF-IDF."""
    texts = [readable_text(text).ljust(2, "_") for text in root_texts]  # padded to have an n-gram
    vectors = TfidfVectorizer(analyzer="char", ngram_range=(2, 3), dtype=np.float32).fit_transform(texts)
    transposed = vectors.T.tocsr()
    links = sparse.vstack(
        [
            vectors[start : start + _BLOCK_ROWS] @ transposed > NEAR_COPY_COSINE
            for start in range(0, len(texts), _BLOCK_ROWS)
        ]
    )
    groups: NDArray[np.int64] = connected_components(links, directed=False)[1].astype(np.int64)
    return groups
