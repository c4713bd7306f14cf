"""Known claims in a cases store, for the `claims` command, the console and a replay."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from rumorwatch.core.errors import UserError
from rumorwatch.core.matching.known import KNOWN, KnownClaim, claim_in, notes_of
from rumorwatch.core.state.store import CaseReader, Conflict, Life, Note

_PAGE, _TRIES = 1000, 5

Write = Callable[[Sequence[Note]], object]


class Imported(NamedTuple):
    added: int = 0
    updated: int = 0
    unchanged: int = 0


def put_claims(claims: Sequence[KnownClaim], store: CaseReader, write: Write) -> Imported:
    """Each replaces any with its id. An import that was cut short can be run again."""
    added = unchanged = 0
    for start in range(0, len(claims), _PAGE):
        notes = _put(notes_of(claims[start : start + _PAGE]), store, write)
        added += sum(not note.expected for note in notes)
        unchanged += sum(note.expected == note.value for note in notes)
    return Imported(added, len(claims) - added - unchanged, unchanged)


def drop_claims(ids: Sequence[str], store: CaseReader, write: Write) -> None:
    """All of them or, if one is unknown, none."""
    keys = [KNOWN + each for each in ids]
    for claim_id, note in zip(ids, store.read_notes(keys), strict=True):
        if not note:
            raise UserError(f"no known claim has the id {claim_id!r}; `rumorwatch claims list` shows the ids")
    for start in range(0, len(keys), _PAGE):
        _put(dict.fromkeys(keys[start : start + _PAGE], b""), store, write)


def claims_under(pages_of_keys: Iterable[Sequence[str]], store: CaseReader) -> Iterator[KnownClaim]:
    for keys in pages_of_keys:
        yield from map(claim_in, filter(None, store.read_notes(keys)))


def _put(values: dict[str, bytes], store: CaseReader, write: Write) -> list[Note]:
    for _ in range(_TRIES):
        stored = zip(values.items(), store.read_notes(list(values)), strict=True)
        notes = [Note(key, was, value, Life.LASTING, indexed=True) for (key, value), was in stored]
        with suppress(Conflict):
            # Unchanged ones too, since the run that stored them may have died before Kafka had its copy.
            write(notes)
            return notes
    raise UserError("someone else keeps changing these known claims; run this again when they have finished")
