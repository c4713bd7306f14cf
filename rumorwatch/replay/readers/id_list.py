"""`Weibo.txt` and `Twitter.txt`: a line per event, `eid:<id> label:<0 or 1> <post id> <post id> ...`."""

import re
from typing import NamedTuple

from rumorwatch.core.records.posts import MAX_ID_CHARS
from rumorwatch.replay.readers.losses import Losses
from rumorwatch.replay.readers.member import Member

_LINE = re.compile(rf"eid:(\S{{1,{MAX_ID_CHARS}}})\s+label:([01])(?:\s+(.*))?")


class Listed(NamedTuple):
    is_rumour: bool
    post_ids: str  # separated by spaces


def read_id_list(member: Member, losses: Losses) -> dict[str, Listed]:
    events: dict[str, Listed] = {}
    # Not `member.lines()`: a large event's line is longer than any post.
    for number, line in enumerate(member.data.splitlines(), 1):
        if line.strip() and (entry := losses.parse(_parse_line, line, member.where, number)):
            event_id, listed = entry
            if events.setdefault(event_id, listed) is not listed:
                losses.describe("event listed twice", member.where, number, f"{event_id} is listed above")
    return events


def _parse_line(line: bytes) -> tuple[str, Listed]:
    if not (match := _LINE.fullmatch(line.decode().strip())):
        raise ValueError("expected eid:<id>, label:<0 or 1> and the post ids")
    return match[1], Listed(match[2] == "1", match[3] or "")
