"""Trains a model that has a reader: its screen, its sense of doubt, and how the parts are weighed."""
