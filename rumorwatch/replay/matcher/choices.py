"""What the cross-encoder learns from: English posts, each with a few claims of which one may be its own."""

import random
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from rumorwatch.core.matching.known import KnownClaim, statement_of, wording_of
from rumorwatch.core.matching.reading import is_english
from rumorwatch.core.matching.words import passages_of
from rumorwatch.replay.matcher.candidates import Candidate, candidates_of, of_claimed_posts, of_ordinary_posts
from rumorwatch.replay.matcher.corpus import ORDINARY, blocks_in, snopes_claims
from rumorwatch.replay.matcher.tagging import framed, frames, with_names

_SUSPECTS = {ORDINARY[0]: 2400, ORDINARY[1]: 1200}  # the ordinary posts that come closest to a claim
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{3,}(?: [A-Z][a-z]+)*")
_VERB = re.compile(r"\b(?:is|are|was|were|has|have|will|can)\b(?!')")
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")
_ASKS = re.compile(r"^(?:Did|Does|Do|Will|Has) (?!This|These|a Photo|a Video)(.{35,})\?$")
_NEGATION = re.compile(r"\b(?:not?|never)\b|n't", re.IGNORECASE)
_DEBUNKING = re.compile(r"false|untrue|fabricat|hoax|debunk|fact.check|unfounded|fake|rumou?r", re.IGNORECASE)


class Choice(NamedTuple):
    passage: str
    own: str | None
    others: Sequence[str] = ()
    denies: bool | None = None  # its own claim, if that is known


class Choices:
    def __init__(self, data: Path) -> None:
        self._rng, self._snopes, self._frames = random.Random(0), snopes_claims(data), frames()["en"]
        self._names = sorted({name for each in self._snopes for name in _NAME.findall(each.claim)})
        self._short = [each for each in self._snopes if len(each.claim) < 110]
        checked = of_claimed_posts(data, "fact-checked-posts", 10)
        self._posts = of_claimed_posts(data, "snopes-tweets", 30)
        self._posts += [found for found in checked if is_english(found[0].passage)]
        self._suspects: list[Candidate] = []
        for name, most in _SUSPECTS.items():
            closest = sorted(of_ordinary_posts(data, name), key=lambda each: -each.hit.overlap.odds())
            self._suspects += [each for each in closest[:most] if is_english(each.passage)]

    def epoch(self) -> list[Choice]:
        """Each call draws other rivals, other ordinary posts and other made-up ones."""
        real, written = list(map(self._among, self._posts)), list(_written())
        suspects = self._rng.sample(self._suspects, len(self._suspects) // 2)
        asserting = [each for each in real + written if each.denies is False and len(each.passage) < 140]
        return [
            *real,
            *written * 2,
            *(Choice(each.passage, None, [self._worded(each.claim)]) for each in suspects),
            *map(self._remarked_on, self._rng.sample(asserting, 300)),
            *(self._remarked_on(self._copy(each)) for each in self._rng.sample(self._short, 500)),
            *(choice for each in self._rng.sample(self._short, 350) for choice in self._negated(each)),
            *map(self._half_told, self._rng.sample(self._short, 250)),
            *self._headlines(),
            *self._in_passing(),
            *(choice for each in self._rng.sample(self._short, 200) for choice in self._redated(each)),
        ]

    def _worded(self, claim: KnownClaim) -> str:
        """Many fact-checks have no title."""
        return wording_of(claim if self._rng.random() < 0.75 else KnownClaim(claim.id, claim.claim))

    def _among(self, found: Sequence[Candidate]) -> Choice:
        """A real post. Few deny their claim, but the sets do not say which."""
        passage, claim, *_ = next(each for each in found if each.is_own)
        own, rivals = self._worded(claim), [each.claim for each in found if not each.is_own]
        drawn = map(self._worded, self._rng.sample(rivals[:3], 2) + self._rng.sample(rivals[3:], 1))
        denies = None if _DEBUNKING.search(passage) else False
        return Choice(passage, own, [*drawn, *self._renamed(passage, own)], denies)

    def _renamed(self, passage: str, wording: str) -> list[str]:
        """Now and then, the same claim of another place or person."""
        shared = [name for name in _NAME.findall(wording) if name in passage]
        if not shared or self._rng.random() < 0.6:
            return []
        for name in shared:
            wording = wording.replace(name, self._rng.choice(self._names))
        return [wording]

    def _copy(self, claim: KnownClaim) -> Choice:
        return Choice(passages_of(claim.claim)[0], self._worded(claim), denies=False)

    def _remarked_on(self, choice: Choice) -> Choice:
        """Debunked or defended, and at times set in ordinary chat, so that its style gives nothing away."""
        frame = self._rng.choice(self._frames)
        parts = [framed(with_names(choice.passage.rstrip("."), "en"), frame, self._rng).text]
        if self._rng.random() < 0.25:
            parts.insert(self._rng.randrange(2), self._rng.choice(self._suspects).passage[:120])
        passage = " ".join(parts)
        return Choice(passage, choice.own, self._renamed(passage, choice.own or ""), "*" in frame)

    def _negated(self, claim: KnownClaim) -> Iterator[Choice]:
        """A negation denies the claim unless the claim has it too."""
        plain = passages_of(claim.claim)[0]
        if _VERB.search(plain) and not _NEGATION.search(plain):
            negated = _VERB.sub(self._rng.choice([r"\g<0> not", r"\g<0> not", r"\g<0> never"]), plain, 1)
            post, own = (
                self._rng.choices([plain, negated], [1, 3])[0],
                self._rng.choice([plain, plain, negated]),
            )
            yield Choice(post, own, denies=post != own)

    def _half_told(self, claim: KnownClaim) -> Choice:
        """It starts as the claim does, and goes on to say something else."""
        words, other = passages_of(claim.claim)[0].split(), self._rng.choice(self._suspects).passage.split()
        return Choice(" ".join(words[: len(words) * 2 // 5] + other[-8:]), None, [self._worded(claim)])

    def _redated(self, claim: KnownClaim) -> Iterator[Choice]:
        """A post may leave out its claim's year, but not give another."""
        plain = passages_of(claim.claim)[0].rstrip(".")
        if not _YEAR.search(plain):
            dated, redated = (f"{plain} in {year}" for year in self._rng.sample(range(2005, 2027), 2))
            post = self._rng.choice([plain, dated])
            yield Choice(post, dated, [redated] * (post == dated), False)

    def _in_passing(self) -> Iterator[Choice]:
        """A title that asks, turned into chat. Like most posts, it leaves out its claim's details."""
        asking = [each for each in self._snopes if _ASKS.match(each.title or "")]
        claims = self._rng.sample(asking, min(600, len(asking)))
        posts = [{"text": _ASKS.sub(r"\1", each.title or ""), "matches": [each.id]} for each in claims]
        for claim, found in zip(claims, candidates_of(posts, self._snopes, 4), strict=True):
            chat = self._rng.choice(self._suspects).passage.split()
            parts = [found[0].passage, " ".join(chat[-self._rng.randint(1, 8) :])]
            rival = self._rng.choice([each.claim for each in found if not each.is_own])
            own, other = statement_of(claim), statement_of(rival)
            yield Choice(". ".join(self._rng.sample(parts, 2)), own, [other])

    def _headlines(self) -> Iterator[Choice]:
        """A title is a real retelling of its claim, and one that starts with "No," a real denial."""
        stated = [
            each for each in self._short if each.title and "?" not in each.title and len(each.title) > 45
        ]
        denying = [each for each in self._snopes if (each.title or "").startswith("No, ")]
        claims = self._rng.sample(stated, 200) + self._rng.sample(denying, min(150, len(denying)))
        posts = [{"text": each.title, "matches": [each.id]} for each in claims]
        for claim, found in zip(claims, candidates_of(posts, self._snopes, 3), strict=True):
            passage, rival = found[0].passage, next(each.claim for each in found if not each.is_own)
            is_plain = not (_NEGATION.search(passage) or _DEBUNKING.search(passage))
            denies = True if passage.startswith("No, ") else False if is_plain else None
            if denies and self._rng.random() < 0.6:
                passage = passage.removeprefix("No, ")
            yield Choice(passage, passages_of(claim.claim)[0], passages_of(rival.claim)[:1], denies)


def _written() -> Iterator[Choice]:
    for claim, *lines in blocks_in("near_misses.txt"):
        for line in lines:
            passage = passages_of(line.lstrip("~! "))[0]
            yield (
                Choice(passage, None, [claim])
                if line[0] == "~"
                else Choice(passage, claim, (), line[0] == "!")
            )
