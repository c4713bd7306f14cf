"""The `rumorwatch` command."""

import io
import os
import re
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from typing import NoReturn

from rumorwatch import __version__
from rumorwatch.core.errors import UserError
from rumorwatch.replay import commands as replay_commands
from rumorwatch.worker.commands import registry as worker_commands


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        message = re.sub(r"^(ambiguous option: [^=]+)=.* could match", r"\1 could match", message)
        self.exit(2, f"{self.prog}: {message}; see `{self.prog} --help`\n")


def build_parser() -> ArgumentParser:
    parser = _Parser(prog="rumorwatch", description="Spots rumours on microblogs within minutes.")
    parser.add_argument("--version", action="version", version=f"rumorwatch {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def add(name: str, summary: str, handler: Callable[[Namespace], None]) -> ArgumentParser:
        command = commands.add_parser(name, help=summary, description=summary.capitalize() + ".")
        command.set_defaults(handler=handler)
        return command

    replay_commands.add_commands(add)
    worker_commands.add_commands(add)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    parser = build_parser()
    args, unknown = parser.parse_known_args(argv)
    if unknown:  # argparse would print them all, and a misspelt option may be followed by a password
        parser.error(f"unrecognized argument: {unknown[0].partition('=')[0]}")
    # The matrices are small: more threads only burn CPU. Scale by starting workers.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):  # a post must not crash a terminal that lacks its script
        sys.stdout.reconfigure(errors="replace")
    try:
        args.handler(args)
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (UserError, OSError) as error:
        print(f"rumorwatch: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
