"""An archive as a stream in event time, in memory that does not grow with its size."""

import heapq
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from operator import itemgetter

from rumorwatch.core.records.posts import Deletion, Entry, Post
from rumorwatch.core.records.verdicts import Review
from rumorwatch.replay.archive import Removal, size_of, timed_entries
from rumorwatch.replay.loading import reading_events
from rumorwatch.replay.seen import fingerprint
from rumorwatch.replay.sorter import Sorter
from rumorwatch.settings.replay import ReplaySettings

_Timed = tuple[float, Post | None, Deletion | None]


class Recording:
    def __init__(self, args: ReplaySettings, seen: set[str] | None = None) -> None:
        """`seen` has the fingerprints of the roots that the model was trained on."""
        self.trained_on = 0
        self.first_at, self.last_at = math.inf, -math.inf
        self.labels: Sorter[tuple[str, bool]] = Sorter(tuple[str, bool], itemgetter(0))
        self._sorter: Sorter[_Timed] = Sorter(_Timed, itemgetter(0))
        self._held: list[tuple[float, Entry]] = []
        with reading_events(args.path, args, keep_removals=bool(args.kafka)) as (archive, events):
            self.name, late = archive.name, 0
            for event in events:
                timed = timed_entries(event, args.deadline)
                late += len(event.posts) + len(event.revisions) - len(timed)
                if archive.events:  # a data set, which is in memory as it is
                    self._held += timed
                else:
                    for at, entry in timed:
                        row = (at, entry, None) if isinstance(entry, Post) else (at, None, entry)
                        self._sorter.add(row, size_of(entry))
                self.first_at = min(self.first_at, min(timed, key=itemgetter(0))[0])
                self.last_at = max(self.last_at, max(timed, key=itemgetter(0))[0])
                self.trained_on += bool(seen and fingerprint(event) in seen)
                if event.is_rumour is not None:
                    self.labels.add((event.id, event.is_rumour), 200)
            archive.left_out += Counter({"later than --deadline": late})
        self.entries = len(self._held) + self._sorter.count + archive.removal_count
        self._removals = archive.removals

    @property
    def is_large(self) -> bool:
        return self._sorter.has_spilled

    def stream(self) -> Iterator[Entry]:
        """Only once, like `stream_with`."""
        return map(itemgetter(1), self._timed())

    def stream_for_workers(self) -> Iterator[Entry | Removal]:
        """With what removes posts that workers may hold from elsewhere."""
        return chain(self.stream(), self._removals)

    def stream_with(self, verdicts: Sequence[Review]) -> Iterator[Entry | Review]:
        judged = sorted(((verdict.at, verdict) for verdict in verdicts), key=itemgetter(0))
        return map(itemgetter(1), heapq.merge(self._timed(), judged, key=itemgetter(0)))

    def _timed(self) -> Iterator[tuple[float, Entry]]:
        self._held.sort(key=itemgetter(0))
        yield from self._held
        for at, post, deletion in self._sorter:
            if entry := post or deletion:
                yield at, entry
