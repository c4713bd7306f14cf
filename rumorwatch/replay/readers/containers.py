"""Visit the files of a folder, a tar or a zip, once each, without writing to disk."""

import lzma
import os
import re
import tarfile
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable
from io import BufferedReader, BytesIO
from pathlib import Path
from typing import IO, Self, cast

from rumorwatch.core.errors import UserError
from rumorwatch.core.records.compression import Expansion, ZstdError
from rumorwatch.replay.readers.member import Member, Parts, encodable

_COMPRESSED = r"(\.(gz|bz2|xz|zst))"
# Reddit's dumps have names such as RC_2021-08.zst and science_comments.zst.
_JSONL_NAME = re.compile(
    rf"\.(jsonl|ndjson){_COMPRESSED}?$|(^R[CS]_[\d-]+|_comments|_submissions){_COMPRESSED}?$", re.IGNORECASE
)
_COMPRESSED_EXPORT = re.compile(rf"\.(json|csv|tsv){_COMPRESSED}$", re.IGNORECASE)
_TAR_NAME = re.compile(r"\.(tar(\.\w+)?|tgz|tbz2?|txz)$", re.IGNORECASE)
_DAMAGE = (OSError, EOFError, tarfile.TarError, zipfile.BadZipFile, lzma.LZMAError, zlib.error, ZstdError)
_NOT_A_FILE = "link or special file"


def visit_members(path: Path, visit: Callable[[Member], None]) -> Counter[str]:
    """Call `visit` on every file at or under `path`. Returns a count of the entries it would not open."""
    walk = _Walk(path, visit)
    try:
        if path.is_dir():
            walk.folder(str(path), ())
        else:
            walk.given_file()
    except _DAMAGE as error:
        if isinstance(error, FileNotFoundError | NotADirectoryError):
            raise UserError(f"{error.filename} does not exist; check the path") from None
        if isinstance(error, OSError) and error.filename:
            raise UserError(
                f"{error.filename} cannot be read ({error.strerror}); check the path and its permissions"
            ) from None
        raise UserError(f"{walk.reading} is cut short or corrupt ({error}); fetch it again") from None
    return walk.unopened


def _is_clutter(name: str) -> bool:
    return (name.startswith(".") and name != "..") or name == "__MACOSX"


class _StrictHeader(tarfile.TarInfo):
    """tarfile takes a cut or garbled header for the end of the archive, which would lose files silently."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(archive)
        except tarfile.EOFHeaderError:  # type: ignore[attr-defined]  # the true end marker
            raise
        except (tarfile.HeaderError, ValueError) as error:
            raise tarfile.ReadError(str(error)) from None


class _Walk:
    def __init__(self, path: Path, visit: Callable[[Member], None]) -> None:
        self._path = path
        self._visit = visit
        self._above = Path(encodable(os.path.realpath(path))).parts if os.path.isdir(path) else ()
        self.reading = str(path)
        self.unopened: Counter[str] = Counter()

    def folder(self, folder: str, parts: Parts) -> None:
        with os.scandir(folder) as listing:
            entries = [entry for entry in listing if not _is_clutter(entry.name)]
        for entry in entries:
            below = (*parts, encodable(entry.name))
            if entry.is_dir(follow_symlinks=False):
                self.folder(entry.path, below)
            elif entry.is_file():
                self.reading = entry.path
                with open(entry.path, "rb") as stream:
                    expansion = Expansion(entry.path, os.fstat(stream.fileno()).st_size)
                    self._file(below, stream, expansion)
            else:
                self.unopened[_NOT_A_FILE] += 1

    def given_file(self) -> None:
        name = encodable(self._path.name)
        with open(self._path, "rb") as raw:
            expansion = Expansion(self.reading, os.fstat(raw.fileno()).st_size)
            if not raw.peek():
                raise UserError(f"{self._path} is empty; fetch or export it again")
            if raw.peek().startswith(b"PK"):
                self._zip((), raw, expansion, nested=False)
                return
            stream = expansion.decompressed(raw)
            if stream.peek()[257:262] == b"ustar" or _TAR_NAME.search(name):
                self._tar(stream, expansion)
            else:
                member = Member(name, (name,), stream, is_jsonl=bool(_JSONL_NAME.search(name)))
                member.is_alone = True
                self._visit(member)

    def _tar(self, stream: BufferedReader, expansion: Expansion) -> None:
        with tarfile.open(fileobj=stream, mode="r|", tarinfo=_StrictHeader) as archive:
            while info := archive.next():
                archive.members.clear()  # type: ignore[attr-defined]  # or it keeps every header
                if info.isdir() or not (parts := _entry_parts(info.name)):
                    continue
                if info.isreg() and not info.issparse():
                    self._file(parts, cast(BufferedReader, archive.extractfile(info)), expansion)
                else:
                    self.unopened[_NOT_A_FILE] += 1
        while stream.read(2**16):  # the compressor's checksum comes last
            pass

    def _zip(self, above: Parts, source: IO[bytes], expansion: Expansion, nested: bool) -> None:
        try:
            with zipfile.ZipFile(source) as archive:
                for info in archive.infolist():
                    if not info.is_dir() and (parts := _entry_parts(info.filename)):
                        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                            # zipfile expands the other methods in one step, with no bound.
                            raise ValueError("it is neither stored nor deflated")
                        with archive.open(info) as stream:
                            self._file(above + parts, expansion.metered(stream), expansion, nested)
        except (RuntimeError, ValueError) as error:  # also a password or a garbled name
            raise UserError(
                f"{self.reading} has a zip entry that cannot be opened ({error}); "
                "unpack it and give the folder"
            ) from None

    def _file(self, parts: Parts, stream: BufferedReader, expansion: Expansion, nested: bool = False) -> None:
        is_jsonl = bool(_JSONL_NAME.search(parts[-1]))
        if is_jsonl or _COMPRESSED_EXPORT.search(parts[-1]):
            stream = expansion.decompressed(stream)
        member = Member("/".join(parts), self._above + parts, stream, is_jsonl)
        if not member.name.endswith(".zip"):
            self._visit(member)
        elif nested:
            self.unopened["zip nested too deeply"] += 1
        else:  # a zip's index is at its end, so it cannot be streamed
            self._zip(parts[:-1], BytesIO(member.data), expansion, nested=True)


def _entry_parts(name: str) -> Parts:
    """An archive entry's path, or () for clutter."""
    parts = tuple(encodable(part) for part in name.replace("\\", "/").split("/") if part not in ("", "."))
    return () if any(map(_is_clutter, parts)) else parts
