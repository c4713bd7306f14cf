"""The layout that PHEME and RumourEval share: a folder per thread, a file per post."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import msgspec

from rumorwatch.core.records.posts import Post
from rumorwatch.replay.archive import Crawled, Event
from rumorwatch.replay.readers.losses import Losses
from rumorwatch.replay.readers.member import Member, Parts
from rumorwatch.replay.readers.reddit import inherit_times, parse_comment, parse_submission
from rumorwatch.replay.readers.tree import NO_ROOT, build_event, id_order
from rumorwatch.replay.readers.tweets import parse_crawled_tweet

LABEL_FOLDERS = {"rumours": True, "non-rumours": False}
_STRUCTURE = "structure.json"


@dataclass(slots=True)
class _Thread:
    sources: list[Post] = field(default_factory=list)
    replies: list[Post] = field(default_factory=list)
    crawled: dict[str, Crawled] = field(default_factory=dict)
    structure: tuple[str, bytes] | None = None
    files: set[str] = field(default_factory=set)  # the post ids in the file names


class Threads:
    """Collects the threads of one layout: those under a label folder, or those that are not."""

    def __init__(self, losses: Losses, roots: set[str], replies: set[str], *, labelled: bool) -> None:
        self._losses = losses
        self._roots = roots
        self._posts = roots | replies
        self._labelled = labelled
        self._threads: defaultdict[Parts, _Thread] = defaultdict(_Thread)

    def take(self, member: Member) -> None:
        if member.name == _STRUCTURE:
            if (member.folder(2) in LABEL_FOLDERS) == self._labelled:
                self._threads[member.parts[:-1]].structure = member.where, member.data
        elif (
            member.folder() in self._posts
            and (member.folder(3) in LABEL_FOLDERS) == self._labelled
            and member.name.endswith(".json")
        ):
            self._take_post(member, is_source=member.folder() in self._roots)

    def _take_post(self, member: Member, is_source: bool) -> None:
        thread = self._threads[member.parts[:-2]]
        thread.files.add(member.name.removesuffix(".json"))
        post = None
        if member.folder(3).startswith("reddit-"):
            post = self._losses.parse(
                parse_submission if is_source else parse_comment, member.data, member.where
            )
        elif tweet := self._losses.parse(parse_crawled_tweet, member.data, member.where):
            post, thread.crawled[tweet[0].id] = tweet
        if post:
            (thread.sources if is_source else thread.replies).append(post)

    def events(self) -> Iterator[tuple[Parts, Event]]:
        """Each thread's folder and event. The event's id is its root's."""
        seen = set()
        for folder, thread in sorted(self._threads.items()):
            if not thread.sources:
                self._losses.count(NO_ROOT, len(thread.replies))
                continue
            root, *replies = sorted(thread.sources, key=id_order) + sorted(thread.replies, key=id_order)
            if root.id in seen:
                self._losses.count("post in a repeated thread", 1 + len(replies))
                continue
            seen.add(root.id)
            # Only the ids: each post names its own parent, and many are missing from the structure.
            if thread.structure:
                where, data = thread.structure
                named = self._losses.parse(_structure_ids, data, where) or set()
                self._losses.count(f"id in {_STRUCTURE} with no file", len(named - thread.files))
            inherit_times(root, replies)
            event = build_event(root.id, root, replies, self._losses)
            event.crawled = thread.crawled
            yield folder, event


def _structure_ids(data: bytes) -> set[str]:
    ids: set[str] = set()
    nodes = [msgspec.json.decode(data)]
    while nodes:
        if isinstance(node := nodes.pop(), dict):
            ids.update(node)
            nodes += node.values()
    return ids
