"""Makes a fine-tuned reader small: fewer layers and word pieces, and fewer bits for each weight."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer

from rumorwatch.core.errors import UserError
from rumorwatch.replay.training.fine_tuning import Classifier
from rumorwatch.replay.training.quantising import in_four_bits, quantised_onnx
from rumorwatch.replay.training.roots import RootText

MAX_TOKENS = 64
_MOST_PIECES = 45_000
_SAMPLED_TEXTS = 40_000  # of each language


def pruned_tokenizer(tokenizer: Tokenizer, network: Any, roots: Sequence[RootText]) -> Tokenizer:
    """Keeps the pieces that these languages need, and drops the others from the network too.

    Only a unigram tokenizer, as multilingual models have, can do without some of its pieces.
    """
    tokenizer.no_padding()
    tokenizer.enable_truncation(MAX_TOKENS)
    spec = json.loads(tokenizer.to_str())
    pieces = spec["model"]["vocab"]
    if spec["model"]["type"] != "Unigram" or len(pieces) <= _MOST_PIECES:
        return tokenizer
    by_language = defaultdict(list)
    for root in roots:
        by_language[root.language].append(root.wording)
    worth = np.zeros(len(pieces))
    for texts in by_language.values():
        sample = texts[:: len(texts) // _SAMPLED_TEXTS + 1]
        ids = [each for encoding in tokenizer.encode_batch(sample) for each in encoding.ids]
        worth += np.bincount(ids, minlength=len(pieces)) / len(ids) * min(len(sample) / 2000, 5)
    # A language with few texts also needs pieces that they happen to lack: the common ones of its script.
    letters = {letter for root in roots for letter in root.wording if not "\u0370" <= letter < "\u0600"} | {
        "▁"
    }
    worth += [np.exp(score) * (1 if piece.isascii() or piece[1:].isascii() else 8) for piece, score in pieces]
    worth *= [letters.issuperset(piece) for piece, _ in pieces]
    spec["added_tokens"] = [each for each in spec["added_tokens"] if each["id"] < _MOST_PIECES]
    worth[: 1 + max(each["id"] for each in spec["added_tokens"])] = np.inf  # so that they keep their ids
    kept = np.sort(np.argsort(-worth, kind="stable")[:_MOST_PIECES])
    spec["model"]["vocab"] = [[pieces[at][0], round(pieces[at][1], 4)] for at in kept]
    network.set_input_embeddings(
        torch.nn.Embedding.from_pretrained(network.get_input_embeddings().weight[kept])
    )
    return Tokenizer.from_str(json.dumps(spec))


def keep_layers(network: Any, count: int) -> None:
    """The lowest ones. Those above mostly serve the task that the model was made for."""
    if not hasattr(getattr(network, "encoder", None), "layer"):
        raise UserError("--layers needs a --base that is built like BERT; drop it, or name another")
    network.encoder.layer = network.encoder.layer[:count]
    network.config.num_hidden_layers = len(network.encoder.layer)


class FourBitEmbeddings(torch.nn.Module):
    """Two values to a byte. It is put in before fine-tuning, so that the layers learn to read it."""

    def __init__(self, table: torch.Tensor) -> None:
        super().__init__()
        self.mean = table.detach().mean(dim=0)
        self.packed, self.steps = in_four_bits(table.detach() - self.mean)

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        packed = self.packed[ids].float()
        high = (packed / 16).floor()
        levels = torch.stack([high, packed - 16 * high], dim=-1).flatten(-2)
        return (levels - 7.5) * self.steps[ids] + self.mean


def to_onnx(classifier: Classifier) -> bytes:
    """A graph that takes the token ids of one text, and gives its logits and its mean vector."""
    classifier.network.set_attn_implementation("eager")
    return quantised_onnx(classifier, {"ids": torch.ones((1, 8), dtype=torch.int64)}, {"ids": 1})
