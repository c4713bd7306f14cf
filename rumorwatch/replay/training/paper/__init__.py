"""The paper profile: both models as they were published."""
