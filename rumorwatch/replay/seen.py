"""`seen.json` in a model folder: hashes of the roots it trained on, so that evaluation can leave them out."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

import msgspec

from rumorwatch.core.catalogue import model_folders
from rumorwatch.core.errors import UserError
from rumorwatch.replay.archive import Event

SEEN_FILE = "seen.json"


def fingerprint(event: Event) -> str:
    """Of the root's text, so that it still matches in an export that has other ids."""
    return hashlib.blake2b(" ".join(event.posts[0].text.split()).encode(), digest_size=6).hexdigest()


def save_seen(events: Iterable[Event], folder: Path) -> None:
    (folder / SEEN_FILE).write_bytes(msgspec.json.encode(sorted(set(map(fingerprint, events)))) + b"\n")


def seen_by(model_choice: str) -> set[str]:
    return set().union(*map(_load_seen, model_folders(model_choice)))


def _load_seen(folder: Path) -> set[str]:
    try:
        return msgspec.json.decode((folder / SEEN_FILE).read_bytes(), type=set[str])
    except (OSError, msgspec.DecodeError) as error:
        raise UserError(f"cannot read {folder / SEEN_FILE} ({error}); copy the model folder again") from None
