"""The subcommands that work on archives. Each imports its work only when it runs."""

import sys
from argparse import ArgumentParser, Namespace, _ArgumentGroup
from pathlib import Path

from rumorwatch.core.errors import UserError
from rumorwatch.worker import options, values
from rumorwatch.worker.commands.registry import AddCommand, lazily

DEFAULT_FALSE_ALARM_RATE = 0.02
DEFAULT_BASE_RATE = 0.01
SPLITS = {  # and what each tests on
    "claim": "a fifth of the claims, with near-copies kept together",
    "random": "22.5% of the events at random, so that near-copies of them are trained on",
    "chronological": "the latest fifth of the events",
    "story": "each story, left out in turn",
    "published": "its published test split",
}

_base_rate = values.number(float, 1e-6, 1 - 1e-6, "a share between 0 and 1, such as 0.01")
_ARCHIVE_HELP = "a JSON lines or CSV export, plain or compressed, a folder of them, or a public data set"


def add_commands(add: AddCommand) -> None:
    demo = add("demo", "score a made-up stream, with no services", _demo)
    _add_feed_options(demo)

    replay = add("replay", "score an archive in process, or feed it to live workers", _replay)
    replay.add_argument("path", metavar="PATH", type=Path, help=_ARCHIVE_HELP)
    options.add_model_option(replay)
    options.add_threshold_option(replay)
    help_text = "drop posts later than this after their root, such as 2h"
    replay.add_argument("--deadline", metavar="TIME", type=values.duration_s, help=help_text)
    for name, line in (("alerts", "alert"), ("scores", "event"), ("stances", "labelled post")):
        replay.add_argument(f"--{name}", metavar="FILE", type=Path, help=f"write a JSON line for each {line}")
    help_text = "write one HTML page for choosing a threshold and reading the cases"
    replay.add_argument("--report", metavar="FILE", type=Path, help=help_text)
    help_text = "verdicts as JSON lines, each applied at its `at`"
    replay.add_argument("--verdicts", metavar="FILE", type=Path, help=help_text)
    _add_feed_options(replay)

    train = add(
        "train", "make a model folder from labelled archives", lazily("replay.training.command", "train")
    )
    train.add_argument("paths", metavar="PATH", type=Path, nargs="+", help=_ARCHIVE_HELP)
    _add_out_options(train, "the model takes its name")
    help_text = "fine-tune this model (a folder, en, zh or auto) instead of starting afresh"
    train.add_argument("--from", dest="base", metavar="M", help=help_text)
    _add_training_options(train)
    seed = values.number(int, 0, 2**32 - 1, "a whole number from 0")
    train.add_argument(
        "--seed", metavar="N", type=seed, default=0, help="for every random choice (default: 0)"
    )
    help_text = "share of claims to leave for `evaluate` (default: 0)"
    train.add_argument("--hold-out", metavar="SHARE", type=values.probability, default=0, help=help_text)

    summary = "measure a model on labelled events that it never saw"
    evaluate = add("evaluate", summary, lazily("replay.evaluation.command", "evaluate"))
    evaluate.epilog = (
        "It measures --model, or the bundled models. Given --split or a training option instead, "
        "it trains new models on one side of the split and measures them on the other."
    )
    evaluate.add_argument("path", metavar="PATH", type=Path, help=_ARCHIVE_HELP)
    options.add_model_option(evaluate, default=None)
    options.add_threshold_option(evaluate)
    help_text = f"{', '.join(SPLITS)} (default: published if the archive has one, or else claim)"
    evaluate.add_argument("--split", metavar="S", type=values.one_of(*SPLITS), help=help_text)
    help_text = f"share of rumours in your feed, for the precision of alerts (default: {DEFAULT_BASE_RATE})"
    evaluate.add_argument(
        "--base-rate", metavar="SHARE", type=_base_rate, default=DEFAULT_BASE_RATE, help=help_text
    )
    evaluate.add_argument("--json", action="store_true", help="print one JSON object")
    seeds = values.number(int, 1, 100, "a whole number from 1 to 100")
    help_text = "train with this many seeds, and report the mean (default: 1)"
    _add_training_options(evaluate).add_argument("--seeds", metavar="N", type=seeds, help=help_text)

    summary = "copy a model with a threshold and base rate of your own"
    calibrate = add("calibrate", summary, lazily("replay.calibration", "calibrate"))
    calibrate.add_argument("path", metavar="PATH", type=Path, nargs="?", help=_ARCHIVE_HELP)
    options.add_model_option(calibrate)
    _add_out_options(calibrate, "for the copy; give it to --model")
    aim = calibrate.add_mutually_exclusive_group()
    _add_false_alarm_rate(aim)
    per_day = values.number(float, 1e-6, 1e9, "a positive number, such as 50")
    aim.add_argument(
        "--alerts-per-day", metavar="N", type=per_day, help="instead, for an archive without labels"
    )
    help_text = "share of rumours in your feed, which confidence then assumes"
    calibrate.add_argument("--base-rate", metavar="SHARE", type=_base_rate, help=help_text)

    for command in (replay, train, evaluate, calibrate):
        options.add_format_options(command)
        help_text = "a CSV or JSON lines file with event_id and label"
        command.add_argument("--labels", metavar="FILE", type=Path, help=help_text)

    datasets = add(
        "datasets", "list the public data sets, or download some", lazily("replay.datasets", "datasets")
    )
    datasets.add_argument("names", metavar="NAME", nargs="*", type=str.lower, help="the sets to download")
    datasets.add_argument("--out", metavar="DIR", type=Path, default=Path(), help="where their folders go")
    figshare = "https://api.figshare.com/v2"
    options.add_option(datasets, "figshare", "URL", str, "figshare's API, or a mirror of it", figshare)


def _add_out_options(parser: ArgumentParser, help_text: str) -> None:
    parser.add_argument("--out", metavar="DIR", type=Path, required=True, help=help_text)
    parser.add_argument("--overwrite", action="store_true", help="replace a model that is already in DIR")


def _add_training_options(parser: ArgumentParser) -> _ArgumentGroup:
    group = parser.add_argument_group("training options")
    help_text = "default, or paper for both models as published"
    group.add_argument("--profile", metavar="P", type=values.one_of("default", "paper"), help=help_text)
    _add_false_alarm_rate(group)
    help_text = "a sentence encoder, by hub name or folder, whose word vectors help with unseen topics"
    group.add_argument("--word-vectors", metavar="MODEL", help=help_text)
    help_text = (
        "a BERT-style model to fine-tune on stance, and have label the other replies; slow, but cached"
    )
    group.add_argument("--teacher", metavar="MODEL", help=help_text)
    return group


def _add_false_alarm_rate(group: _ArgumentGroup) -> None:
    help_text = f"share of non-rumours that may ever alert (default: {DEFAULT_FALSE_ALARM_RATE})"
    group.add_argument("--false-alarm-rate", metavar="SHARE", type=values.probability, help=help_text)


def _add_feed_options(parser: ArgumentParser) -> None:
    # Never from the environment: a stray variable must not turn a backtest into a feed of live workers.
    help_text = "produce the posts to live workers instead of scoring them here"
    parser.add_argument("--kafka", metavar="HOST:PORT", type=values.brokers, help=help_text)
    help_text = "send at X times the original pace, not flat out"
    parser.add_argument("--speed", metavar="X", type=values.speed, help=help_text)
    options.add_topic_options(parser, "posts")
    options.add_kafka_security_options(parser)


def _demo(args: Namespace) -> None:
    from rumorwatch.replay.backtest.demo import demo_posts, show_demo

    if args.kafka:
        from rumorwatch.replay.backtest.feeder import feed_topic

        feed_topic(lambda: (posts := demo_posts(), len(posts)), args)
    else:
        show_demo(args.speed)


def _replay(args: Namespace) -> None:
    if not args.path.exists():
        raise UserError(f"there is no {args.path}; give {_ARCHIVE_HELP}")
    if not args.kafka:
        if args.speed:
            raise UserError("--speed paces a feed to live workers; add --kafka, or leave it out")
        from rumorwatch.replay.backtest.command import backtest

        backtest(args)
    elif args.alerts or args.scores or args.stances or args.report or args.verdicts:
        raise UserError("with --kafka the workers do the scoring; drop it to write files or apply --verdicts")
    else:
        from rumorwatch.replay.backtest.feeder import feed_topic
        from rumorwatch.replay.backtest.recording import Recording

        if args.model != "auto" or args.threshold is not None:
            print("rumorwatch: the workers use their own --model and --threshold", file=sys.stderr)
        feed_topic(lambda: ((recording := Recording(args)).stream(), recording.entries), args)
