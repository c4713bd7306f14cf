import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rumorwatch.core.text.ngrams import hash_ngrams
from rumorwatch.core.text.normalising import MAX_READ_CHARS
from tests.made_up import WORDS, tiny_model

ENCODER = tiny_model().encoder
PIECES = [*WORDS, " ", "@", "http", "https:", "'", "A", "1", "\0", "\ud800"]


def grams(text):
    return hash_ngrams([text]).buckets.tolist()


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("see https://a.example/x?y=1 now", "see http://b.example now"),
        ("看http://a.example/x这里", "看 https://b.example 这里"),
        ("@ann_1 is it so", "@小明 is it so"),
        ("in 2015", "in 7"),
        ("Don\u2019t", "dont"),
        ("真的吗？", "真 的 吗?"),
        ("", " \n\u200b"),
        ("and the rest", "a" * MAX_READ_CHARS + " and the rest"),
    ],
)
def test_texts_that_mean_the_same_have_the_same_ngrams(one, other):
    assert grams(one) == grams(other)


def test_texts_that_differ_have_different_ngrams():
    texts = [
        "",
        "😀",
        "😱",
        "真的",
        "的真",
        "not true",
        "true not",
        "NOT TRUE",
        "true?",
        "@ann",
        "http://a.example",
    ]
    assert len({frozenset(grams(text)) for text in texts}) == len(texts)


def test_with_link_hosts_a_link_counts_by_its_host_alone():
    links = ["https://a.example/x", "http://A.example/y/z", "http://a.example", "https://b.example/x"]
    first, *others = (hash_ngrams([link], link_hosts=True).buckets.tolist() for link in links)
    assert [other == first for other in others] == [True, True, False]


def test_repeating_a_word_does_not_amplify_it():
    assert grams("false false") == grams("false " * 100)


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.text() | st.lists(st.sampled_from(PIECES)).map("".join), min_size=1, max_size=8))
def test_a_vector_does_not_depend_on_the_rest_of_the_batch(texts):
    together = ENCODER.encode(texts)
    assert np.isfinite(together).all()
    assert np.array_equal(together, np.concatenate([ENCODER.encode([text]) for text in texts]))


def test_the_densest_text_fits_its_buffer():
    text = "".join(chr(0x4E00 + index) for index in range(MAX_READ_CHARS))
    ngrams = hash_ngrams([text, text])
    assert all(1990 < stop - start <= 2 * MAX_READ_CHARS + 1 for start, stop in pairwise(ngrams.offsets))


def test_another_process_finds_the_same_ngrams():
    code = "from rumorwatch.core.text.ngrams import *; print(hash_ngrams(['Ferry 真 😀']).buckets.tolist())"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert printed.strip() == str(grams("Ferry 真 😀"))
