"""Whether two texts make the same claim, and finding the claims that a text may make."""
