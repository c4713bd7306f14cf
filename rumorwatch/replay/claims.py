"""Groups events whose roots are near-copies, so that a split never has one claim on both sides.

In a small archive every pair of roots is compared: the common n-grams as dense matrices, and the rare ones as
sparse. In a large one, a root is compared only with a few that share a run of characters with it, chosen by
min-hashing. That takes linear time, and misses pairs that are alike in scattered letters only.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.feature_extraction.text import TfidfTransformer

from rumorwatch.core.text.normalising import readable_text
from rumorwatch.replay.archive import Event

NEAR_COPY_COSINE = 0.4
_ALL_PAIRS_UP_TO = 8192  # roots
_RUN_BYTES, _ROUNDS, _NEIGHBOURS = 8, 48, 2
_TILE_ROWS = 2048
_COMMON_SHARE = 0.06  # of the texts; from here on, an n-gram is cheaper in a dense column
_ROUNDING = 2e-4  # more than the order of a float32 sum can change a cosine
_CHAR_BITS = 21
_SPACES = re.compile(r"\s\s+")

Numbers = NDArray[np.int64]


def claim_names(events: Sequence[Event]) -> list[str]:
    """For each event, the smallest id among the events of its claim."""
    claims = _claim_groups(tuple(event.posts[0].text for event in events)).tolist()
    names: dict[int, str] = {}
    for event, claim in zip(events, claims, strict=True):
        names[claim] = min(names.get(claim, event.id), event.id)
    return [names[claim] for claim in claims]


@lru_cache(maxsize=1)  # an evaluation asks for the same events several times
def _claim_groups(root_texts: tuple[str, ...]) -> Numbers:
    """A group number for each text: connected by the cosine of their character 2- and 3-gram TF-IDF."""
    texts = [readable_text(text).ljust(2, "_") for text in root_texts]  # padded to have an n-gram
    vectors, groups = _vectors(texts), np.arange(len(texts))
    pairs = _near_copies(vectors) if len(texts) <= _ALL_PAIRS_UP_TO else _likely_near_copies(vectors, texts)
    for ones, others in pairs:  # merged as they come, since n copies make n * n pairs
        ones, others = groups[ones], groups[others]
        if (apart := ones != others).any():
            links = sparse.csr_matrix((apart[apart], (ones[apart], others[apart])), (len(groups),) * 2)
            groups = connected_components(links, directed=False)[1][groups]
    return groups


def _vectors(texts: Sequence[str]) -> sparse.csr_matrix:
    """The numbers of `TfidfVectorizer(analyzer="char", ngram_range=(2, 3))`, without its loop in Python."""
    grams = [_grams(text) for text in texts]
    offsets = np.cumsum([0, *map(len, grams)])
    _, first_at, kinds = np.unique(np.concatenate(grams), return_index=True, return_inverse=True)
    columns = first_at.argsort().argsort()[kinds]  # by first appearance, the order in which scikit-learn sums
    counts = sparse.csr_matrix((np.ones(len(columns), np.float32), columns, offsets))
    counts.sum_duplicates()
    return TfidfTransformer().fit(counts).transform(counts, copy=False)


def _grams(text: str) -> Numbers:
    """The 2-grams and then the 3-grams, each packed into a number."""
    encoded = _SPACES.sub(" ", text.lower()).encode("utf-32-le", "surrogatepass")
    chars = np.frombuffer(encoded, np.uint32).astype(np.int64) + 1  # so that no 3-gram equals a 2-gram
    twos = chars[:-1] << _CHAR_BITS | chars[1:]
    return np.concatenate([twos, twos[:-1] << _CHAR_BITS | chars[2:]])


def _near_copies(vectors: sparse.csr_matrix) -> Iterator[tuple[Numbers, Numbers]]:
    """Every pair of rows whose cosine is over the limit, a tile at a time."""
    count, holders = vectors.shape[0], vectors.getnnz(axis=0)
    is_common = holders > _COMMON_SHARE * count
    common, rare = vectors[:, is_common], vectors[:, ~is_common & (holders > 1)]
    tiles = [
        (start, common[start : start + _TILE_ROWS], rare[start : start + _TILE_ROWS])
        for start in range(0, count, _TILE_ROWS)
    ]
    for number, (left, left_common, left_rare) in enumerate(tiles):
        common_columns, rare_columns = left_common.toarray().T, left_rare.T.tocsr()
        for top, top_common, top_rare in tiles[number:]:
            cosines = top_common.toarray() @ common_columns
            cosines += (top_rare @ rare_columns).toarray()
            near = np.flatnonzero(cosines > NEAR_COPY_COSINE - _ROUNDING)
            rows, columns = np.divmod(near, cosines.shape[1])
            is_sure = cosines[rows, columns] > NEAR_COPY_COSINE + _ROUNDING
            yield top + rows[is_sure], left + columns[is_sure]
            if not is_sure.all():
                yield _plainly_near(vectors, top + rows[~is_sure], left + columns[~is_sure])


def _likely_near_copies(
    vectors: sparse.csr_matrix, texts: Sequence[str]
) -> Iterator[tuple[Numbers, Numbers]]:
    """Each round sorts the texts by their least hashes, and compares those that end up side by side."""
    encoded = [text.lower().encode(errors="replace").ljust(_RUN_BYTES) for text in texts]
    runs = [np.ndarray(len(each) - _RUN_BYTES + 1, "<u8", each, strides=(1,)) for each in encoded]
    hashes, starts = np.concatenate(runs), np.cumsum([0, *map(len, runs[:-1])])
    least = np.zeros(len(texts), np.uint64)
    for _ in range(_ROUNDS):
        hashes = (hashes ^ hashes >> np.uint64(29)) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(1)
        least, before = np.minimum.reduceat(hashes, starts), least
        order = np.lexsort((before, least))
        for gap in range(1, _NEIGHBOURS + 1):
            agree = least[order[:-gap]] == least[order[gap:]]
            ones, others = order[:-gap][agree], order[gap:][agree]
            near = vectors[ones].multiply(vectors[others]).sum(axis=1).A1 > NEAR_COPY_COSINE
            yield ones[near], others[near]


def _plainly_near(vectors: sparse.csr_matrix, ones: Numbers, others: Numbers) -> tuple[Numbers, Numbers]:
    """Settles close calls by a sum in one fixed order, so that no split depends on the machine's BLAS."""
    ones, others = np.unique(ones), np.unique(others)
    rows, columns = (vectors[ones] @ vectors[others].T > NEAR_COPY_COSINE).nonzero()
    return ones[rows], others[columns]
