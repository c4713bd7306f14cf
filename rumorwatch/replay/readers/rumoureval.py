"""RumourEval 2017 and 2019: PHEME-like threads, and key files that give each post's stance."""

import msgspec

from rumorwatch.core.errors import UserError
from rumorwatch.core.records.posts import Stance
from rumorwatch.replay.archive import Archive, Split
from rumorwatch.replay.readers.losses import Losses
from rumorwatch.replay.readers.member import Member, above
from rumorwatch.replay.readers.threads import Threads

_KEY_FILES: dict[str, tuple[int, Split | None]] = {
    "rumoureval-subtaska-train.json": (2017, "train"),
    "rumoureval-subtaska-dev.json": (2017, "validation"),
    "subtaska.json": (2017, "test"),
    "train-key.json": (2019, "train"),
    "dev-key.json": (2019, "test"),  # it holds the 2017 test set, so it must not be tuned on
    "final-eval-key.json": (2019, None),  # so that "test" is the same in copies with and without it
}
# By year: the folders that hold a folder per story, and those that hold threads directly.
_STORY_FOLDERS = {"rumoureval-data": 2017, "twitter-english": 2019, "twitter-en-test-data": 2019}
_THREAD_FOLDERS = {
    "semeval2017-task8-test-data": 2017,
    "reddit-training-data": 2019,
    "reddit-dev-data": 2019,
    "reddit-test-data": 2019,
}


class _Key2019(msgspec.Struct):
    subtaskaenglish: dict[str, Stance]


def _parse_key_2019(data: bytes) -> dict[str, Stance]:
    return msgspec.json.decode(data, type=_Key2019).subtaskaenglish


_KEY_PARSERS = {2017: msgspec.json.Decoder(dict[str, Stance]).decode, 2019: _parse_key_2019}


class RumourEvalReader:
    needs = "give the RumourEval folder that holds both the threads and the key files"

    def __init__(self) -> None:
        self.losses = Losses()
        self._threads = Threads(self.losses, {"source-tweet"}, {"replies"}, labelled=False)
        self._years: set[int] = set()
        self._labels: dict[str, tuple[Stance, Split | None]] = {}

    def take(self, member: Member) -> None:
        if key_file := _KEY_FILES.get(member.name.lower()):
            year, split = key_file
            self._years.add(year)
            key = self.losses.parse(_KEY_PARSERS[year], member.data, member.where) or {}
            self._labels.update((post_id, (stance, split)) for post_id, stance in key.items())
        else:
            self._threads.take(member)

    def finish(self) -> Archive:
        events, labels = [], self._labels
        for folder, event in self._threads.events():
            if year := _STORY_FOLDERS.get(above(folder, 2)):
                event.story = above(folder, 1)
            if year := year or _THREAD_FOLDERS.get(above(folder, 1)):
                self._years.add(year)
            event.stances = {post.id: labels[post.id][0] for post in event.posts if post.id in labels}
            event.split = next((labels[post_id][1] for post_id in event.stances), None)
            events.append(event)
        if len(self._years) > 1:
            raise UserError("RumourEval 2017 and 2019 share threads and cannot be read as one; give either")
        labelled = {post_id for event in events for post_id in event.stances}
        self.losses.count("stance label with no post", len(labels) - len(labelled))
        return Archive(" ".join(["RumourEval", *map(str, self._years)]), events)
