"""Turns the model-written posts and replies beside this file into archives."""

import random
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from rumorwatch.core.scoring.wording import sentences_of
from scripts.corpus.roots import Record, root

_FILLINGS = {True: 14, False: 5}  # by whether it is English
_LABELS = {"talk": None, "news": "non-rumour", "rumour": "rumour"}
_THREAD_REPLIES, _BYSTANDERS = 8, 40
_TEST_SHARE, _STOCK_BYTES = 0.1, 40


def _written(name: str) -> dict[str, dict[str, list[str]]]:
    tables = tomllib.loads(Path(__file__).with_name(name).read_text(encoding="utf-8"))
    return {
        language: {key: re.split(r" \| |\n", text.strip()) for key, text in table.items()}
        for language, table in tables.items()
    }


def _rows_of(path: Path) -> list[list[str]]:
    return [line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()]


def harmless_posts() -> Iterator[Record]:
    for language, table in _written("posts.toml").items():
        about = [frame.format(group) for frame in table["about_groups"] for group in table["groups"]]
        for number, text in enumerate(about + table["small_talk"]):
            yield root(f"harmless-{language}-{number}", text, None, "train", language)


def written_posts() -> dict[str, list[Record]]:
    """By file. Its talk is a source of its own, since only an archive with no labels is ordinary traffic."""
    sources = defaultdict(list)
    for path in sorted(Path(__file__).with_name("written").glob("*.tsv")):
        language = path.stem.partition("-")[0]
        for number, (kind, text) in enumerate(_rows_of(path)):
            record = root(f"written-{path.stem}-{number}", text, _LABELS[kind], "train", language)
            sources[f"written-{path.stem}{'-talk' * (kind == 'talk')}"].append(record)
    return sources


def review_posts() -> Iterator[Record]:
    """A sample of the ways to fill each frame, so that no frame is learnt by heart."""
    rng = random.Random(0)
    for language, table in _written("review.toml").items():
        for kind, label in (("reports", "non-rumour"), ("talk", None), ("rumours", "rumour")):
            texts = [
                re.sub(r"\{(\w+)\}", lambda slot, table=table: rng.choice(table[slot[1]]), frame)
                for frame in table.get(kind, ())
                for _ in range(_FILLINGS[language == "en"])
            ]
            for number, text in enumerate(dict.fromkeys(texts)):
                yield root(f"review-{language}-{kind}-{number}", text, label, "train", language)


def with_bystanders(threads: Iterable[Record], posts: list[Record]) -> Iterator[Record]:
    """Where a language has no real replies, sentences of its posts pose as some, for the teacher to label."""
    rng, sentences = random.Random(0), defaultdict(list)
    for post in posts:
        if post["language"] not in ("en", "zh") and post["split"] != "test":
            sentences[post["language"]] += [
                each for each in sentences_of(post["text"]) if 3 < len(each) < 120
            ]
    for record in threads:
        yield record
        own = sentences[record.get("language")]
        for number, text in enumerate(rng.sample(own, min(len(own), _BYSTANDERS))):
            name, at = record["id"], record["created_at"] + int(rng.lognormvariate(7, 1.5))
            yield {
                "id": f"{name}-by-{number}",
                "event_id": name,
                "parent_id": name,
                "created_at": at,
                "text": text,
            }


def stance_threads(ordinary: list[Record]) -> Iterator[Record]:
    """The written replies, dealt out under ordinary posts. Some of the threads are kept for the test."""
    rng = random.Random(0)
    for path in sorted(Path(__file__).with_name("replies").glob("*.tsv")):
        language, replies = path.stem, _rows_of(path)
        own = [each["text"] for each in ordinary if each["language"] == language and each["split"] != "test"]
        own = own or [text for stance, text in replies if stance == "comment"]
        rng.shuffle(replies)
        # The short ones are stock phrases, which no model should go without.
        replies.sort(key=lambda each: len(each[1].encode()) < _STOCK_BYTES)
        for start in range(0, len(replies), _THREAD_REPLIES):
            name = f"made-up-{language}-{start}"
            split = "test" if start < _TEST_SHARE * len(replies) else "train"
            first = root(name, rng.choice(own), None, split, language)
            yield first
            for number, (stance, text) in enumerate(replies[start : start + _THREAD_REPLIES], 1):
                yield {
                    "id": f"{name}-{number}",
                    "event_id": name,
                    "parent_id": name,
                    "created_at": first["created_at"] + int(rng.lognormvariate(7, 1.5)),
                    "text": text,
                    "stance": stance,
                }
