"""The `rumorwatch` command."""

import io
import os
import sys
from collections.abc import Sequence
from pkgutil import resolve_name

from rumorwatch.core.errors import UserError
from rumorwatch.extras import explaining_missing_extras
from rumorwatch.settings.parser import build_parser, parse_command
from rumorwatch.worker.garbage import own_the_process

__all__ = ["build_parser", "main"]


def main(argv: Sequence[str] | None = None) -> int:
    command, settings = parse_command(argv)
    # The matrices are small: more threads only burn CPU. Scale by starting workers.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    own_the_process()
    if isinstance(sys.stdout, io.TextIOWrapper):  # a post must not crash a terminal that lacks its script
        sys.stdout.reconfigure(errors="replace")
    try:
        with explaining_missing_extras():
            resolve_name(f"rumorwatch.{command.handler}")(settings)
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (UserError, OSError) as error:
        print(f"rumorwatch: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
