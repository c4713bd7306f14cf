"""`rumorwatch evaluate`: trials of a model or a recipe, with baselines and intervals."""
