"""Text as the models read it: normalising, tokens, n-grams and language."""
