"""Turns runs of posts into the arrays that both models read. Training and serving share it.

Nothing here looks at a later post, or at an absolute date or id.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, compress
from operator import eq

import msgspec
import numpy as np
from numpy.typing import NDArray

from rumorwatch.core.records.columns import (
    Flags,
    Floats,
    Ints,
    PostColumns,
    as_flags,
    as_numbers,
    columns_of,
    lengths_of,
)
from rumorwatch.core.records.posts import Post
from rumorwatch.core.scoring.halves import Halves, to_halves
from rumorwatch.core.scoring.neighbours import Neighbours, find_neighbours
from rumorwatch.core.scoring.repeats import recognise
from rumorwatch.core.state.event_state import Root
from rumorwatch.core.state.score_state import ScoreState
from rumorwatch.core.text.normalising import Readable

# A post's vector is its encoded text followed by these.
THREAD_FEATURES = ("is_root", "answers_root", "by_root_author", "is_empty", "length", "age")
# Of the root only. Few data sets describe those who reply, and a model must not meet them untrained.
PROFILE_FEATURES = ("has_profile", "verified", "has_media", "followers", "following", "author_posts")
EXTRA_FEATURES = THREAD_FEATURES + PROFILE_FEATURES
IS_ROOT = EXTRA_FEATURES.index("is_root") - len(EXTRA_FEATURES)  # its column, from the end


class Run(msgspec.Struct, gc=False):
    """Consecutive posts of one event. With a new score state, the first of them is the root."""

    root: Root
    score: ScoreState
    posts: Sequence[Post]
    earlier: Mapping[str, bytes] = {}  # the event's stored posts by id, as far as these answer them


@dataclass(slots=True)
class Frame:
    """The posts of some runs, end to end."""

    runs: Sequence[Run]
    starts: Ints  # of each run
    stops: Ints
    is_new: Flags  # it begins with its root

    posts: PostColumns
    vectors: Halves
    run_of: Ints
    age_h: Floats
    followers: Floats
    is_root: Flags
    answers_root: Flags
    by_root_author: Flags
    counted: Flags  # false for a repeat, which AIM leaves out
    related: Flags  # the author has posted, was mentioned, or follows someone in the thread
    authors: Ints  # a hash of each post's author
    recent: list[bytes]  # for each run's next score state
    neighbours: Neighbours


def posts_of(runs: Sequence[Run]) -> PostColumns:
    return columns_of(chain.from_iterable([run.posts for run in runs]))


def build_frame(
    runs: Sequence[Run], posts: PostColumns, texts: Readable, text_vectors: NDArray[np.float32]
) -> Frame:
    score_states, roots = [run.score for run in runs], [run.root for run in runs]
    lengths = np.array([len(run.posts) for run in runs])
    stops = lengths.cumsum()
    starts, run_of = stops - lengths, np.repeat(np.arange(len(runs)), lengths)
    is_new = as_flags([not score.vectors for score in score_states])
    is_root = np.zeros(len(run_of), bool)
    is_root[starts[is_new]] = True

    def equal_to_roots(column: Sequence[str | None], of_roots: list[str]) -> Flags:
        return as_flags(map(eq, column, np.array(of_roots, object)[run_of].tolist()))

    root_times = as_numbers([root.created_at for root in roots])
    age_s = np.maximum(as_numbers(posts.created_at) - root_times[run_of], 0)
    answers_root = equal_to_roots(posts.parent_id, [root.id for root in roots])
    by_root_author = equal_to_roots(posts.author_id, [root.author_id or "" for root in roots]) & ~is_root
    chars, followers = lengths_of(texts), as_numbers(posts.author_followers)
    thread_features = is_root, answers_root, by_root_author, chars == 0, log_scaled(chars), log_scaled(age_s)

    text_dim, profile_at = text_vectors.shape[1], -len(PROFILE_FEATURES)
    features = np.zeros((len(run_of), text_dim + len(EXTRA_FEATURES)), np.float32)
    features[:, :text_dim] = text_vectors
    features[:, text_dim:profile_at] = np.transpose(thread_features)
    features[is_root, profile_at:] = _profile_features(posts, is_root.tolist(), followers[is_root])
    vectors = to_halves(features)  # as a score state stores them, so that a stored vector equals a fresh one

    counted, related, authors, recent = recognise(
        score_states, posts, stops, _text_keys(vectors[:, :text_dim])
    )
    return Frame(
        runs,
        starts,
        stops,
        is_new,
        posts,
        vectors,
        run_of,
        age_s / 3600,
        np.nan_to_num(followers),
        is_root,
        answers_root,
        by_root_author,
        counted,
        related,
        authors,
        recent,
        find_neighbours(score_states, vectors, stops, run_of),
    )


def _profile_features(posts: PostColumns, is_root: list[bool], followers: Floats) -> Floats:
    """All zero unless the three counts are given: a model is trained with all of them and with none."""
    flags = [
        as_flags(map(bool, compress(each, is_root))) for each in (posts.author_verified, posts.has_media)
    ]
    others = (as_numbers([*compress(each, is_root)]) for each in (posts.author_following, posts.author_posts))
    counts = np.array([followers, *others])
    return np.where(np.isnan(counts).any(axis=0), 0, [np.ones(len(followers)), *flags, *log_scaled(counts)]).T


def log_scaled(amounts: NDArray[np.number]) -> Floats:
    scaled: Floats = np.log1p(amounts) / 5
    return scaled


def _text_keys(text_vectors: Halves) -> NDArray[np.uint32]:
    """Equal for texts that the encoder cannot tell apart, such as copies with another link or mention."""
    multipliers = np.cumprod(np.full(text_vectors.shape[1], 0x9E3779B1, np.uint32), dtype=np.uint32)
    keys: NDArray[np.uint32] = text_vectors.view(np.uint16) @ multipliers
    return keys
