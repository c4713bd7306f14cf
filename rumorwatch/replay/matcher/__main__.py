"""Builds the matcher's weights from public data, in 40 minutes of one core. See docs/known-claims.md."""

import argparse
from pathlib import Path

from rumorwatch.core.matching.encoder import WEIGHTS
from rumorwatch.replay.matcher.cross_encoding import train_cross_encoder
from rumorwatch.replay.matcher.gating import train_gate
from rumorwatch.replay.matcher.judging import train_judges, train_known_judge
from rumorwatch.replay.matcher.shrinking import shrink
from rumorwatch.replay.matcher.tagging import train_tagger

STEPS = {  # each needs those before it
    "encoder": shrink,
    "tagger": train_tagger,
    "judges": train_judges,
    "gate": train_gate,
    "known-judge": train_known_judge,
    "cross-encoder": train_cross_encoder,
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m rumorwatch.replay.matcher", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of snopes-claims.jsonl.xz and the other sets")
    parser.add_argument("--steps", nargs="+", choices=STEPS, default=STEPS, help="keep what the others made")
    args = parser.parse_args()
    for name, make in STEPS.items():
        if name in args.steps:
            print(f"Making the {name}", flush=True)
            make(args.data, WEIGHTS)


if __name__ == "__main__":
    main()
