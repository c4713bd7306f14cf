"""A small transformer that reads an English post and an English claim together."""

import gzip
from functools import cache
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from rumorwatch.core.matching.encoder import network, weights_file


class CrossOdds(NamedTuple):
    """Log odds."""

    about: float  # that the post speaks of the claim, whatever it says of it
    denial: float  # that it denies the claim, if it does speak of it


@cache
def _tokenizer() -> Tokenizer:
    return Tokenizer.from_buffer(gzip.decompress(weights_file("cross_tokenizer.json.gz").read_bytes()))


def cross_odds(passage: str, claim: str) -> CrossOdds:
    """It takes one pair at a time, since quantised layers scale by all that they are given together."""
    pair = _tokenizer().encode(passage, claim)
    inputs = {"pieces": np.array([pair.ids]), "sides": np.array([pair.type_ids])}
    return CrossOdds(*network("cross_encoder").run(None, inputs)[0][0].tolist())
