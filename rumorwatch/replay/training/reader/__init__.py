"""Fine-tunes the transformer that reads roots closely, and packs it for ONNX Runtime."""
