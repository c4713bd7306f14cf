"""The cases stage: claims, verdicts and the life of each alert."""
