"""Ways to part labelled events into those to train on and those to test on. None depends on a model."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from rumorwatch.core.errors import UserError
from rumorwatch.replay.archive import Event
from rumorwatch.replay.claims import claim_names

TEST_SHARE = 0.2
_RANDOM_TEST_SHARE = 0.225  # AIM's: a tenth for tuning, then a quarter of the rest


class Part(NamedTuple):
    train: list[Event]
    test: list[Event]


def split_events(events: Sequence[Event], split: str) -> list[Part]:
    """One part, or one for each story or source. Raises `UserError` if a side would be empty."""
    if split in ("story", "source"):
        own = [event.story if split == "story" else event.source for event in events]
        names = sorted(set(filter(None, own)))
        if len(names) < 2:
            raise UserError(
                f'leaving out a {split} needs two, and there are {len(names)}; give events a "{split}"'
            )
        return [part_by(events, [each == name for each in own]) for name in names]
    if split == "claim":
        tested = [draw(name) < TEST_SHARE for name in claim_names(events)]
    elif split == "random":
        tested = [draw(event.id) < _RANDOM_TEST_SHARE for event in events]
    elif split == "published":
        tested = [event.split == "test" for event in events]
    else:
        times = sorted(event.posts[0].created_at for event in events)
        first = times[int((1 - TEST_SHARE) * len(times))]
        tested = [event.posts[0].created_at >= first for event in events]
    if all(tested) or not any(tested):
        raise UserError(
            f"the {split} split leaves no event to {'train' if all(tested) else 'test'} on; "
            "choose another --split, or add events"
        )
    return [part_by(events, tested)]


def part_by(events: Sequence[Event], tested: Sequence[bool]) -> Part:
    part = Part([], [])
    for event, is_tested in zip(events, tested, strict=True):
        (part.test if is_tested else part.train).append(event)
    return part


def draw(name: str, seed: int = 0) -> float:
    """A number from 0 to 1 that is fixed for a name, so that adding events does not reshuffle a split."""
    digest = hashlib.blake2b(name.encode(), digest_size=4, salt=seed.to_bytes(8)).digest()
    return int.from_bytes(digest) / 2**32
