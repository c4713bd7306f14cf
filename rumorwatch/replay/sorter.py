"""Sorts more items than memory holds, through unnamed temporary files."""

import heapq
import struct
from collections.abc import Callable, Iterator
from tempfile import TemporaryFile, gettempdir
from typing import IO, Any, Generic, TypeVar

import msgspec

from rumorwatch.core.errors import UserError

T = TypeVar("T")

HELD_BYTES = 400 * 2**20  # roughly, by the sizes that `add` is told
_CHUNK_BYTES = 2**18  # of each run, held while merging
_LENGTH = struct.Struct("<Q")


class Sorter(Generic[T]):
    """The sort is stable. Iterate once, after the last `add`."""

    def __init__(self, kind: Any, key: Callable[[T], Any]) -> None:
        """`kind` is the items' type, which msgspec must be able to decode."""
        self.count = 0
        self._decode = msgspec.msgpack.Decoder(list[kind]).decode
        self._key = key
        self._held: list[T] = []
        self._held_bytes = 0
        self._file: IO[bytes] | None = None
        self._runs: list[range] = []

    @property
    def has_spilled(self) -> bool:
        return self._file is not None

    def add(self, item: T, size_bytes: int) -> None:
        self._held.append(item)
        self.count += 1
        self._held_bytes += size_bytes
        if self._held_bytes > HELD_BYTES:
            self._spill()

    def __iter__(self) -> Iterator[T]:
        if self._file:
            self._spill()
            with self._file as file:
                yield from heapq.merge(*(self._read(file, run) for run in self._runs), key=self._key)
        else:
            self._held.sort(key=self._key)
            self._held.reverse()
            while self._held:
                yield self._held.pop()

    def _spill(self) -> None:
        held = self._held
        held.sort(key=self._key)
        step = max(len(held) * _CHUNK_BYTES // max(self._held_bytes, 1), 1)
        try:
            file = self._file = self._file or TemporaryFile()  # noqa: SIM115
            start = file.tell()
            for at in range(0, len(held), step):
                chunk = msgspec.msgpack.encode(held[at : at + step])
                file.write(_LENGTH.pack(len(chunk)) + chunk)
            file.flush()
        except OSError as error:
            raise UserError(
                f"cannot sort in {gettempdir()} ({error.strerror}); set TMPDIR to a larger disk"
            ) from None
        self._runs.append(range(start, file.tell()))
        self._held, self._held_bytes = [], 0

    def _read(self, file: IO[bytes], run: range) -> Iterator[T]:
        at = run.start
        while at < run.stop:
            file.seek(at)
            [length] = _LENGTH.unpack(file.read(_LENGTH.size))
            at += _LENGTH.size + length
            yield from self._decode(file.read(length))
