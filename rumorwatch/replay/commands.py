"""The subcommands that work on archives. Each imports its work only when it runs."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from rumorwatch.core.errors import UserError
from rumorwatch.worker import options
from rumorwatch.worker.commands import AddCommand

_ARCHIVE_HELP = (
    "a .jsonl file of posts, or Weibo, Twitter, CED, PHEME or RumourEval as a folder or an archive"
)


def add_commands(add: AddCommand) -> None:
    demo = add("demo", "score a made-up stream, with no services", _demo)
    _add_feed_options(demo)

    replay = add("replay", "score an archive in process, or feed it to live workers", _replay)
    replay.add_argument("path", metavar="PATH", type=Path, help=_ARCHIVE_HELP)
    options.add_model_options(replay)
    help_text = "drop posts later than this after their root, such as 2h"
    replay.add_argument("--deadline", metavar="TIME", type=options.duration_s, help=help_text)
    for name, line in (("alerts", "alert"), ("scores", "event"), ("stances", "labelled post")):
        replay.add_argument(f"--{name}", metavar="FILE", type=Path, help=f"write a JSON line for each {line}")
    _add_feed_options(replay)

    train = add("train", "make a model folder from labelled archives", _train)
    train.add_argument("paths", metavar="PATH", type=Path, nargs="+", help=_ARCHIVE_HELP)
    train.add_argument("--out", metavar="DIR", type=Path, required=True, help="the model takes its name")
    train.add_argument("--overwrite", action="store_true", help="replace a model that is already in DIR")
    help_text = "a BERT-style model, by hub name or folder, whose word vectors help with unseen topics"
    train.add_argument("--word-vectors", metavar="MODEL", help=help_text)
    for name, metavar, parse, default, help_text in (
        (
            "seed",
            "N",
            options.number(int, 0, 2**32 - 1, "a whole number from 0"),
            0,
            "for every random choice",
        ),
        ("hold-out", "SHARE", options.probability, 0, "share of claims to leave for `evaluate`"),
        ("false-alarm-rate", "SHARE", options.probability, 0.02, "share of non-rumours that may alert"),
    ):
        help_text += f" (default: {default})"
        train.add_argument(f"--{name}", metavar=metavar, type=parse, default=default, help=help_text)

    evaluate = add("evaluate", "measure a model on labelled events that it never saw", _evaluate)
    evaluate.add_argument("path", metavar="PATH", type=Path, help=_ARCHIVE_HELP)
    options.add_model_options(evaluate)
    evaluate.add_argument("--json", action="store_true", help="print one JSON object")


def _add_feed_options(parser: ArgumentParser) -> None:
    # Never from the environment: a stray variable must not turn a backtest into a feed of live workers.
    help_text = "produce the posts to live workers instead of scoring them here"
    parser.add_argument("--kafka", metavar="HOST:PORT", type=options.brokers, help=help_text)
    help_text = "send at X times the original pace, not flat out"
    parser.add_argument("--speed", metavar="X", type=options.speed, help=help_text)
    options.add_topic_options(parser, "posts")


def _demo(args: Namespace) -> None:
    from rumorwatch.replay.demo import demo_posts, show_demo

    if args.kafka:
        from rumorwatch.replay.feeder import feed_topic

        feed_topic(demo_posts, args.kafka, options.topics_of(args).posts, args.speed)
    else:
        show_demo(args.speed)


def _replay(args: Namespace) -> None:
    if not args.path.exists():
        raise UserError(f"there is no {args.path}; give {_ARCHIVE_HELP}")
    if not args.kafka:
        if args.speed:
            raise UserError("--speed paces a feed to live workers; add --kafka, or leave it out")
        from rumorwatch.replay.backtest import backtest

        backtest(args)
    elif args.alerts or args.scores or args.stances:
        raise UserError(
            "with --kafka the workers do the scoring; drop it to write --alerts, --scores or --stances"
        )
    else:
        from rumorwatch.replay.feeder import feed_topic
        from rumorwatch.replay.loading import load_archive

        if args.model != "auto" or args.threshold is not None:
            print("rumorwatch: the workers use their own --model and --threshold", file=sys.stderr)
        topic = options.topics_of(args).posts
        feed_topic(lambda: load_archive(args.path).stream(args.deadline), args.kafka, topic, args.speed)


def _train(args: Namespace) -> None:
    from rumorwatch.replay.training.command import train

    train(args)


def _evaluate(args: Namespace) -> None:
    from rumorwatch.replay.evaluation import evaluate

    evaluate(args)
