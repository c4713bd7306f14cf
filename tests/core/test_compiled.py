"""What is compiled for speed gives what the libraries give."""

import random
import zlib

import numpy as np
import pytest

from rumorwatch.core.records.columns import PostColumns
from rumorwatch.core.records.posts import Post
from rumorwatch.core.scoring.backend import NUMPY
from rumorwatch.core.scoring.repeats import _keys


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
