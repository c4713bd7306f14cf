"""Pretrained transformers, by hub name or from a folder. Only training reads them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError

from rumorwatch.core.errors import UserError

_BATCH_TEXTS = 128


def load_pretrained(source: str, option: str) -> tuple[Any, Any]:
    """Its tokenizer and its network."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        # Only safetensors, and none of the model's own code: loading must not run anything.
        network = transformers.AutoModel.from_pretrained(
            source, use_safetensors=True, trust_remote_code=False
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(source, trust_remote_code=False)
    except (OSError, ValueError, SafetensorError) as error:
        raise UserError(
            f"cannot load {source} ({str(error).strip().splitlines()[0]}); give {option} a BERT-style "
            "model's hub name, or a folder with its config.json, model.safetensors and tokenizer"
        ) from None
    has_words = len(tokenizer) > len(tokenizer.all_special_ids)
    if network.config.is_encoder_decoder or tokenizer.pad_token is None or not has_words:
        raise UserError(f"{source} is no BERT-style text encoder with a tokenizer; give {option} one that is")
    return tokenizer, network.float().eval()


def short_name(source: str) -> str:
    """For a model card, which must not hold a path."""
    return Path(source).resolve().name if Path(source).is_dir() else source


def by_length(token_ids: Sequence[Sequence[int]]) -> list[NDArray[np.int64]]:
    """Batches of rows that need little padding."""
    order = np.argsort([len(ids) for ids in token_ids], kind="stable")
    return np.array_split(order, -(-len(order) // _BATCH_TEXTS))


def padded(tokenizer: Any, token_ids: Sequence[Sequence[int]], rows: NDArray[np.int64]) -> Any:
    return tokenizer.pad({"input_ids": [token_ids[row] for row in rows]}, return_tensors="pt")
