"""Decompress a stream by what it is rather than by its name, within a budget."""

import bz2
import gzip
import lzma
import sys
from collections.abc import Callable
from io import BufferedIOBase, BufferedReader, RawIOBase
from typing import IO, TYPE_CHECKING

from rumorwatch.core.errors import UserError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

# The public data sets expand 5 to 25 times.
MAX_EXPANSION = 200
FREE_EXPANSION_BYTES = 2**30

ZstdError = zstd.ZstdError
_LONG_WINDOW = {int(zstd.DecompressionParameter.window_log_max): 31}  # Reddit's dumps need it
_OPENERS: dict[bytes, Callable[[BufferedReader], BufferedIOBase]] = {
    b"\x1f\x8b": lambda stream: gzip.GzipFile(fileobj=stream),
    b"BZh": bz2.BZ2File,
    b"\xfd7zXZ\x00": lzma.LZMAFile,
    b"\x28\xb5\x2f\xfd": lambda stream: zstd.ZstdFile(stream, options=_LONG_WINDOW),
}
_UNSUPPORTED = {b"7z\xbc\xaf": "7-Zip", b"Rar!": "RAR"}


class Expansion:
    """What one file on disk may expand to, with everything nested in it."""

    def __init__(self, where: str, size_bytes: int) -> None:
        self._where = where
        self._limit = max(FREE_EXPANSION_BYTES, MAX_EXPANSION * size_bytes)
        self._spent = 0

    def spend(self, size_bytes: int) -> None:
        self._spent += size_bytes
        if self._spent > self._limit:
            raise UserError(
                f"{self._where} expands to over {MAX_EXPANSION} times its size; "
                "if you trust it, unpack it and give the result"
            )

    def metered(self, stream: IO[bytes] | BufferedIOBase) -> BufferedReader:
        return BufferedReader(_Metered(stream, self), 2**16)

    def decompressed(self, stream: BufferedReader) -> BufferedReader:
        head = stream.peek()
        for magic, opener in _OPENERS.items():
            if head.startswith(magic):
                return self.metered(opener(stream))
        for magic, name in _UNSUPPORTED.items():
            if head.startswith(magic):
                raise UserError(f"{self._where} is compressed with {name}; unpack it and give the result")
        return stream


class _Metered(RawIOBase):
    def __init__(self, stream: IO[bytes] | BufferedIOBase, expansion: Expansion) -> None:
        self._stream = stream
        self._expansion = expansion

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view = memoryview(buffer)
        data = self._stream.read(len(view))
        self._expansion.spend(len(data))
        view[: len(data)] = data
        return len(data)
