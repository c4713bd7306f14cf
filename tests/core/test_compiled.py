"""What is compiled for speed gives what the libraries give."""

import random
import zlib

import numpy as np
import pytest

from rumorwatch.core.records.columns import PostColumns
from rumorwatch.core.records.posts import Post
from rumorwatch.core.scoring.backend import NUMPY
from rumorwatch.core.scoring.halves import to_doubles, to_halves
from rumorwatch.core.scoring.repeats import _keys

EVERY_HALF = np.arange(2**16, dtype=np.uint16).view(np.float16)
HALVES = EVERY_HALF[~np.isnan(EVERY_HALF)]


def test_every_half_converts_there_and_back():
    assert to_doubles(HALVES).tobytes() == HALVES.astype(np.float64).tobytes()
    assert to_halves(to_doubles(HALVES)).tobytes() == HALVES.tobytes()


@pytest.mark.filterwarnings("ignore:overflow")
def test_values_round_to_the_same_halves_ties_included():
    ordered = np.unique(HALVES[np.isfinite(HALVES)]).astype(np.float32)
    ties = np.r_[(ordered[1:] + ordered[:-1]) / 2, np.float32([65_520, -65_520, 1e30, 1e-30])]
    values = np.stack([ties, np.nextafter(ties, np.inf), np.nextafter(ties, -np.inf)]).T
    assert to_halves(values).tobytes() == values.astype(np.float16).tobytes()


def test_the_activations_are_far_more_exact_than_float32():
    values = np.random.default_rng(0).normal(0, 8, (50, 300)).T.clip(-40, 40)
    np.testing.assert_allclose(NUMPY.sigmoid(values), 1 / (1 + np.exp(-values)), rtol=1e-10)
    np.testing.assert_allclose(NUMPY.tanh(values), np.tanh(values), atol=1e-12, rtol=0)
    assert NUMPY.tanh(np.array([-np.inf, 1e300])).tolist() == [-1, 1]


@pytest.mark.parametrize("alphabet", ["ab1", "a真😀"])
def test_an_authors_key_is_the_crc_of_the_id(alphabet):
    ids = ["".join(random.Random(size).choices(alphabet, k=size)) for size in range(30)]
    assert _keys(ids).tobytes() == b"".join(zlib.crc32(each.encode()).to_bytes(4) for each in ids)


def test_the_columns_are_the_fields_of_a_post():
    assert PostColumns._fields == Post.__struct_fields__
