"""What is kept of events between batches, and what the stages need of a store."""
