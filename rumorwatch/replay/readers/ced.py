"""CED: `original-microblog/<number>_<mid>_<uid>.json`, and its reposts in a file of the same name."""

import re
from contextlib import suppress
from datetime import datetime, timedelta

import msgspec

from rumorwatch.core.records.posts import Post
from rumorwatch.replay.archive import Archive
from rumorwatch.replay.readers.losses import Losses
from rumorwatch.replay.readers.member import Member
from rumorwatch.replay.readers.tree import NO_ROOT, build_event
from rumorwatch.replay.readers.weibo import WEIBO_RUMOUR
from rumorwatch.worker.formats.fields import Count, Epoch, Id, Name, Text, api_time, checked_epoch, known

_ROOT_FOLDER = "original-microblog"
_REPOST_FOLDERS = {"rumor-repost": True, "non-rumor-repost": False}
_FILE_NAME = re.compile(r"\d+_(\w{1,64}?)_(\w{1,64})\.json", re.ASCII)
_YEARLESS = re.compile(r"(\d\d?)月(\d\d?)日 (\d\d):(\d\d)")
_BEIJING_EPOCH = datetime(1970, 1, 1, 8)
_LEAP_YEAR = 2000


class _User(msgspec.Struct, gc=False):
    followers: Count | None = None
    friends: Count | None = None
    messages: Count | None = None
    verified: bool | None = None


class _Root(msgspec.Struct, gc=False):
    time: Epoch | str
    text: Text
    user: _User | str | None = None  # the string is "empty"
    pics: int | None = None


class _Repost(msgspec.Struct, gc=False):
    mid: Id
    date: str
    text: Text = ""
    parent: Name | None = None
    uid: Name | None = None


_decode_root = msgspec.json.Decoder(_Root).decode
_decode_repost = msgspec.json.Decoder(_Repost).decode


class CedReader:
    needs = f"give the CED folder that holds {_ROOT_FOLDER}, rumor-repost and non-rumor-repost"

    def __init__(self) -> None:
        self.losses = Losses()
        # All by file name, until the root is at hand.
        self._roots: dict[str, Post] = {}
        self._reposts: dict[str, tuple[bool, list[Post]]] = {}
        self._yearless: dict[str, list[tuple[Post, datetime]]] = {}

    def take(self, member: Member) -> None:
        folder = member.folder()
        if (folder != _ROOT_FOLDER and folder not in _REPOST_FOLDERS) or not member.name.endswith(".json"):
            return
        if not (name := _FILE_NAME.fullmatch(member.name)):
            self.losses.describe("malformed record", member.where, 0, "expected <number>_<mid>_<uid>.json")
        elif member.name in (self._roots if folder == _ROOT_FOLDER else self._reposts):
            self.losses.count("repeated file")
        elif folder != _ROOT_FOLDER:
            self._reposts[member.name] = _REPOST_FOLDERS[folder], self._read_reposts(member)
        elif root := self.losses.parse(_parse_root, member.data, member.where):
            root.id, root.author_id = name.groups()  # not the running number: it gives the label away
            self._roots[member.name] = root

    def _read_reposts(self, member: Member) -> list[Post]:
        yearless = self._yearless[member.name] = []

        def parse(raw: msgspec.Raw) -> Post:
            repost = _decode_repost(raw)
            post = Post(repost.mid, "", 0.0, repost.text, repost.parent, repost.uid or None)
            try:
                post.created_at = _epoch(datetime.fromisoformat(repost.date))
            except (ValueError, TypeError):
                if not (match := _YEARLESS.fullmatch(repost.date)):
                    raise ValueError(f"{repost.date[:40]!r} is not a Beijing time") from None
                month, day, hour, minute = map(int, match.groups())
                yearless.append((post, datetime(_LEAP_YEAR, month, day, hour, minute)))
            return post

        return self.losses.parse_array(parse, member)

    def finish(self) -> Archive:
        events = {}
        for name, root in sorted(self._roots.items()):
            is_rumour, reposts = self._reposts.pop(name, (None, []))
            if root.id in events:
                self.losses.count("post in a repeated thread", 1 + len(reposts))
                continue
            for post, when in self._yearless.get(name, ()):
                post.created_at = _first_after(root.created_at, when)
            events[root.id] = build_event(root.id, root, reposts, self.losses)
            events[root.id].is_rumour = is_rumour
        self.losses.count(NO_ROOT, sum(len(reposts) for _, reposts in self._reposts.values()))
        return Archive("CED", list(events.values()), WEIBO_RUMOUR)


def _parse_root(data: bytes) -> Post:
    root = _decode_root(data)
    post = Post("", "", api_time(root.time) if isinstance(root.time, str) else root.time, root.text)
    post.has_media = None if root.pics is None else root.pics > 0
    if isinstance(user := root.user, _User):
        post.author_followers = known(user.followers)
        post.author_following = known(user.friends)
        post.author_posts = known(user.messages)
        post.author_verified = user.verified
    return post


def _epoch(beijing_time: datetime) -> float:
    return checked_epoch((beijing_time - _BEIJING_EPOCH).total_seconds())


def _first_after(root_s: float, yearless: datetime) -> float:
    """The first time that the date comes round, from the root on."""
    root = _BEIJING_EPOCH + timedelta(seconds=root_s)
    root_minute = root.replace(second=0, microsecond=0)  # the date has no seconds
    for year in range(root.year, root.year + 9):
        with suppress(ValueError):  # 29 February
            if (when := yearless.replace(year=year)) >= root_minute:
                return max(root_s, _epoch(when))
    return root_s
