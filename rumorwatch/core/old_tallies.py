"""Migrates a tally of state format 1 or 2, which held each number as a field of its own."""

from typing import Any

import msgspec
import numpy as np

from rumorwatch.core.posts import STANCES
from rumorwatch.core.tally import EVIDENCE_POSTS, HASH_RANGE, Sums, Tally


class _OldTally(msgspec.Struct, array_like=True):
    model: str
    bias: float
    root_term: float
    root_weight: float
    root_push: float
    weight: float
    push: float
    peak_log_odds: float
    bins: bytes
    influences: list[tuple[float, str, float, float]]  # rank, post id, weight and push
    stance_counts: list[int]
    vectors: bytes
    root_memory: bytes
    recent_authors: bytes
    recent_texts: bytes
    recent_mentions: bytes
    posts: int = 0  # from here on, only in format 2
    reach: int = 0
    authors: bytes = b""
    author_bound: int = HASH_RANGE


def migrated(fields: list[Any]) -> Tally:
    old, influences = msgspec.convert(fields, _OldTally), [0.0] * 2 * EVIDENCE_POSTS
    for place, (_, _, weight, push) in enumerate(old.influences):
        influences[2 * place : 2 * place + 2] = weight, push / weight
    sums = Sums._make(getattr(old, name) for name in Sums._fields)
    lists = old.recent_authors, old.recent_texts, old.recent_mentions
    return Tally(
        old.model,
        sums._replace(stance_counts=old.stance_counts or [0] * len(STANCES), influences=influences).packed(),
        has_stance=bool(old.stance_counts),
        strongest=tuple(post_id for _, post_id, _, _ in old.influences),
        bins=old.bins,
        authors=np.frombuffer(old.authors, ">u4").astype(np.uint32).tobytes(),
        vectors=old.vectors,
        root_memory=old.root_memory,
        recent=b"".join(np.uint32(len(keys) // 4).tobytes() + keys for keys in lists),
        is_partial=not old.posts,
    )
