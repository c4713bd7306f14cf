"""Training posts, each with the claims that a search finds for it."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from rumorwatch.core.matching.known import KnownClaim, sketches_of_claims
from rumorwatch.core.matching.retrieval import Hit, SketchIndex
from rumorwatch.core.matching.sketches import sketches_of
from rumorwatch.core.matching.words import passages_of, with_handles_spelt
from rumorwatch.replay.matcher.corpus import ORDINARY, Row, claims_of, posts_in, snopes_claims


class Candidate(NamedTuple):
    passage: str
    claim: KnownClaim
    hit: Hit
    is_own: bool


def index_of(claims: Sequence[KnownClaim]) -> SketchIndex:
    index = SketchIndex()
    for claim, sketch in zip(claims, sketches_of_claims(claims), strict=True):
        index.add(claim.id, [sketch])
    return index


def candidates_of(posts: Sequence[Row], claims: Sequence[KnownClaim], most: int) -> list[list[Candidate]]:
    """For each post, closest first. A long post's first passage stands for it."""
    passages = [passages_of(with_handles_spelt(post["text"]))[0] for post in posts]
    found, by_id = index_of(claims).search(sketches_of(passages), most), {each.id: each for each in claims}
    owns = [post.get("matches") or [post.get("claim")] for post in posts]
    return [
        [Candidate(passage, by_id[hit.key], hit, hit.key in own) for hit in hits]
        for passage, own, hits in zip(passages, owns, found, strict=True)
    ]


def of_claimed_posts(data: Path, name: str, most: int) -> list[list[Candidate]]:
    """Only of the posts whose own claim is found."""
    posts = posts_in(data, name, "train")
    claims = snopes_claims(data) if name == "snopes-tweets" else claims_of(posts)
    return [found for found in candidates_of(posts, claims, most) if any(each.is_own for each in found)]


@cache
def of_ordinary_posts(data: Path, name: str) -> list[Candidate]:
    """Two for each post, among the claims that are most like that platform's."""
    own = "weibo-2019-2024" if name == ORDINARY[2] else "fact-checked-posts"
    claims = claims_of(posts_in(data, own, "train")) + ([] if name == ORDINARY[2] else snopes_claims(data))
    return [each for found in candidates_of(posts_in(data, name, "train"), claims, 2) for each in found]
