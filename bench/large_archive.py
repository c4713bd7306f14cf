"""Time and peak memory of `rumorwatch replay` as an archive grows.

    python -m bench.large_archive [--gigabytes 0.1 1]

Each archive is a made-up Reddit dump, written to TMPDIR out of time order, with lines of about 1.5 KB.
Its roots share one everyday text, so that the transformers take no part.
"""

import argparse
import json
import os
import random
import subprocess
import tempfile
import time
from pathlib import Path

from tests.live import COMMAND
from tests.made_up import START, WORDS

_LIVE_THREADS, _MONTH_S = 50_000, 30 * 86_400
_UNREAD = json.dumps({f"unread_field_{n}": None for n in range(52)})[1:]


def write_dump(path: Path, size_bytes: float) -> int:
    rng, lines = random.Random(0), 0
    threads: list[tuple[str, float]] = []
    with path.open("w") as file:
        while lines * 1500 < size_bytes:
            text, lines = "the and " + " ".join(rng.choices(WORDS[:30], k=20)), lines + 1
            if not threads or rng.random() < 0.1:
                threads.append((f"s{lines}", at := START + rng.uniform(0, _MONTH_S)))
                own = f'"id": "s{lines}", "title": "what a lovely night with the team"'
            else:
                thread, at = threads[-rng.randint(1, min(len(threads), _LIVE_THREADS))]
                own, at = (
                    f'"id": "c{lines}", "link_id": "t3_{thread}", "body": "{text}"',
                    at + rng.uniform(1, 86_400),
                )
            file.write(f'{{{own}, "author": "u{rng.randrange(10**6)}", "created_utc": {at:.0f}, {_UNREAD}\n')
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, nargs="+", default=[0.1, 1])
    for gigabytes in parser.parse_args().gigabytes:
        with tempfile.TemporaryDirectory() as scratch:
            archive = Path(scratch, "dump.jsonl")
            posts, started = write_dump(archive, gigabytes * 1e9), time.monotonic()
            files = [f"--{name}={scratch}/{name}" for name in ("alerts", "scores", "report")]
            process = subprocess.Popen([*COMMAND, "replay", archive, *files], stdout=subprocess.DEVNULL)
            _, status, usage = os.wait4(process.pid, 0)
            assert status == 0
            print(
                f"{archive.stat().st_size / 1e9:5.1f} GB, {posts:11,} posts: "
                f"{time.monotonic() - started:5.0f} s, "
                f"{posts / (usage.ru_utime + usage.ru_stime):7,.0f} posts per CPU-second, "
                f"{usage.ru_maxrss / 1e3:5.0f} MB at the peak",
                flush=True,
            )


if __name__ == "__main__":
    main()
