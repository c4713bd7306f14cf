"""`rumorwatch claims import`, `list`, `remove` and `search`."""

import sys
from typing import Any

import msgspec

from rumorwatch.core.matching.known import KNOWN, KnownClaim, KnownClaims
from rumorwatch.settings.known_claims import (
    ImportClaimsSettings,
    ListClaimsSettings,
    RemoveClaimsSettings,
    SearchClaimsSettings,
)
from rumorwatch.worker.commands.display import counted, inert
from rumorwatch.worker.journal import reading_cases, writing_cases
from rumorwatch.worker.known_claims.files import read_known_claims
from rumorwatch.worker.known_claims.keeping import claims_under, drop_claims, put_claims

_NONE_YET = "There are no known claims; `rumorwatch claims import FILE` adds some."
_RELATIONS = {"same": "asserts it", "denies": "denies it", "variant": "alters it", "other": "no match"}


def import_claims(args: ImportClaimsSettings) -> None:
    claims = read_known_claims(args.file, args.encoding)
    with writing_cases(args) as journal:
        done = put_claims(claims, journal.cases, journal.write)
    counts = f"{done.added:,} new, {done.updated:,} updated, {done.unchanged:,} unchanged"
    print(f"Imported {counted(len(claims), 'known claim')}: {counts}.")
    if true := sum(claim.is_true for claim in claims):
        print(f"Rated true, and so raising no alert: {true:,}.")


def list_claims(args: ListClaimsSettings) -> None:
    claim = None
    with reading_cases(args) as cases:
        for claim in claims_under(cases.pages_of_keys(KNOWN), cases):
            print(_json(claim) if args.json else _line(claim))
    if not claim:
        print(_NONE_YET, file=sys.stderr)


def remove_claims(args: RemoveClaimsSettings) -> None:
    with writing_cases(args) as journal:
        drop_claims(args.ids, journal.cases, journal.write)
    print(f"Removed {counted(len(set(args.ids)), 'known claim')}.")


def search_claims(args: SearchClaimsSettings) -> None:
    known = KnownClaims()
    with reading_cases(args) as cases:
        for keys in cases.pages_of_keys(KNOWN):
            known.update(dict(zip(keys, cases.read_notes(keys), strict=True)))
    for claim, relation, similarity in known.search(args.text):
        if args.json:
            print(_json(claim, relation=relation, similarity=round(similarity, 3)))
        else:
            print(f"{similarity:.2f}  {_RELATIONS[relation]:10}  {_line(claim)}")
    if not known:
        print(_NONE_YET, file=sys.stderr)


def _json(claim: KnownClaim, **more: Any) -> str:
    return msgspec.json.encode(msgspec.structs.asdict(claim) | more).decode()


def _line(claim: KnownClaim) -> str:
    parts = claim.id, claim.rating and f"[{claim.rating}]", claim.claim, claim.url
    return "  ".join(inert(part, 2000) for part in parts if part)
