"""`rumorwatch train`: from labelled archives to a model folder."""
