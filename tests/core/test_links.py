import json

import pytest

from rumorwatch.core.records.links import link_of
from rumorwatch.core.records.posts import decode_post
from rumorwatch.core.state.stored_posts import pack_post, unpack_post


def post_with(url):
    return decode_post(
        json.dumps({"id": "a", "event_id": "a", "created_at": 1, "text": "", "url": url}).encode()
    )


@pytest.mark.parametrize("url", ["https://example.org/a?b=c#d", "HTTP://example.org", "https://例え.jp/話"])
def test_a_web_address_is_kept_and_stored(url):
    stored, _ = unpack_post("a", "a", pack_post(post_with(url)))
    assert link_of(stored.id, stored.url) == url


@pytest.mark.parametrize(
    "url",
    [
        *("javascript:alert(1)", "//example.org", "https://", "https:///a", "", 5, {"href": "x"}),
        *("https://a.org/ b", "https://a.org/>x", "https://a.org/\x1b[0m", "https://a.org/" + "a" * 2000),
    ],
)
def test_any_other_link_is_dropped_and_the_post_kept(url):
    assert post_with(url) == post_with(None)


def test_a_bluesky_post_needs_no_stored_link():
    post = "at://did:plc:abc/app.bsky.feed.post/3k"
    assert link_of(post) == "https://bsky.app/profile/did:plc:abc/post/3k"
    assert link_of(post, "https://example.org/own") == "https://example.org/own"
    assert link_of(post.replace(".post", ".repost")) is None
    assert link_of("1790000000000000000") is None
