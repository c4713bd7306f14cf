"""One file of a folder or archive, as the readers see it."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from functools import cached_property
from io import BufferedReader, BytesIO

import msgspec

from rumorwatch.core.errors import UserError
from rumorwatch.core.records.json_input import MAX_RECORD_BYTES
from rumorwatch.core.records.recoding import in_utf8

MAX_FILE_BYTES = 256 * 2**20  # of a file read whole; JSONL is read by line and may be larger

Parts = tuple[str, ...]

_SCRIPT_START = re.compile(rb"window\.YTD\.\w+\.part\d+ ?= ?")  # X's archive writes its JSON as scripts
_BETWEEN_DOCUMENTS = re.compile(rb"\n(?<=\n[}\]]\n)(?=[{\[])")  # as jq writes them
_OTHER_KINDS = {
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"PAR1": "a Parquet file",
    b"SQLite format 3": "an SQLite database",
    b"%PDF": "a PDF document",
    b"<!DOCTYPE html": "a web page",
    b"<html": "a web page",
    b"<?xml": "XML",
}
_split_array = msgspec.json.Decoder(list[msgspec.Raw]).decode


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
        self.stream = stream

    def folder(self, up: int = 1) -> str:
        return above(self.parts, up)

    @cached_property
    def data(self) -> bytes:
        chunks, size = [], 0
        while chunk := self.stream.read(2**16):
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
        return self.stream.peek().removeprefix(BOM_UTF8).lstrip().partition(b"\n")[0]

    @property
    def starts_as_json(self) -> bool:
        starts = (b"{", b"[", b"//", b"/*", b"```") if ".json" in self.name else (b"{", b"[")
        return self.first_line.startswith(starts) or _SCRIPT_START.match(self.first_line) is not None

    def decode_from(self, encoding: str) -> None:
        """Before anything is read."""
        self.stream = in_utf8(self.stream, self.where, encoding)
        vars(self).pop("first_line", None)

    def refuse_other_kinds(self) -> None:
        for start, kind in _OTHER_KINDS.items():
            if self.first_line.startswith(start):
                raise UserError(f"{self.where} is {kind}; save or export it as CSV or JSON")

    def lines(self, max_bytes: int = MAX_RECORD_BYTES) -> Iterator[tuple[int, bytes]]:
        """Numbered lines, less blank ones. One that is too long is cut, still too long."""
        readline, limit = self.stream.readline, max_bytes + len(BOM_UTF8 + b"\r\n") + 1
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
        if b"}\r{" in head:  # lines that end in a carriage return alone
            return ((number, line) for number, line in enumerate(self.data.splitlines(), 1) if line.strip())
        script = _SCRIPT_START.match(head)
        is_open = len(head) < 1000 and head.startswith(b"{") and head.endswith((b"{", b"[", b","))
        if not (script or head in (b"{", b"[") or (not self.is_jsonl and (is_open or head.startswith(b"[")))):
            return self.lines(max_bytes)
        documents = _BETWEEN_DOCUMENTS.split(
            self.data.strip()[script.end() if script else 0 :].replace(b"\r", b"")
        )
        return enumerate((value for document in documents for value in _elements_of(document)), 1)


def _elements_of(document: bytes) -> Iterator[bytes]:
    """Of an array, or of an array on each line. Anything else stays whole."""
    try:
        arrays = [_split_array(document)]
    except (ValueError, RecursionError):
        try:
            arrays = [_split_array(line) for line in BytesIO(document) if line.strip()]
        except (ValueError, RecursionError):
            return iter([document])
    return (bytes(element) for array in arrays for element in array)
