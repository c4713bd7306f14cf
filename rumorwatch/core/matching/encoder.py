"""The bundled multilingual encoder, and the tables that go with it. Each part loads on first use."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from rumorwatch.core.errors import UserError
from rumorwatch.core.scoring.onnx_text import open_network

WEIGHTS = Path(str(files(__package__) / "weights"))
RAREST = 10.8  # the rarity, -log(share of texts), of a term that the corpus lacks
MAX_PIECES = 160
# Those in which the pieces' vectors were distilled. In any other, all texts have much the same vector.
TAUGHT_LANGUAGES = ("en", "zh", "zh-Hant", "es", "pt", "fr", "de", "ar", "hi", "ja", "ru", "it")
_START, _END = 0, 2

Floats = NDArray[np.float32]
Marks = NDArray[np.bool_]


def weights_file(name: str) -> Path:
    if not (WEIGHTS / name).is_file():
        raise UserError(f"the matcher's {WEIGHTS / name} is missing; install rumorwatch again")
    return WEIGHTS / name


@cache
def fitted(name: str) -> dict[str, Floats]:
    """The weights of a model that is small enough for NumPy to run."""
    return load_file(weights_file(f"{name}.safetensors"))


@cache
def tables() -> dict[str, NDArray[Any]]:
    return load_file(weights_file("tables.safetensors"))


@cache
def network(name: str) -> Any:
    return open_network(weights_file(f"{name}.onnx"))


def levels_of(packed: NDArray[np.uint8]) -> NDArray[np.int8]:
    """Four-bit values as the odd numbers from -15 to 15, which count half steps."""
    return np.stack([packed >> 4, packed & 15], axis=2).reshape(len(packed), -1).view(np.int8) * 2 - 15


def rarities_of(terms: NDArray[np.uint32]) -> Floats:
    common = tables()["terms"]
    at = np.searchsorted(common, terms).clip(max=len(common) - 1)
    return np.where(common[at] == terms, tables()["term_rarities"][at], RAREST).astype(np.float32)


def encode(pieces: Sequence[int]) -> tuple[Floats, Floats]:
    """The middle and last layers' vectors of the pieces, between those of a start and an end mark.

    It takes one text at a time, since quantised layers scale by all that they are given together.
    """
    ids = [_START, *pieces, _END]
    embeddings = levels_of(tables()["embeddings"][ids]) * (tables()["embeddings_scales"][ids] / 2)
    middle, last = network("encoder").run(None, {"pieces": embeddings})
    return middle, last


def unit(vectors: NDArray[Any]) -> Floats:
    floats = vectors.astype(np.float32)
    units: Floats = floats / (np.linalg.norm(floats, axis=-1, keepdims=True) + 1e-9)
    return units


def in_bytes(vectors: Floats) -> NDArray[np.int8]:
    """Keeps only each vector's direction."""
    largest = np.abs(vectors).max(axis=-1, keepdims=True) + 1e-9
    rounded: NDArray[np.int8] = np.rint(vectors * (127 / largest)).astype(np.int8)
    return rounded
