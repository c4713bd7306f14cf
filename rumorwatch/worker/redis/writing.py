"""Lays a batch out as calls of lua/events/write.lua: one for each bucket, in one or more rounds."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import filterfalse
from typing import Any

from rumorwatch.core.state.store import Change, Note
from rumorwatch.worker.records import Output
from rumorwatch.worker.redis.buckets import EVENT, NOTE, Buckets
from rumorwatch.worker.redis.link import Call, job_parts
from rumorwatch.worker.redis.lone import is_lone, pack_lone
from rumorwatch.worker.redis.offsets import Advance
from rumorwatch.worker.redis.outbox import pack_outputs
from rumorwatch.worker.redis.staging import Staged

Caused = tuple[str, Output]  # an output, after the id of the event that caused it, or "" if none did


@dataclass(slots=True)
class Part:
    """What one script writes."""

    changes: list[Change] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    outputs: list[Output] = field(default_factory=list)
    settled: list[str] = field(default_factory=list)

    def call(
        self,
        buckets: Buckets,
        bucket: int,
        advances: Sequence[Advance],
        staged: Mapping[str, Staged],
        shared: dict[str, Any],
    ) -> Call:
        lone = [*filter(is_lone, self.changes)]
        others = [*filterfalse(is_lone, self.changes)] if len(lone) < len(self.changes) else []
        own = {at: staged[each.event_id] for at, each in enumerate(others, 1) if each.event_id in staged}
        prefix = buckets.prefixes[bucket]
        notes_at, events_at = prefix + NOTE, prefix + EVENT
        keys = [prefix + name for name in ("offsets", "outbox", "sweeps", "unsettled", "renewals", "rooted")]
        keys += [notes_at + note.key for note in self.notes]
        keys += [events_at + change.event_id for change in others]
        keys += [each.key for each in own.values()]
        keys += [events_at + change.event_id for change in lone]
        job = shared | {
            # As text, since Lua's numbers are floats.
            "advances": [(each, "" if at is None else str(at), str(to)) for each, at, to in advances],
            "notes": [(note.expected, note.value) for note in self.notes],
            "events": [
                (each.revision, each.state, (), ())
                if each.event_id in staged
                else (each.revision, each.state, [*each.posts], [*each.posts.values()])
                for each in others
            ],
            "lone": [*map(pack_lone, lone)],
            "staged": [(at, each.size) for at, each in own.items()],
            "outputs": pack_outputs(self.outputs) if self.outputs else None,
            "root_bits": [buckets.root_bit(each.event_id) for each in self.changes if each.has_new_root],
            "settled": self.settled,
        }
        return keys, job_parts(job)


Round = defaultdict[int, Part]  # by bucket


def rounds_of(
    buckets: Buckets,
    changes: Sequence[Change],
    notes: Sequence[Note],
    outputs: Sequence[Caused],
    settled: Collection[str],
) -> list[Round]:
    """Higher steps first, and last of all step 0. An output goes with the event that caused it."""
    if len(buckets) == 1:
        whole = Part([*changes], [*notes], [output for _, output in outputs], [*settled])
        return [defaultdict(Part, {0: whole})]
    rounds: defaultdict[int, Round] = defaultdict(lambda: defaultdict(Part), {0: defaultdict(Part)})
    parts: dict[str, Part] = {}  # by event
    for change in changes:
        parts[change.event_id] = part = rounds[change.step][buckets.of_event(change.event_id)]
        part.changes.append(change)
    for note in notes:
        rounds[note.step][buckets.of_note(note.key)].notes.append(note)
    for event_id, output in outputs:
        (parts.get(event_id) or rounds[0][buckets.of_event(event_id)]).outputs.append(output)
    for event_id in settled:
        (parts.get(event_id) or rounds[0][buckets.of_event(event_id)]).settled.append(event_id)
    return [rounds[step] for step in sorted(rounds, reverse=True)]
