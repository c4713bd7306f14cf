"""`seen.json` in a model folder: hashes of the roots it trained on, so that evaluation can leave them out."""

import hashlib
from collections.abc import Iterable, Sequence
from itertools import compress
from pathlib import Path

import msgspec

from rumorwatch.core.errors import UserError
from rumorwatch.core.scoring.catalogue import Choice, model_folders
from rumorwatch.replay.archive import Event

SEEN_FILE = "seen.json"


def fingerprint(event: Event) -> str:
    """Of the root's text, so that it still matches in an export that has other ids."""
    return hashlib.blake2b(" ".join(event.posts[0].text.split()).encode(), digest_size=6).hexdigest()


def seen_claims(events: Sequence[Event], seen: set[str]) -> list[bool]:
    """For each event, whether training saw its root or a near-copy of it among these events."""
    trained = [fingerprint(event) in seen for event in events]
    if not any(trained):
        return trained
    from rumorwatch.replay.claims import claim_names  # `replay` does without its scikit-learn

    claims = claim_names(events)
    trained_claims = set(compress(claims, trained))
    return [claim in trained_claims for claim in claims]


def save_seen(fingerprints: Iterable[str], folder: Path) -> None:
    (folder / SEEN_FILE).write_bytes(msgspec.json.encode(sorted(set(fingerprints))) + b"\n")


def seen_by(model_choice: Choice) -> set[str]:
    return set().union(*map(load_seen, model_folders(model_choice)))


def load_seen(folder: Path) -> set[str]:
    try:
        return msgspec.json.decode((folder / SEEN_FILE).read_bytes(), type=set[str])
    except (OSError, msgspec.DecodeError) as error:
        raise UserError(f"cannot read {folder / SEEN_FILE} ({error}); copy the model folder again") from None
