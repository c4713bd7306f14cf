"""Scores labelled events and turns the results into figures, for training, evaluating and calibrating."""
