"""Turns runs of posts into the arrays that both models read. Training and serving share it.

Nothing here looks at a later post, or at an absolute date or id.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from rumorwatch.core.posts import Post, readable_text
from rumorwatch.core.state import Root, Tally

# A post's vector is its encoded text followed by these.
THREAD_FEATURES = ("is_root", "answers_root", "by_root_author", "is_empty", "length", "age")
# Of the root only. Few data sets describe those who reply, and a model must not meet them untrained.
PROFILE_FEATURES = ("has_profile", "verified", "has_media", "followers", "following", "author_posts")
EXTRA_FEATURES = THREAD_FEATURES + PROFILE_FEATURES
IS_ROOT = EXTRA_FEATURES.index("is_root") - len(EXTRA_FEATURES)  # its column, from the end

WINDOW = 3  # earlier posts that the temporal attention sees
RECENT_POSTS = 64  # how far back a repeated author or text is recognised

_KEY_BYTES = 4
_RECENT_BYTES = RECENT_POSTS * _KEY_BYTES

Rows = NDArray[np.int64]
Floats = NDArray[np.float64]


class Run(NamedTuple):
    """Consecutive posts of one event. With a new tally, the first of them is the root."""

    root: Root
    tally: Tally
    posts: Sequence[Post]


@dataclass(slots=True)
class Frame:
    """The posts of some runs, end to end."""

    vectors: NDArray[np.float16]
    roots: NDArray[np.float16]  # a vector for each run
    run_of: Rows
    age_h: NDArray[np.float64]
    counted: NDArray[np.bool_]  # false for a repeat, which AIM leaves out
    related: NDArray[np.bool_]  # the author has posted, was mentioned, or follows someone in the thread
    sequence: NDArray[np.float16]  # `vectors`, with the WINDOW posts before each run spliced in
    position: Rows  # of each post in `sequence`

    def windows(self, columns: slice) -> NDArray[np.float16]:
        """Each post, then the posts before it."""
        return self.sequence[:, columns].take(self.position[:, None] - np.arange(WINDOW + 1), axis=0)


def build_frame(runs: Sequence[Run], text_vectors: NDArray[np.float32]) -> Frame:
    """Also moves each tally's memory of recent posts on to the end of its run."""
    lengths = np.array([len(run.posts) for run in runs])
    ends = np.cumsum(lengths)
    run_of = np.repeat(np.arange(len(runs)), lengths)
    posts = [post for run in runs for post in run.posts]
    age_s = np.array([post.created_at for post in posts])
    age_s = np.maximum(age_s - np.array([run.root.created_at for run in runs])[run_of], 0)

    # Half precision is what a tally stores, so a stored vector equals a fresh one.
    text_dim, profile_at = text_vectors.shape[1], -len(PROFILE_FEATURES)
    vectors = np.zeros((len(posts), text_dim + len(EXTRA_FEATURES)), np.float16)
    vectors[:, :text_dim] = text_vectors
    vectors[:, text_dim:profile_at] = _thread_features(runs, posts, age_s)
    new = _flags([not run.tally.vectors for run in runs])
    root_rows = (ends - lengths)[new]
    vectors[root_rows, profile_at:] = _profile_features([posts[row] for row in root_rows.tolist()])

    blank = bytes(vectors[0].nbytes * (1 + WINDOW))
    kept = np.frombuffer(bytearray().join([run.tally.vectors or blank for run in runs]), np.float16)
    kept = kept.reshape(len(runs), 1 + WINDOW, -1)
    kept[new, 0] = vectors[root_rows]

    position = np.arange(len(posts)) + WINDOW * (run_of + 1)
    sequence = np.empty((position[-1] + 1, vectors.shape[1]), np.float16)
    sequence[position] = vectors
    sequence[position[ends - lengths, None] + np.arange(-WINDOW, 0)] = kept[:, 1:]
    kept[:, 1:] = sequence[position[ends - 1, None] + np.arange(1 - WINDOW, 1)]
    for run, packed in zip(runs, rows_as_bytes(kept.reshape(len(runs), -1)), strict=True):
        run.tally.vectors = packed

    counted, related = _recognise(runs, _text_keys(vectors[:, :text_dim]))
    return Frame(vectors, kept[:, 0], run_of, age_s / 3600, counted, related, sequence, position)


def rows_as_bytes(matrix: NDArray[np.generic]) -> list[bytes]:
    rows: list[bytes] = np.ascontiguousarray(matrix).view(f"V{matrix[0].nbytes}")[:, 0].tolist()
    return rows


def _thread_features(runs: Sequence[Run], posts: Sequence[Post], age_s: NDArray[np.float64]) -> Floats:
    flags: list[bool] = []
    for root, _, own in runs:
        root_id, root_author = root.id, root.author_id or ""
        for post in own:
            is_root = post.id == root_id
            flags += (is_root, post.parent_id == root_id, post.author_id == root_author and not is_root)
    lengths = np.array([len(readable_text(post.text)) for post in posts])
    return np.column_stack(
        [_flags(flags).reshape(-1, 3), lengths == 0, log_scaled(lengths), log_scaled(age_s)]
    )


def _profile_features(roots: Sequence[Post]) -> Floats:
    """All zero unless the three counts are given: a model is trained with all of them and with none."""
    features = np.zeros((len(roots), len(PROFILE_FEATURES)))
    for row, root in enumerate(roots):
        counts = root.author_followers, root.author_following, root.author_posts
        if None not in counts:
            features[row] = (1, bool(root.author_verified), bool(root.has_media), *counts)
    features[:, -3:] = log_scaled(features[:, -3:])
    return features


def log_scaled(amounts: NDArray[np.number]) -> Floats:
    scaled: Floats = np.log1p(amounts) / 5
    return scaled


def _flags(flags: list[bool]) -> NDArray[np.bool_]:
    return np.frombuffer(bytearray(flags), np.bool_)


def _text_keys(text_vectors: NDArray[np.float16]) -> list[bytes]:
    """Equal for texts that the encoder cannot tell apart, such as copies with another link or mention."""
    multipliers = np.cumprod(np.full(text_vectors.shape[1], 0x9E3779B1, np.uint32), dtype=np.uint32)
    keys = (text_vectors.view(np.uint16) * multipliers).sum(axis=1, dtype=np.uint32)
    return rows_as_bytes(keys[:, None])


def _author_key(author_id: str) -> bytes:
    return crc32(author_id.encode()).to_bytes(_KEY_BYTES)


def forget_author(tally: Tally, author_id: str) -> None:
    """Their counted post is gone, so their next one is no repeat."""
    tally.recent_authors = tally.recent_authors.replace(_author_key(author_id), b"", 1)


def _recognise(runs: Sequence[Run], text_keys: list[bytes]) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which posts are no repeat, and which have an author who is related to the thread.

    A repeat adds nothing to the memory but renews its first copy, so a flood never outlasts that.
    """
    counted, related = [], []
    next_text_key = iter(text_keys).__next__
    for _, tally, posts in runs:
        authors, texts, mentioned = tally.recent_authors, tally.recent_texts, tally.recent_mentions
        for post in posts:
            text = next_text_key()
            author = _author_key(post.author_id) if post.author_id else b""
            has_posted = bool(author) and author in authors
            is_related = has_posted or (bool(author) and author in mentioned)
            if post.follows and not is_related:
                is_related = any(_author_key(followed) in authors for followed in post.follows)
            related.append(is_related)
            was_said = text in texts
            counted.append(not (has_posted or was_said))
            if has_posted:
                authors = authors.replace(author, b"", 1) + author
            if was_said:
                texts = texts.replace(text, b"", 1) + text
            elif not has_posted:
                authors, texts = (authors + author)[-_RECENT_BYTES:], (texts + text)[-_RECENT_BYTES:]
            for mention in post.mentions:
                if (key := _author_key(mention)) not in mentioned:
                    mentioned = (mentioned + key)[-_RECENT_BYTES:]
        tally.recent_authors, tally.recent_texts, tally.recent_mentions = authors, texts, mentioned
    return _flags(counted), _flags(related)
