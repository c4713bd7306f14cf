"""Posts, features, models, event state and alert policy. No network, no clock."""
