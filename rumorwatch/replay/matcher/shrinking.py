"""Shrinks a multilingual sentence encoder to what the matcher bundles, and distils word vectors from it."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pycld2
import torch
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors.numpy import save_file
from sentencepiece import SentencePieceProcessor
from sentencepiece.sentencepiece_model_pb2 import ModelProto  # type: ignore[attr-defined]
from transformers import AutoModel

from rumorwatch.core.matching.encoder import TAUGHT_LANGUAGES
from rumorwatch.core.matching.words import lowered, passages_of, terms_of
from rumorwatch.replay.matcher.corpus import ORDINARY, WITH_CLAIMS, posts_in, rows_of
from rumorwatch.replay.matcher.distilling import distil, phrases_of
from rumorwatch.replay.training.quantising import in_four_bits, quantised_onnx

BASE = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_PIECES, _SPECIAL = 66_000, 4
_MIDDLE_LAYER = 6
_FAVOURED = re.compile("▁?[ -~àáâãäçèéêíîñóôõöùúûüßœа-я\u0621-\u064a\u0900-\u097f\u3040-\u9fff]*")
_LEAST_TEXTS = 100  # of a language, for its frequencies to count

Floats = NDArray[np.float32]


def passages_by_language(data: Path) -> dict[str, list[str]]:
    texts = [f"{row['claim']} {row['title']}" for row in rows_of(data, "snopes-claims")]
    texts += [row["text"] for name in ORDINARY for row in posts_in(data, name, "train")]
    texts += [
        row[key] for name in WITH_CLAIMS for row in posts_in(data, name, "train") for key in ("text", "claim")
    ]
    texts += [row["text"] for name in ("check-worthy", "stance-pairs") for row in rows_of(data, name)]
    found = defaultdict(list)
    for passage in dict.fromkeys(lowered(passages_of(text)[0]) for text in texts):
        found[pycld2.detect("".join(filter(str.isprintable, passage)), isPlainText=True)[2][0][1]].append(
            passage
        )
    return {code: each for code, each in found.items() if len(each) >= _LEAST_TEXTS and code != "un"}


def shares_of(by_language: Sequence[Sequence[Sequence[int]]]) -> dict[int, float]:
    """The share of texts that hold each item, in the language in which it is commonest."""
    shares: dict[int, float] = {}
    for texts in by_language:
        for item, count in Counter(item for text in texts for item in set(text)).items():
            # A small language's words are not common for having been seen twice.
            if (share := (count - 2) / (len(texts) + 300)) > shares.get(item, 0):
                shares[item] = share
    return shares


def cutter_of(vocabulary: Sequence[tuple[str, float]]) -> SentencePieceProcessor:
    """Takes each piece with its log probability. The first are three marks, and "unknown"."""
    model, kinds = ModelProto(normalizer_spec={"name": "identity"}), ["CONTROL"] * 3 + ["UNKNOWN"]
    for at, (piece, score) in enumerate(vocabulary):
        model.pieces.add(piece=piece, score=score, type=kinds[at] if at < _SPECIAL else "NORMAL")
    return SentencePieceProcessor(model_proto=model.SerializeToString(), num_threads=1)


def trimmed_cutter(languages: dict[str, list[str]]) -> tuple[SentencePieceProcessor, list[int]]:
    """With the pieces that the corpus or the base model finds commonest, and their old ids.

    It reads lower case, and takes each piece in its commonest case: "papst" is the base model's "Papst".
    """
    spec = json.loads(Path(hf_hub_download(BASE, "tokenizer.json")).read_text())
    cases: dict[str, tuple[float, int]] = {}
    for old_id, (piece, score) in enumerate(spec["model"]["vocab"]):
        if piece == piece.lower() or (piece[0] == "▁" and len(piece) > 3):
            cases[piece.lower()] = max(cases.get(piece.lower(), (-99, 0)), (round(score, 3), old_id))
    vocabulary = [(piece, score) for piece, (score, _) in cases.items()]
    full = cutter_of(vocabulary)
    worth = np.exp([score for _, score in vocabulary]) * [3 * _favour(piece) for piece in cases]
    for code, passages in languages.items():
        ids = np.concatenate(full.encode(passages)).astype(int)
        weight = (len(passages) / 10_000) ** 0.7 * (1 if code in TAUGHT_LANGUAGES else 0.1)
        worth += np.bincount(ids, minlength=len(worth)) / len(ids) * weight
    worth[:_SPECIAL] = np.inf
    kept = sorted(np.argsort(-worth, kind="stable")[:_PIECES].tolist())
    return cutter_of([vocabulary[at] for at in kept]), [cases[vocabulary[at][0]][1] for at in kept]


def _favour(piece: str) -> float:
    """The base model spreads its pieces over 100 languages. A lone character spares an unknown piece."""
    if piece[0] == "<" and len(piece) > 1:
        return 0
    favour = (20 if len(piece) == 1 else 1) * (1 if _FAVOURED.fullmatch(piece) else 0.2)
    if favour == 1 and len(piece) > 4:
        guess = pycld2.detect(f"{piece.strip('▁')} " * 2, isPlainText=True, bestEffort=True)[2][0][1]
        return 4 if guess in TAUGHT_LANGUAGES else 0.4
    return favour


def packed(name: str, table: Floats) -> dict[str, NDArray[Any]]:
    levels, steps = in_four_bits(torch.from_numpy(table))
    return {name: levels.numpy(), f"{name}_scales": steps.numpy()}


class _Layers(torch.nn.Module):
    """Takes embeddings, since their table is stored apart, in fewer bits than ONNX Runtime would use."""

    def __init__(self, model: Any, mean: Floats) -> None:
        super().__init__()
        self.model, self.mean = model, torch.from_numpy(mean)

    def forward(self, pieces: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        first = self.model.embeddings
        places = first.position_embeddings(torch.arange(pieces.shape[0]))
        states = [first.LayerNorm(pieces + self.mean + places + first.token_type_embeddings.weight[0])[None]]
        for layer in self.model.encoder.layer:
            states.append(layer(states[-1]))
        return states[_MIDDLE_LAYER][0], states[-1][0]


def shrink(data: Path, out: Path) -> None:
    languages = passages_by_language(data)
    cutter, kept = trimmed_cutter(languages)
    (out / "pieces.model").write_bytes(cutter.serialized_model_proto())
    piece_shares = np.zeros(len(kept), np.float32)
    found = shares_of(list(map(cutter.encode, languages.values())))
    piece_shares[list(found)] = list(found.values())
    terms = dict(sorted(shares_of([list(map(terms_of, each)) for each in languages.values()]).items()))

    taught = {code: each for code, each in languages.items() if code in TAUGHT_LANGUAGES}
    model = AutoModel.from_pretrained(BASE, attn_implementation="eager").eval()
    embeddings = model.embeddings.word_embeddings.weight.detach().numpy()[kept]
    mean = embeddings.mean(axis=0)
    inputs, outputs = {"pieces": torch.zeros(9, len(mean))}, ["middle", "last"]
    axes = dict.fromkeys([*inputs, *outputs], 0)
    (out / "encoder.onnx").write_bytes(quantised_onnx(_Layers(model, mean), inputs, axes, outputs))
    tables = {
        **packed("embeddings", embeddings - mean),
        **packed("static", distil(model, kept, piece_shares, phrases_of(taught, cutter))),
        "piece_rarities": -np.log(piece_shares + 2e-5).astype(np.float16),
        "terms": np.array(list(terms), np.uint32),
        "term_rarities": -np.log(np.array(list(terms.values())) + 2e-5).astype(np.float16),
    }
    save_file(tables, out / "tables.safetensors")
