import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rumorwatch.core.errors import BadPost
from rumorwatch.core.records.json_input import MAX_NESTING, MAX_RECORD_BYTES
from rumorwatch.core.records.posts import MAX_TEXT_CHARS, Deletion, Post, decode_post, encode_post
from tests.made_up import START, stream

GOOD = {"id": "p2", "event_id": "p1", "parent_id": "p1", "text": "So?", "created_at": "2026-03-01T10:00:00Z"}


def record(**changes):
    return json.dumps(GOOD | changes).encode()


def nested(levels):
    return [nested(levels - 1)] if levels else 0


def test_a_record_at_every_limit_is_taken():
    post = decode_post(
        record(text='[{\\"' * (MAX_TEXT_CHARS // 4), id="{:}" * 85, extra=nested(MAX_NESTING - 1))
    )
    assert (len(post.text), post.id[:3]) == (MAX_TEXT_CHARS, "{:}")


@pytest.mark.parametrize("when", ["2026-03-01T10:00:00Z", "2026-03-01T18:00:00+08:00", int(START), START])
def test_times_are_rfc_3339_or_epoch_seconds(when):
    assert decode_post(record(created_at=when, unknown={"a": 1})) == Post("p2", "p1", START, "So?", "p1")


def test_integer_ids_are_taken_exactly():
    post = decode_post(record(id=1823034723867713301, event_id=2**70, parent_id=0, author_id=7))
    assert (post.id, post.event_id, post.parent_id, post.author_id) == (
        "1823034723867713301",
        str(2**70),
        "0",
        "7",
    )


def test_posts_survive_the_topic():
    posts = [*stream(0), Deletion("p", "e"), Deletion("p", "e", START), Post("p", "e", 1, "", edited_at=2)]
    assert [decode_post(encode_post(post)) for post in posts] == posts


@pytest.mark.parametrize(
    ("value", "reason", "named"),
    [
        (None, "empty", "no value"),
        (b"{", "invalid_json", "truncated"),
        (record().replace(b"So", b"\xff"), "invalid_json", "(?i)utf-8"),
        (record(text="\ud800 and more"), "invalid_json", "JSON"),
        (record(created_at=float("nan")), "invalid_json", "JSON"),
        (b'{"x":' + b"[" * 200_000 + b"]" * 200_000 + b"}", "invalid_json", "nested"),
        (b"[]", "invalid_field", "object"),
        (b'{"id": "a", "event_id": "a", "text": ""}', "invalid_field", "created_at"),
        (record(id=1.8230347238677133e18), "invalid_field", "id"),
        (record(id=""), "invalid_field", "id"),
        (record(id=10**300), "invalid_field", "256"),
        (record(text=5), "invalid_field", "text"),
        (record(created_at="2026-03-01T10:00:00"), "invalid_field", "timezone"),
        (record(created_at=START * 1000), "invalid_field", "seconds"),
        (record(parent_id="p2"), "reply_cycle", "parent_id"),
        (record(parent_id=1.8230347238677133e18), "invalid_field", "lost digits"),
        (record(event_id="1.8230347238677133e+18"), "invalid_field", "`event_id` is a float"),
        (record(author_id=10**300), "invalid_field", "256"),
        (record(text="a" * (MAX_TEXT_CHARS + 1)), "too_large", "100000"),
        (record(extra=nested(MAX_NESTING)), "invalid_json", "100 levels"),
        (record(edited_at=-1), "invalid_field", "edited_at"),
        (record(deleted="no"), "invalid_field", "deleted"),
        (b'{"id": "a", "event_id": "a", "created_at": 5}', "invalid_field", "text"),
        (record(text="a" * MAX_RECORD_BYTES), "too_large", "limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_record_is_refused_with_its_cause(value, reason, named):
    with pytest.raises(BadPost, match=named) as caught:
        decode_post(value)
    assert caught.value.reason == reason


@settings(derandomize=True, max_examples=400, database=None)
@given(st.integers(0, len(record())), st.integers(0, 8), st.binary(max_size=6))
def test_a_damaged_record_is_a_post_or_a_bad_post(at, cut, noise):
    try:
        post = decode_post(record()[:at] + noise + record()[at + cut :])
    except BadPost:
        return
    assert decode_post(encode_post(post)) == post
