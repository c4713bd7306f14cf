"""A streaming worker that spots rumours on microblogs within minutes."""

__version__ = "0.4.0"
