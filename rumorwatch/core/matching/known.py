"""The claims that fact-checkers have rated, as one worker holds them."""

from collections.abc import Mapping, Sequence

import msgspec

KNOWN = "known:"  # the prefix of their notes' keys


class KnownClaimMatch(msgspec.Struct, frozen=True, gc=False):
    """A fact-checked claim that a root asserts."""

    id: str
    claim: str
    title: str | None
    rating: str | None
    url: str | None
    date: str | None
    similarity: float


class KnownClaims:
    def __bool__(self) -> bool:
        return False

    def update(self, notes: Mapping[str, bytes]) -> None:
        """Some notes by key. An empty one has been removed."""

    def match(self, texts: Sequence[str]) -> list[KnownClaimMatch | None]:
        return [None] * len(texts)
