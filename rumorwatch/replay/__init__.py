"""Archives: reading, replay, training and evaluation."""
