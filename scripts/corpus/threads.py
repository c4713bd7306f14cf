"""The threads of the public data sets, relabelled so that a rumour is a claim that proved false."""

import json
import tarfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import msgspec

from rumorwatch.replay.archive import Event
from rumorwatch.replay.claims import claim_names
from rumorwatch.replay.readers import read_archive
from rumorwatch.replay.splits import TEST_SHARE, draw
from scripts.corpus.roots import Record, part_of, records_of, repaired

_LABELS = {True: "rumour", False: "non-rumour", None: None}


def as_records(events: Iterable[Event]) -> Iterator[Record]:
    for event in events:
        about = {"label": _LABELS[event.is_rumour], "story": event.story, "split": event.split or "train"}
        for post in event.posts:
            own = {"text": repaired(post.text), "stance": event.stances.get(post.id)}
            yield msgspec.to_builtins(post) | own | (about if post is event.posts[0] else {})


def pheme(data: Path, tested_elsewhere: set[str]) -> Iterator[Event]:
    """A rumour that proved true is no rumour here, and one that stayed unverified has no label."""
    proved: dict[str, bool] = {}
    with tarfile.open(data / "pheme.tar.xz") as files:
        for member in files:
            if member.name.endswith("/annotation.json") and (file := files.extractfile(member)):
                notes = json.load(file)
                if "1" in (is_false := str(notes.get("misinformation")), str(notes.get("true"))):
                    proved[Path(member.name).parent.name] = is_false == "1"
    for event in read_archive(data / "pheme.tar.xz").events:
        if event.id not in tested_elsewhere:
            yield replace(event, is_rumour=proved.get(event.id) if event.is_rumour else False)


def ced(data: Path) -> Iterator[Event]:
    """The test part is that of `evaluate --split claim`."""
    events = read_archive(data / "ced.tar.xz").events
    for event, claim in zip(events, claim_names(events), strict=True):
        place = draw(claim)
        yield replace(event, split="test" if place < TEST_SHARE else "validation" if place < 0.3 else "train")


def twitter15_16(recent: Path) -> dict[str, list[Event]]:
    """Never trained on. Half of its claims serve to choose settings, and half are for the test."""
    path = recent / "twitter15-16.jsonl.xz"
    veracity = {record["id"]: record.get("veracity") for record in records_of(path)}
    events = read_archive(path).events
    parts: dict[str, list[Event]] = {"false": [], "true": [], "non-rumor": [], "unverified": []}
    for event, claim in zip(events, claim_names(events), strict=True):
        kind = veracity[event.id] or "unverified"
        split = "validation" if part_of(claim, 1) == "validation" else "test"
        parts[kind].append(replace(event, is_rumour=kind == "false", split=split))
    return {f"twitter15-16-{kind}": own for kind, own in parts.items() if kind != "unverified"}
