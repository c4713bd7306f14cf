"""The JSON API, and who may call it."""
