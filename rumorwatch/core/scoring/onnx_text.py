"""Runs a transformer on ONNX Runtime, which needs neither torch nor transformers."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray


class OnnxText:
    """Reads one text at a time, so that no result depends on a batch."""

    def __init__(self, network: Path, tokenizer: Path) -> None:
        """Takes paths, since ONNX Runtime would keep a network's bytes beside its own copy."""
        # Here, so that a model without a reader does not pay for loading them.
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            network,
            options,
            providers=["CPUExecutionProvider"],
            disabled_optimizers=["SkipLayerNormFusion"],  # the fused step is slower than its parts
        )
        self._tokenizer = Tokenizer.from_buffer(tokenizer.read_bytes())

    def run(self, text: str) -> NDArray[np.float32]:
        """The network's first output. Its only input is `ids`, a row of token ids."""
        ids = self._tokenizer.encode(text.encode(errors="ignore").decode()).ids  # less any lone surrogate
        output: NDArray[np.float32] = self._session.run(None, {"ids": np.array([ids])})[0][0]
        return output
