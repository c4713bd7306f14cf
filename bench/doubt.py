"""How much doubt the bundled models hear in replies that they never learnt from.

    python -m bench.doubt CORPUS [--part validation] [--model M]

CORPUS is the folder that `python -m scripts.corpus` writes.
Each figure is a mean degree of doubt, from 0 to 1.
"""

import argparse
from collections import defaultdict
from pathlib import Path

from bench.results import print_row
from rumorwatch.core.scoring.catalogue import open_catalogue
from rumorwatch.core.scoring.dispute import degrees_of_doubt
from rumorwatch.core.text.language import language_of
from rumorwatch.replay.archive import posts_until
from rumorwatch.replay.readers import read_archive

_SOURCES = (
    "threads/made-up-replies",
    "threads/ced",
    "left-out/twitter15-16-false",
    "left-out/twitter15-16-true",
)
_DEADLINE_S = 7200
_LEAST_REPLIES = 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--part", choices=("test", "validation"), default="test")
    parser.add_argument("--model", default="auto")
    args = parser.parse_args()
    detectors = open_catalogue(args.model).by_language
    doubts = defaultdict(list)
    for source in _SOURCES:
        for event in read_archive(args.corpus / f"{source}.jsonl").events:
            if event.split != args.part or not (detector := detectors.get(language_of(event.posts[0]))):
                continue
            model, plan = detector.model, detector.model.card.close_reading
            assert plan
            posts = (event.posts if event.stances else posts_until(event, _DEADLINE_S))[1:]
            columns = model.encoder.encode([post.text for post in posts])
            degrees = degrees_of_doubt(columns[:, plan.doubt_column] + plan.doubt_bias)
            about = {True: "to a rumour", False: "to a non-rumour", None: None}[event.is_rumour]
            for post, degree in zip(posts, degrees.tolist(), strict=True):
                if kind := event.stances.get(post.id, about):
                    doubts[model.card.name, Path(source).name, kind].append(degree)
    print_row("model", "source", "replies", "count", "doubt")
    for key, own in sorted(doubts.items()):
        if len(own) >= _LEAST_REPLIES:
            print_row(*key, len(own), sum(own) / len(own))


if __name__ == "__main__":
    main()
