"""Turns stories.toml into posts around a given moment."""

import random
import tomllib
from collections.abc import Iterator
from importlib.resources import files
from typing import Any

import msgspec

from rumorwatch.core.records.posts import Post
from rumorwatch.worker.console.desk.actions import Action

_ARRIVAL_GAP_S = 25
_COPY_GAP_S = 540
_DOUBTING = 0.6  # of the replies that are drawn


class Story(msgspec.Struct):
    name: str
    language: str
    followers: int
    size: int
    texts: list[str]
    minutes_ago: int | None = None
    replies: list[str] = []
    review: list[tuple[str, Action, str]] = []  # a reviewer, what they did, and their note


class Stories(msgspec.Struct):
    answers: dict[str, dict[str, list[str]]]
    known_claims: list[dict[str, Any]]
    stories: list[Story]


def read_stories() -> Stories:
    return msgspec.convert(tomllib.loads((files(__package__) / "stories.toml").read_text("utf-8")), Stories)


def posts_around(now: float, stories: Stories) -> list[Post]:
    """In time order. Some lie ahead of `now`."""
    rng, arrival = random.Random(0), now
    posts: list[Post] = []
    for story in stories.stories:
        start = now - 60 * story.minutes_ago if story.minutes_ago else (arrival := arrival + _ARRIVAL_GAP_S)
        # A story of the last hours is still being answered.
        span_s = min(max(1.15 * (now - start), 120), 4 * 3600)
        for copy in range(len(story.texts)):
            posts += _thread(
                story, copy, start + copy * _COPY_GAP_S, span_s, stories.answers[story.language], rng
            )
    return sorted(posts, key=lambda post: post.created_at)


def _thread(
    story: Story, copy: int, start: float, span_s: float, answers: dict[str, list[str]], rng: random.Random
) -> Iterator[Post]:
    event_id = f"{story.name}-{copy}"

    def post(post_id: str, at: float, text: str, parent_id: str | None, followers: int) -> Post:
        author_id, url = f"user{rng.randrange(1000, 9999)}", f"https://example.org/posts/{post_id}"
        return Post(
            post_id,
            event_id,
            round(at),
            text,
            parent_id,
            author_id,
            followers,
            language=story.language,
            url=url,
        )

    yield post(event_id, start, story.texts[copy], None, story.followers // (1 + 6 * copy))
    texts = [] if copy else list(story.replies)
    while len(texts) < story.size // (1 + 3 * copy):
        texts.append(rng.choice(answers["doubt" if rng.random() < _DOUBTING else "chat"]))
    for number, text in enumerate(texts):
        parent_id = f"{event_id}-{number - 1}" if text.startswith(">") else event_id
        at = start + 5 + span_s * ((number + 1) / len(texts)) ** 1.5
        yield post(f"{event_id}-{number}", at, text.removeprefix(">"), parent_id, rng.randrange(900))
