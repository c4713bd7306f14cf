"""One file of a folder or archive, as the readers see it."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from functools import cached_property
from io import BufferedReader, TextIOWrapper

import msgspec

from rumorwatch.core.errors import UserError
from rumorwatch.core.records.json_input import MAX_RECORD_BYTES

MAX_FILE_BYTES = 256 * 2**20  # of a file read whole; JSONL is read by line and may be larger

Parts = tuple[str, ...]


def above(parts: Parts, up: int) -> str:
    """The name of the folder `up` levels above a path, or "" if there is none."""
    return parts[-1 - up] if up < len(parts) else ""


def encodable(name: str) -> str:
    """Python reads a file name that is not UTF-8 with lone surrogates, which no output can hold."""
    return name.encode(errors="backslashreplace").decode()


class Member:
    """Readable only while it is being visited: archives are streamed."""

    def __init__(self, where: str, parts: Parts, stream: BufferedReader, is_jsonl: bool) -> None:
        self.where = where  # its path below the one the user gave, for messages
        self.parts = parts  # with the folders above that path too, which may name the story or the label
        self.name = parts[-1]
        self.is_jsonl = is_jsonl
        self.is_alone = False  # the user gave this very file, so its content decides and not its name
        self._stream = stream

    def folder(self, up: int = 1) -> str:
        return above(self.parts, up)

    @cached_property
    def data(self) -> bytes:
        chunks, size = [], 0
        while chunk := self._stream.read(2**16):
            chunks.append(chunk)
            size += len(chunk)
            if size > MAX_FILE_BYTES:
                raise UserError(
                    f"{self.where} is over {MAX_FILE_BYTES // 2**20} MiB, the limit for one file of a "
                    "data set or one JSON document; write a JSON value a line, or unpack it if it is a zip"
                )
        return b"".join(chunks).removeprefix(BOM_UTF8)

    @cached_property
    def first_line(self) -> bytes:
        """The start of the first line that is not blank. It does not consume the file."""
        return self._stream.peek().removeprefix(BOM_UTF8).lstrip().partition(b"\n")[0]

    def text(self) -> TextIOWrapper:
        return TextIOWrapper(self._stream, "utf-8-sig", newline="")

    def lines(self, max_bytes: int = MAX_RECORD_BYTES) -> Iterator[tuple[int, bytes]]:
        """Numbered lines, less blank ones. One that is too long is cut, still too long."""
        readline, limit = self._stream.readline, max_bytes + len(BOM_UTF8 + b"\r\n") + 1
        number = 0
        while line := readline(limit):
            number += 1
            if len(line) == limit:
                rest = line
                while rest and not rest.endswith(b"\n"):
                    rest = readline(limit)
                yield number, line
            elif line := line.removeprefix(BOM_UTF8).strip():
                yield number, line

    def json_values(self, max_bytes: int) -> Iterator[tuple[int, bytes]]:
        """The lines or, if the file is one JSON document, that document or the elements of its array."""
        head = self.first_line.strip()
        if head != b"{" and not (head.startswith(b"[") and (head == b"[" or not self.is_jsonl)):
            return self.lines(max_bytes)
        try:
            return enumerate(map(bytes, msgspec.json.decode(self.data, type=list[msgspec.Raw])), 1)
        except (ValueError, RecursionError):
            return enumerate([self.data.strip()], 1)
