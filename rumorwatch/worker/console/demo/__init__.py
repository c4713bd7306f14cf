"""`rumorwatch console --demo`: made-up posts, run through the real two stages in memory."""
