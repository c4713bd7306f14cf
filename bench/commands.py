"""Each offline command, on an input and on one ten times its size.

    python -m bench.commands ced.tar.xz [--events 150] [--only train]

The inputs are the archive's events, cut to 20 posts. Roots are spliced from several, to be distinct.
"""

import argparse
import random
import resource
import tempfile
from pathlib import Path

from msgspec.structs import replace

from rumorwatch.replay.archive import Event
from rumorwatch.replay.readers import read_archive
from tests.labelled import write_events
from tests.live import rumorwatch

COMMANDS = (
    "replay {archive}",
    "replay {archive} --report {out}",
    "calibrate {archive} --model {model} --alerts-per-day 0.1 --out {out}",
    "evaluate {archive} --model {model}",
    "train {archive} --from {model} --out {out}",
    "train {archive} --out {out}",
    "train {archive} --profile paper --out {out}",
)


def resized(events: list[Event], count: int) -> list[Event]:
    rng, made = random.Random(0), []
    for number in range(count):
        source = rng.choice(events)
        posts = [replace(post, event_id=f"e{number}") for post in source.posts[:20]]
        texts = [rng.choice(events).posts[0].text for _ in range(8)]
        posts[0].text = "".join(text[rng.randrange(len(text) + 1) :][:15] for text in texts)
        made.append(Event(f"e{number}", posts, source.is_rumour))
    return made


def child_cpu_s(command: str) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    result = rumorwatch(*command.split())
    assert result.returncode == 0, result.stderr
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", type=Path)
    parser.add_argument("--events", type=int, default=150)
    parser.add_argument("--only", default="", metavar="COMMAND")
    parser.add_argument("--model", default="zh")
    args = parser.parse_args()
    events, sizes = read_archive(args.archive).events, (args.events, 10 * args.events)
    with tempfile.TemporaryDirectory() as scratch:
        archives = [write_events(Path(scratch, f"{size}.jsonl"), resized(events, size)) for size in sizes]
        for number, command in enumerate(each for each in COMMANDS if each.startswith(args.only)):
            small, large = (
                child_cpu_s(command.format(archive=each, model=args.model, out=f"{each}-{number}"))
                for each in archives
            )
            print(
                f"{command.replace(' --model {model}', '')[:59]:59} {small:6.1f} then {large:6.1f} CPU s",
                flush=True,
            )


if __name__ == "__main__":
    main()
