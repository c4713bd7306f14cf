"""Trains the small networks that turn the figures of a pair into its similarity."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import save_file
from sklearn.neural_network import MLPClassifier

from rumorwatch.core.matching.encoder import Floats
from rumorwatch.core.matching.known import KnownClaim, look_at, statement_of, wording_of
from rumorwatch.core.matching.pairs import Pair
from rumorwatch.core.matching.reading import is_english, read
from rumorwatch.core.matching.screening import may_be_copies
from rumorwatch.core.matching.second_look import reading_of
from rumorwatch.core.matching.sketches import sketches_of
from rumorwatch.core.matching.words import passages_of
from rumorwatch.replay.matcher.candidates import (
    Candidate,
    candidates_of,
    index_of,
    of_claimed_posts,
    of_ordinary_posts,
)
from rumorwatch.replay.matcher.corpus import (
    ORDINARY,
    WITH_CLAIMS,
    Row,
    claims_of,
    posts_in,
    snopes_claims,
    written_claims,
)
from rumorwatch.replay.matcher.tagging import framed, frames, with_names

_BY_MEANING = [0, 1, 2, 4, 9, 11, 12, 22]  # the figures that hold across languages
_LEAST_GATE_ODDS = -6.5


class Example(NamedTuple):
    figures: Floats
    is_translation: bool
    is_same: bool
    source: str


def example(passage: str, claim: KnownClaim, is_same: bool, source: str) -> Example:
    pair = Pair(read(passage), reading_of(statement_of(claim), wording_of(claim)))
    return Example(pair.figures(), pair.is_translation, is_same, source)


def _plain(text: str) -> KnownClaim:
    return KnownClaim(text, text)


def retrieved(
    posts: Sequence[Row], claims: Sequence[KnownClaim], most: int, source: str
) -> Iterator[Example]:
    """Each post with the claims that a search finds. One with no claim of its own must pass the screen."""
    by_id = {claim.id: claim for claim in claims}
    passages = [passages_of(post["text"])[0] for post in posts]
    found = index_of(claims).search(
        sketches_of(passages), most, may_be_copies if source == "ordinary" else None
    )
    for post, passage, hits in zip(posts, passages, found, strict=True):
        own = post.get("matches") or [post.get("claim")]
        if source == "ordinary" or any(hit.key in own for hit in hits):
            # A hoax is often checked twice, so a claim about as close as the post's own may be right too.
            floor = max((hit.closeness for hit in hits if hit.key in own), default=9.0)
            for hit in hits:
                if hit.key in own or hit.closeness < floor - 0.1:
                    yield example(passage, by_id[hit.key], hit.key in own, source)


def copies(claims: Sequence[KnownClaim], rng: random.Random) -> Iterator[Example]:
    """Real posts seldom quote a claim. These do."""
    lines = [line for line in frames()["en"] if "*" not in line]
    for claim in rng.sample([each for each in claims if len(each.claim) < 60 and each.title], 250):
        copy = framed(with_names(claim.claim.rstrip("."), "en"), rng.choice(lines), rng).text
        yield example(passages_of(copy)[0], _plain(claim.claim), True, "copy")


def retold(posts: Sequence[Row]) -> Iterator[Example]:
    """Two posts of one claim, since roots are compared with each other too."""
    by_claim = defaultdict(list)
    for post in posts:
        by_claim[post["claim"]].append(passages_of(post["text"])[0])
    for first, *others in by_claim.values():
        yield from (example(other, _plain(first), True, "retold") for other in others[:1])


def written(rng: random.Random) -> Iterator[Example]:
    """Each as it stands, and with remarks around it. They are few, so each counts more than once."""
    asides = {code: [line for line in lines if "*" not in line] for code, lines in frames().items()}
    for claim, post, is_same in written_claims("train"):
        lines = asides.get(read(post).language) or ["{}"]
        remarked = (framed(with_names(post, ""), rng.choice(lines), rng).text for _ in range(2))
        for text in (post, post, post, *remarked):
            yield example(passages_of(text)[0], _plain(claim), is_same, "written")


def examples(data: Path) -> Iterator[Example]:
    snopes = snopes_claims(data)
    yield from retrieved(posts_in(data, "snopes-tweets", "train"), snopes, 6, "snopes")
    yield from copies(snopes, random.Random(0))
    checked, weibo = (posts_in(data, name, "train") for name in ("fact-checked-posts", "weibo-2019-2024"))
    yield from retrieved(checked[:400], claims_of(checked), 3, "checked")
    yield from retrieved(weibo[:600], claims_of(weibo), 3, "weibo")
    yield from retold(weibo[:600])
    for name, most in zip(ORDINARY, (20_000, 10_000, 6_000), strict=True):
        yield from retrieved(posts_in(data, name, "train", most), snopes + claims_of(weibo), 2, "ordinary")
    yield from written(random.Random(0))


def fit(chosen: Sequence[Example], columns: Sequence[int], hidden: int, penalty: float) -> dict[str, Floats]:
    figures = np.array([each.figures for each in chosen])
    scales = np.zeros(figures.shape[1])
    scales[columns] = 1 / figures.std(axis=0)[columns]
    inputs, labels = (figures - figures.mean(axis=0)) * scales, [each.is_same for each in chosen]
    network = MLPClassifier((hidden,), "tanh", solver="lbfgs", alpha=penalty, max_iter=400, random_state=0)
    network.fit(inputs, labels)
    inner = network.coefs_[0] * scales[:, None]
    parts = (
        inner,
        network.intercepts_[0] - figures.mean(axis=0) @ inner,
        network.coefs_[1],
        network.intercepts_[1],
    )
    names = "inner", "inner_bias", "outer", "outer_bias"
    return {name: np.ascontiguousarray(part, np.float32) for name, part in zip(names, parts, strict=True)}


def save(judges: dict[str, dict[str, Floats]], path: Path) -> None:
    save_file(
        {f"{judge}.{name}": part for judge, parts in judges.items() for name, part in parts.items()}, path
    )


def train_judges(data: Path, out: Path) -> None:
    """Of any two texts: one for those in one language, and one for translations."""
    found = list(examples(data))
    direct = [each for each in found if not each.is_translation]
    translated = [each for each in found if each.is_translation and each.source in ("written", "ordinary")]
    judges = {
        "direct": fit(direct, range(len(found[0].figures)), 12, 6.0),
        "translated": fit(translated, _BY_MEANING, 3, 3.0),
    }
    save(judges, out / "judges.safetensors")


def not_in_english(data: Path) -> Iterator[Candidate]:
    for name in WITH_CLAIMS:
        for found in of_claimed_posts(data, name, 3)[:1100]:
            floor = max(each.hit.closeness for each in found if each.is_own) - 0.1
            if not is_english(found[0].passage):
                yield from (each for each in found if each.is_own or each.hit.closeness < floor)
    yield from of_ordinary_posts(data, ORDINARY[2])
    foreign = [
        row for row in posts_in(data, ORDINARY[0], "train") if not is_english(passages_of(row["text"])[0])
    ]
    for found in candidates_of(foreign, claims_of(posts_in(data, WITH_CLAIMS[0], "train")), 3):
        yield from found


def train_known_judge(data: Path, out: Path) -> None:
    """Of a post and a known claim in one language, which the cross-encoder cannot read."""
    found = []
    for passage, claim, hit, is_own in not_in_english(data):
        if (
            hit.overlap.odds() > _LEAST_GATE_ODDS
            and not (look := look_at(passage, claim, hit)).pair.is_translation
        ):
            found.append(Example(look.figures(), False, is_own, "known"))
    save({"known": fit(found, range(len(found[0].figures)), 12, 10.0)}, out / "known_judge.safetensors")
