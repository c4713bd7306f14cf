import random

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components
from sklearn.feature_extraction.text import TfidfVectorizer

from rumorwatch.core.records.posts import Post
from rumorwatch.core.text.normalising import readable_text
from rumorwatch.replay import claims
from rumorwatch.replay.archive import Event

ODD_TEXTS = [
    "",
    " ",
    "a",
    "A",
    "a  \n b",
    "a b",
    "a\tb",
    "İİ",
    "\0\0\0",
    "\0\0",
    "\U0010ffff" * 3,
    "e\u0301e",
]


def names_of(texts):
    claims._claim_groups.cache_clear()
    return claims.claim_names([Event(f"{n:04}", [Post("p", "e", 0.0, text)]) for n, text in enumerate(texts)])


def cosines_by_definition(texts):
    vectorizer = TfidfVectorizer(analyzer="char", ngram_range=(2, 3), dtype=np.float32)
    vectors = vectorizer.fit_transform([readable_text(text).ljust(2, "_") for text in texts])
    return (vectors @ vectors.T).toarray()


def names_by_definition(cosines):
    groups = connected_components(cosines > claims.NEAR_COPY_COSINE)[1].tolist()
    return [f"{groups.index(group):04}" for group in groups]


def reworded_texts(rng, count):
    """Each keeps some of an earlier one's words, so that cosines fall on both sides of the limit."""
    letters = rng.choice(["etaoinshrdlu", "水獭图书馆渡轮停航真的吗求证😀，", "aAbBcCdDéÉ12 \n"])
    texts = []
    for _ in range(count):
        words = ["".join(rng.choices(letters, k=rng.randint(1, 6))) for _ in range(rng.randint(1, 30))]
        if texts and rng.random() < 0.5:
            kept = rng.random()
            words = [old if rng.random() < kept else rng.choice(words) for old in rng.choice(texts).split()]
        texts.append(" ".join(words))
    return texts


@pytest.mark.parametrize("seed", range(20))
def test_claims_are_those_of_the_definition(monkeypatch, seed):
    rng = random.Random(seed)
    monkeypatch.setattr(claims, "_TILE_ROWS", rng.choice([16, 50, 1000]))
    texts = reworded_texts(rng, rng.randint(60, 150)) + ODD_TEXTS
    rng.shuffle(texts)
    expected = names_by_definition(cosines_by_definition(texts))
    assert 10 < len(set(expected)) < len(texts) - 10
    assert names_of(texts) == expected


def test_the_last_bit_of_a_cosine_decides_as_in_the_definition(monkeypatch):
    texts = reworded_texts(random.Random(0), 60)
    cosines = cosines_by_definition(texts)
    for cosine in np.unique(cosines[(cosines > 0.3) & (cosines < 0.9)])[-15:]:
        for limit in (cosine, np.nextafter(cosine, np.float32(0))):
            monkeypatch.setattr(claims, "NEAR_COPY_COSINE", float(limit))
            assert names_of(texts) == names_by_definition(cosines)


@pytest.mark.parametrize("texts", [["The ferry"], ["", ""], ["The ferry"] * 30, ["ab", "cd"]])
def test_archives_with_no_rare_or_no_shared_n_gram(texts):
    assert names_of(texts) == names_by_definition(cosines_by_definition(texts))


def test_a_large_archive_joins_only_near_copies_and_nearly_all_of_them(monkeypatch):
    rng = random.Random(0)
    words = ["".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=rng.randint(2, 9))) for _ in range(3000)]
    originals = [rng.choices(words, k=20) for _ in range(100)]
    texts = [" ".join(w if rng.random() < 0.8 else rng.choice(words) for w in each) for each in originals * 4]
    exact = names_of(texts)
    monkeypatch.setattr(claims, "_ALL_PAIRS_UP_TO", 0)
    linear = names_of(texts)
    assert len(set(zip(linear, exact, strict=True))) == len(set(linear)) <= len(set(exact)) + 2
