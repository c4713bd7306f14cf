"""Reads a file in the encoding that the user names, as UTF-8."""

from io import BufferedReader, RawIOBase, TextIOWrapper
from typing import TYPE_CHECKING

from rumorwatch.core.records.tables import DEFAULT_ENCODING, not_text

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer


def in_utf8(stream: BufferedReader, where: str, encoding: str) -> BufferedReader:
    """Reading from it raises `UserError` at bytes that the encoding does not have."""
    return (
        stream if encoding == DEFAULT_ENCODING else BufferedReader(_Recoded(stream, where, encoding), 2**16)
    )


class _Recoded(RawIOBase):
    def __init__(self, stream: BufferedReader, where: str, encoding: str) -> None:
        self._text, self._where = TextIOWrapper(stream, encoding, newline=""), where
        self._left = b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view = memoryview(buffer)
        try:
            data = self._left or self._text.read(len(view)).encode()
        except UnicodeError:
            raise not_text(self._where, self._text.encoding) from None
        size = min(len(data), len(view))
        view[:size], self._left = data[:size], data[size:]
        return size
