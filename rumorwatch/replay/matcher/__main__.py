"""Builds the matcher's weights from public data, in ten minutes on one core. See docs/known-claims.md."""

import argparse
from pathlib import Path

from rumorwatch.core.matching.encoder import WEIGHTS
from rumorwatch.replay.matcher.judging import train_judges
from rumorwatch.replay.matcher.shrinking import shrink
from rumorwatch.replay.matcher.tagging import train_tagger

STEPS = {"encoder": shrink, "tagger": train_tagger, "judges": train_judges}  # each needs those before it


def main() -> None:
    parser = argparse.ArgumentParser("python -m rumorwatch.replay.matcher", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of snopes-claims.jsonl.xz and the other sets")
    parser.add_argument("--start", choices=STEPS, default="encoder", help="keep what the earlier steps made")
    args = parser.parse_args()
    for name in list(STEPS)[list(STEPS).index(args.start) :]:
        print(f"Making the {name}", flush=True)
        STEPS[name](args.data, WEIGHTS)


if __name__ == "__main__":
    main()
