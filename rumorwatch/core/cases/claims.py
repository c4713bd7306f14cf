"""The stored form of claims and cases. Like the state, they are MessagePack arrays."""

from typing import Literal

import msgspec
from msgspec.structs import replace

from rumorwatch.core.records.verdicts import Decision

CASE, CLAIM = "case:", "claim:"  # prefixes of their notes' keys


class Imprint(msgspec.Struct, array_like=True, gc=False):
    """What is kept of a root to compare others with. The text cannot be had back from it."""

    event_id: str
    signature: bytes
    disputes: list[str]
    negations: int


class Claim(msgspec.Struct, array_like=True, gc=False):
    events: int = 0  # that have alerted
    listed: list[str] = []  # the first of those
    imprints: list[Imprint] = []
    verdict: Decision | None = None
    verdict_at: float = 0.0
    confirmed_by: str | None = None  # the event whose verdict this is, if it was not given on the claim


class Case(msgspec.Struct, array_like=True, gc=False):
    """Where one event stands. It has one once it has alerted, been judged or met a judged claim."""

    claim_id: str | None = None
    verdict: Decision | None = None  # given on the event itself
    verdict_at: float = 0.0
    counted: bool = False  # in its claim
    met: Literal["copy", "debunk"] | None = None  # what its root is to a claim that had its verdict before
    met_event: str = ""
    similarity: float = 0.0


pack = msgspec.msgpack.Encoder().encode
_decode_claim, _decode_case = msgspec.msgpack.Decoder(Claim).decode, msgspec.msgpack.Decoder(Case).decode


def unpack_claim(packed: bytes) -> Claim:
    return _decode_claim(packed) if packed else Claim()


def unpack_case(packed: bytes) -> Case:
    return _decode_case(packed) if packed else Case()


def ruling(case: Case, claim: Claim) -> Decision | None:
    """What overrides the event's score. Its own verdict holds unless its claim was given a later one."""
    if case.verdict and (claim.confirmed_by or not claim.verdict or claim.verdict_at <= case.verdict_at):
        return case.verdict
    return "dismissed" if case.met == "debunk" else claim.verdict


def without_event(claim: Claim, event_id: str) -> Claim:
    return replace(
        claim,
        listed=[other for other in claim.listed if other != event_id],
        imprints=[
            replace(each, event_id="") if each.event_id == event_id else each for each in claim.imprints
        ],
        confirmed_by=None if claim.confirmed_by == event_id else claim.confirmed_by,
    )
