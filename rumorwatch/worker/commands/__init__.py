"""The subcommands that work on a live deployment."""
