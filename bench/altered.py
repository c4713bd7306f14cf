"""The `rumorwatch` command with one part taken out, to show what that part costs or saves.

python -m bench.altered score-only|unscreened run ...
"""

import sys

from rumorwatch.cli import main


def score_only() -> None:
    """The score stage alone: no lead is followed."""
    from rumorwatch.core.cases.stage import Cases, Filed

    Cases.take = lambda *_, **__: Filed([], [])


def unscreened() -> None:
    """The transformer reads every root."""
    from rumorwatch.core.scoring.close_reading import CloseReader

    CloseReader.screen = lambda _, frame, __: frame.is_new


ALTERATIONS = {"score-only": score_only, "unscreened": unscreened}

if __name__ == "__main__":
    ALTERATIONS[sys.argv[1]]()
    sys.exit(main(sys.argv[2:]))
