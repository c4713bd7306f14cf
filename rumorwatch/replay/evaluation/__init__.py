"""Measuring models on labelled archives."""
