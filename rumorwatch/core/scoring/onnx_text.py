"""Runs a transformer on ONNX Runtime, which needs neither torch nor transformers."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


def open_network(path: Path) -> Any:
    """On one thread. It takes a path, since ONNX Runtime would keep a network's bytes beside its own copy."""
    import onnxruntime  # slow to import, and most commands never need it

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    disabled = ["SkipLayerNormFusion"]  # the fused step is slower than its parts
    return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"], disabled_optimizers=disabled)


class OnnxText:
    """Reads one text at a time, so that no result depends on a batch."""

    def __init__(self, network: Path, tokenizer: Path) -> None:
        from tokenizers import Tokenizer  # here, so that a model without a reader does not pay for it

        self._session = open_network(network)
        self._tokenizer = Tokenizer.from_buffer(tokenizer.read_bytes())

    def outputs(self, text: str) -> list[NDArray[np.float32]]:
        """The network's only input is `ids`, a row of token ids."""
        ids = self._tokenizer.encode(text.encode(errors="ignore").decode()).ids  # less any lone surrogate
        return [batch[0] for batch in self._session.run(None, {"ids": np.array([ids])})]
