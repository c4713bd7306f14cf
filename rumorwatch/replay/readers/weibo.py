"""Ma et al.'s Weibo set: `Weibo.txt` for the labels, and `Weibo/<eid>.json` for each event's posts."""

import re

import msgspec
from msgspec import UNSET, UnsetType

from rumorwatch.core.records.posts import Post
from rumorwatch.replay.archive import Archive, Event
from rumorwatch.replay.readers.id_list import Listed, read_id_list
from rumorwatch.replay.readers.losses import Losses
from rumorwatch.replay.readers.member import Member
from rumorwatch.replay.readers.tree import NO_ROOT, build_event
from rumorwatch.worker.formats.fields import Count, Epoch, Id, Name, Number, Text, known

WEIBO_RUMOUR = "listed as false by Sina Weibo's misinformation centre"

_FILE_NAME = re.compile(r"(\d{1,64})\.json")


class _Status(msgspec.Struct, gc=False):
    id: Id | Number
    mid: Id | Number
    t: Epoch
    text: Text = ""
    parent: Name | Number | None = None  # a `mid`
    uid: Id | Number | None = None
    followers_count: Count | None = None
    friends_count: Count | None = None
    statuses_count: Count | None = None
    verified: bool | None = None
    picture: str | UnsetType | None = UNSET


_decode_status = msgspec.json.Decoder(_Status).decode


class WeiboReader:
    needs = "give the folder that holds both Weibo.txt and the Weibo folder"

    def __init__(self) -> None:
        self.losses = Losses()
        self._listed: dict[str, Listed] = {}
        self._events: dict[str, Event] = {}

    def take(self, member: Member) -> None:
        if member.name == "Weibo.txt":
            self._listed |= read_id_list(member, self.losses)
        elif member.folder() == "Weibo" and (name := _FILE_NAME.fullmatch(member.name)):
            if name[1] in self._events:
                self.losses.count("repeated file")
            else:
                self._add_event(name[1], self.losses.parse_array(_decode_status, member))

    def _add_event(self, event_id: str, statuses: list[_Status]) -> None:
        id_of_mid = {str(status.mid): str(status.id) for status in statuses}
        posts = [_post(status, id_of_mid) for status in statuses]
        if not (parentless := [post for post in posts if post.parent_id is None]):
            self.losses.count(NO_ROOT, len(posts))
            return
        root = min(parentless, key=lambda post: (post.id != event_id, post.created_at))
        replies = [post for post in posts if post is not root]
        self._events[event_id] = build_event(event_id, root, replies, self.losses)

    def finish(self) -> Archive:
        for event_id, listed in self._listed.items():
            if event := self._events.get(event_id):
                event.is_rumour = listed.is_rumour
            else:
                self.losses.count("listed event with no posts")
        means = WEIBO_RUMOUR if self._listed else None
        return Archive("Weibo", list(self._events.values()), means)


def _post(status: _Status, id_of_mid: dict[str, str]) -> Post:
    parent = str(status.parent) if status.parent else None
    return Post(
        str(status.id),
        "",
        status.t,
        status.text,
        parent and id_of_mid.get(parent, parent),
        None if status.uid is None else str(status.uid),
        known(status.followers_count),
        known(status.friends_count),
        known(status.statuses_count),
        status.verified,
        None if status.picture is UNSET else bool(status.picture),
    )
