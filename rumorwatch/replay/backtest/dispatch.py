"""Sends `demo` and `replay` either to the engine in this process, or to live workers."""

import sys
from pathlib import Path

from rumorwatch.core.errors import UserError
from rumorwatch.settings.formats import ARCHIVE_HELP
from rumorwatch.settings.replay import DemoSettings, ReplaySettings


def demo(args: DemoSettings) -> None:
    from rumorwatch.replay.backtest.demo import demo_posts, show_demo

    if args.kafka:
        from rumorwatch.replay.backtest.feeder import feed_topic

        feed_topic(lambda: (posts := demo_posts(), len(posts)), args)
    else:
        show_demo(args.speed)


def check_archive(path: Path) -> None:
    if not path.exists():
        raise UserError(f"there is no {path}; give {ARCHIVE_HELP}")


def replay(args: ReplaySettings) -> None:
    check_archive(args.path)
    if not args.kafka:
        if args.speed:
            raise UserError("--speed paces a feed to live workers; add --kafka, or leave it out")
        from rumorwatch.replay.backtest.command import backtest

        backtest(args)
    elif args.known_claims:
        raise UserError(
            "with --kafka the workers do the matching; give them the file with `rumorwatch claims import`"
        )
    elif args.alerts or args.scores or args.stances or args.report or args.verdicts:
        raise UserError("with --kafka the workers do the scoring; drop it to write files or apply --verdicts")
    else:
        from rumorwatch.replay.backtest.feeder import feed_topic
        from rumorwatch.replay.backtest.recording import Recording

        if args.model != "auto" or args.threshold is not None:
            print("rumorwatch: the workers use their own --model and --threshold", file=sys.stderr)
        feed_topic(lambda: ((recording := Recording(args)).stream_for_workers(), recording.entries), args)
