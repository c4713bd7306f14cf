"""Turns runs of posts into the arrays that both models read. Training and serving share it.

Nothing here looks at a later post, or at an absolute date or id.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rumorwatch.core.posts import Post, readable_text
from rumorwatch.core.repeats import recognise
from rumorwatch.core.state import Root, Tally

# A post's vector is its encoded text followed by these.
THREAD_FEATURES = ("is_root", "answers_root", "by_root_author", "is_empty", "length", "age")
# Of the root only. Few data sets describe those who reply, and a model must not meet them untrained.
PROFILE_FEATURES = ("has_profile", "verified", "has_media", "followers", "following", "author_posts")
EXTRA_FEATURES = THREAD_FEATURES + PROFILE_FEATURES
IS_ROOT = EXTRA_FEATURES.index("is_root") - len(EXTRA_FEATURES)  # its column, from the end

WINDOW = 3  # earlier posts that the temporal attention sees

_counts = attrgetter("author_followers", "author_following", "author_posts")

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
    authors: Rows  # a hash of each post's author
    sequence: NDArray[np.float16]  # `vectors`, with the WINDOW posts before each run spliced in
    position: Rows  # of each post in `sequence`

    def windows(self, columns: slice) -> NDArray[np.float16]:
        """Each post, then the posts before it."""
        return self.sequence[:, columns].take(self.position[:, None] - np.arange(WINDOW + 1), axis=0)


def build_frame(runs: Sequence[Run], text_vectors: NDArray[np.float32]) -> Frame:
    """Also moves each tally's memory of recent posts on to the end of its run."""
    roots, tallies, groups = zip(*runs, strict=True)
    lengths = np.fromiter(map(len, groups), np.int64, len(runs))
    ends = np.cumsum(lengths)
    run_of = np.repeat(np.arange(len(runs)), lengths)
    posts = list(chain.from_iterable(groups))
    age_s = np.array([post.created_at for post in posts])
    age_s = np.maximum(age_s - np.array([root.created_at for root in roots])[run_of], 0)

    # Half precision is what a tally stores, so a stored vector equals a fresh one.
    text_dim, profile_at = text_vectors.shape[1], -len(PROFILE_FEATURES)
    vectors = np.zeros((len(posts), text_dim + len(EXTRA_FEATURES)), np.float16)
    vectors[:, :text_dim] = text_vectors
    vectors[:, text_dim:profile_at] = _thread_features(runs, posts, age_s)
    new = _flags([not tally.vectors for tally in tallies])
    root_rows = (ends - lengths)[new]
    vectors[root_rows, profile_at:] = _profile_features([posts[row] for row in root_rows.tolist()])

    blank = bytes(vectors[0].nbytes * (1 + WINDOW))
    kept = np.frombuffer(bytearray().join([tally.vectors or blank for tally in tallies]), np.float16)
    kept = kept.reshape(len(runs), 1 + WINDOW, -1)
    kept[new, 0] = vectors[root_rows]

    position = np.arange(len(posts)) + WINDOW * (run_of + 1)
    sequence = np.empty((position[-1] + 1, vectors.shape[1]), np.float16)
    sequence[position] = vectors
    sequence[position[ends - lengths, None] + np.arange(-WINDOW, 0)] = kept[:, 1:]
    kept[:, 1:] = sequence[position[ends - 1, None] + np.arange(1 - WINDOW, 1)]
    for tally, packed in zip(tallies, rows_as_bytes(kept.reshape(len(runs), -1)), strict=True):
        tally.vectors = packed

    counted, related, authors = recognise(tallies, posts, ends, _text_keys(vectors[:, :text_dim]))
    return Frame(vectors, kept[:, 0], run_of, age_s / 3600, counted, related, authors, sequence, position)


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
    if rows := [row for row, counts in enumerate(map(_counts, roots)) if None not in counts]:
        described = [roots[row] for row in rows]
        features[rows, 0] = 1
        features[rows, 1] = _flags([bool(root.author_verified) for root in described])
        features[rows, 2] = _flags([bool(root.has_media) for root in described])
        features[rows, 3:] = np.fromiter(chain.from_iterable(map(_counts, described)), float).reshape(-1, 3)
    features[:, -3:] = log_scaled(features[:, -3:])
    return features


def log_scaled(amounts: NDArray[np.number]) -> Floats:
    scaled: Floats = np.log1p(amounts) / 5
    return scaled


def _flags(flags: list[bool]) -> NDArray[np.bool_]:
    return np.frombuffer(bytearray(flags), np.bool_)


def _text_keys(text_vectors: NDArray[np.float16]) -> NDArray[np.uint32]:
    """Equal for texts that the encoder cannot tell apart, such as copies with another link or mention."""
    multipliers = np.cumprod(np.full(text_vectors.shape[1], 0x9E3779B1, np.uint32), dtype=np.uint32)
    keys: NDArray[np.uint32] = (text_vectors.view(np.uint16) * multipliers).sum(axis=1, dtype=np.uint32)
    return keys
