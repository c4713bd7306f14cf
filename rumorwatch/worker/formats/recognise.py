"""Tells a record's platform by keys that a mistyped post of our own would not have."""

from collections.abc import Mapping

from msgspec import Raw

from rumorwatch.worker.formats import bluesky, x_v1

_TWEET_MARKS = {
    *("conversation_id", "public_metrics"),
    *("edit_history_tweet_ids", "edit_history_post_ids", "referenced_tweets", "referenced_posts"),
    *("note_tweet", "note_post"),
}
_INNER_MARKS = [f'"{mark}"'.encode() for mark in (*sorted(_TWEET_MARKS), "event_at")]
_VIEW_HOLDERS = ("posts", "feed", "thread", "post")


def recognise(keys: Mapping[str, Raw]) -> str:
    """The name of a reader, or "" for a record that must be rumorwatch's own or a dead letter."""

    def text(key: str) -> bytes:
        return bytes(keys[key]) if key in keys else b""

    if "event_id" in keys:
        return ""
    if ("did" in keys and "time_us" in keys) or is_bluesky_view(keys):
        return "bluesky"
    if "$type" in keys and (
        bluesky.V2_MARK in text("$type") + text("payload") or text("$type") == b'"error"'
    ):
        return "bluesky"
    if "created_utc" in keys or ("data" in keys and "kind" in keys) or b'"things"' in text("json"):
        return "reddit"
    if (
        ("account" in keys and "content" in keys)
        or "descendants" in keys
        or {"statuses", "accounts"} <= keys.keys()
    ):
        return "mastodon"
    if "event" in keys and ("payload" in keys or "stream" in keys):
        is_status = text("event") in (b'"update"', b'"status.update"', b'"delete"')
        return "mastodon" if is_status or "stream" in keys else ""
    if {"messages", "id", "type"} <= keys.keys() or b'"messages"' in (text("chats") or text("left_chats")):
        return "telegram"
    if "id_str" in keys or "in_reply_to_status_id" in keys or "search_metadata" in keys:
        return "x-v1"
    if len(keys) == 1 and (keys.keys() & {"statuses", *x_v1.NOTICES} or b'"id_str"' in text("tweet")):
        return "x-v1"
    if keys.keys() & _TWEET_MARKS or {"id", "action", "reason"} <= keys.keys():
        return "x-v2"
    if b'"result_count"' in text("meta"):
        return "x-v2"
    if data := text("data"):
        if "includes" in keys or "matching_rules" in keys or any(mark in data for mark in _INNER_MARKS):
            return "x-v2"
        return "reddit" if b'"created_utc"' in data else ""
    return "x-v2" if b"api.twitter.com" in text("errors") or b"api.x.com" in text("errors") else ""


def is_bluesky_view(keys: Mapping[str, Raw]) -> bool:
    if "indexedAt" in keys:
        return "record" in keys
    for key in _VIEW_HOLDERS:
        if key in keys and (((held := bytes(keys[key])) == b"[]" and len(keys) < 4) or b'"at:' in held):
            return True
    return False
