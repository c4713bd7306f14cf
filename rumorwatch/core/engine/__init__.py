"""The score stage: applies a batch of posts, edits and deletions to its events."""
