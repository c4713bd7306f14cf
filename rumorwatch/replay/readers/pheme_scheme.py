"""The PHEME rumour scheme set: `threads/<language>/<story>/<thread>/`, with who follows whom."""

from collections import defaultdict

import msgspec

from rumorwatch.core.records.posts import MAX_LISTED_AUTHORS, Stance
from rumorwatch.replay.archive import Archive, Event
from rumorwatch.replay.readers.losses import Losses
from rumorwatch.replay.readers.member import Member, Parts, above
from rumorwatch.replay.readers.threads import Threads
from rumorwatch.replay.readers.tweets import parse_retweeter

# Replies are annotated against the root, and stance is towards the claim. This is RumourEval's own mapping.
_ROOT: dict[str | None, Stance] = {"supporting": "support", "denying": "deny", "underspecified": "comment"}
_REPLY: dict[str | None, Stance] = {
    "agreed": "support",
    "disagreed": "deny",
    "appeal-for-more-information": "query",
    "comment": "comment",
}
_REPLY_TO_DENIAL: dict[str | None, Stance] = {**_REPLY, "agreed": "deny", "disagreed": "support"}


class _Annotation(msgspec.Struct, gc=False):
    threadid: str
    tweetid: str
    support: str | None = None
    response: str | None = msgspec.field(default=None, name="responsetype-vs-source")


_decode_annotation = msgspec.json.Decoder(_Annotation).decode


class PhemeSchemeReader:
    needs = "give a folder of whole threads, each with its source-tweets folder"

    def __init__(self) -> None:
        self.losses = Losses()
        self._threads = Threads(self.losses, {"source-tweets"}, {"reactions"}, labelled=False)
        self._follows: defaultdict[Parts, defaultdict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        self._annotations: defaultdict[str, dict[str, _Annotation]] = defaultdict(dict)
        self._retweets: dict[Parts, list[str]] = {}  # their authors

    def take(self, member: Member) -> None:
        if member.name == "who-follows-whom.dat":
            for number, line in member.lines():
                if pair := self.losses.parse(_parse_follow, line, member.where, number):
                    self._follows[member.parts[:-1]][pair[0]].add(pair[1])
        elif member.name == "retweets.json":
            authors = (
                self.losses.parse(parse_retweeter, line, member.where, number)
                for number, line in member.lines()
            )
            self._retweets[member.parts[:-1]] = [author for author in authors if author is not None]
        elif member.name.endswith("-scheme-annotations.json"):
            for number, line in member.lines():
                if line.startswith(b"#"):
                    continue
                if note := self.losses.parse(_decode_annotation, line, member.where, number):
                    self._annotations[note.threadid][note.tweetid] = note
        else:
            self._threads.take(member)

    def finish(self) -> Archive:
        archive = Archive("PHEME rumour scheme", [])
        for folder, event in self._threads.events():
            event.story = above(folder, 1) or None
            event.stances = self._stances(event)
            follows = {
                author: tuple(sorted(followed)[:MAX_LISTED_AUTHORS])
                for author, followed in self._follows[folder].items()
            }
            for post in event.posts:
                post.follows = follows.get(post.author_id or "", ())
            retweeters = self._retweets.get(folder, [])
            event.retweeters = frozenset(filter(None, retweeters))
            self.losses.count("plain retweet", len(retweeters))
            archive.events.append(event)
        return archive

    def _stances(self, event: Event) -> dict[str, Stance]:
        notes = self._annotations[event.id]
        if event.id not in notes or notes[event.id].support not in _ROOT:
            return {}
        stances = {event.id: _ROOT[notes[event.id].support]}
        meaning = _REPLY_TO_DENIAL if stances[event.id] == "deny" else _REPLY
        for post in event.posts[1:]:
            if (note := notes.get(post.id)) and note.response in meaning:
                stances[post.id] = meaning[note.response]
        return stances


def _parse_follow(line: bytes) -> tuple[str, str]:
    ids = line.split()
    if len(ids) != 2 or not all(author.isdigit() and len(author) <= 20 for author in ids):
        raise ValueError("expected two user ids")
    return ids[0].decode(), ids[1].decode()
