"""Posts, verdicts and labels, and their JSON forms."""
