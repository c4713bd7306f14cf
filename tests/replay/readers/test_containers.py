import bz2
import gzip
import lzma
import random
import zipfile

import pytest

from rumorwatch.core.errors import UserError
from rumorwatch.core.records import compression
from rumorwatch.replay.readers import member, read_archive
from tests.replay.readers import layouts
from tests.replay.readers.layouts import lines, own_post, tar_bytes, zip_bytes

PACKERS = {
    "set.tar": tar_bytes,
    "set.tar.xz": lambda files: tar_bytes(files, "xz"),
    "set.tbz2": lambda files: tar_bytes(files, "bz2"),
    "gzip-in-truth.tar.bz2": lambda files: tar_bytes(files, "gz"),
    "6392078": lambda files: tar_bytes({f"./{name}": content for name, content in files.items()}, "gz"),
    "set.zip": zip_bytes,
    "zips-inside.tar.bz2": lambda files: tar_bytes({"top/inner.zip": zip_bytes(files)}, "bz2"),
}


@pytest.fixture
def read_file(read):
    return lambda name, content: read({name: content}, name)


@pytest.mark.parametrize("layout", layouts.ALL)
@pytest.mark.parametrize("name", PACKERS)
def test_an_archive_in_any_order_reads_as_its_folder_does(read, read_file, layout, name):
    expected = read(layout())
    files = list(layout().items())
    random.Random(name).shuffle(files)
    archive = read_file(name, PACKERS[name](dict(files)))
    assert (archive.events, archive.left_out) == (expected.events, expected.left_out)


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed_jsonl(read, suffix, module):
    files = {f"posts.jsonl.{suffix}": module.compress(lines(own_post("r")).encode())}
    assert [post.id for post in read(files).stream()] == ["r"]
    assert [post.id for post in read(files, f"posts.jsonl.{suffix}").stream()] == ["r"]


@pytest.mark.parametrize("name", PACKERS)
@pytest.mark.parametrize("kept", [0.2, 0.5])
def test_a_cut_archive_is_refused(read_file, name, kept):
    data = PACKERS[name](layouts.pheme())
    with pytest.raises(UserError, match=f"{name} is cut short or corrupt"):
        read_file(name, data[: int(len(data) * kept)])


@pytest.mark.parametrize("tail", [b"", b"x" * 100, b"x" * 2048], ids=["no end", "cut header", "bad header"])
def test_a_tar_damaged_between_files_is_refused(read_file, tail):
    with pytest.raises(UserError, match="cut short or corrupt"):
        read_file("set.tar", tar_bytes(layouts.own())[:1024] + tail)


@pytest.mark.parametrize("name", ["set.tar.xz", "set.tbz2", "6392078", "set.zip"])
def test_a_flipped_byte_is_refused_or_harmless(read_file, name):
    data = PACKERS[name](layouts.twitter())
    expected = read_file(name, data).events
    refusals = []
    for position in range(0, len(data), 3):
        damaged = bytearray(data)
        damaged[position] ^= 0xFF
        try:
            assert read_file(name, bytes(damaged)).events == expected
        except UserError as error:
            refusals.append(str(error))
    assert refusals
    assert not any("\n" in message for message in refusals)


@pytest.mark.parametrize("pack", [lambda files: tar_bytes(files, "xz"), zip_bytes])
def test_expansion_is_bounded(read_file, monkeypatch, pack):
    monkeypatch.setattr(compression, "FREE_EXPANSION_BYTES", 2**16)
    with pytest.raises(UserError, match="expands to over 200 times"):
        read_file("bomb", pack({"posts.jsonl": b" " * 2**22}))


def test_a_file_read_whole_is_bounded(read, monkeypatch):
    monkeypatch.setattr(member, "MAX_FILE_BYTES", 2**20)
    with pytest.raises(UserError, match=r"Weibo/1\.json is over 1 MiB"):
        read({"Weibo/1.json": b" " * 2**21})


def test_zips_open_one_level_down_only(read_file):
    inner = zip_bytes({"deep.zip": zip_bytes(layouts.ced()), "a.jsonl": lines(own_post("r"))})
    assert read_file("set.zip", zip_bytes({"inner.zip": inner})).left_out == {"zip nested too deeply": 1}


def test_links_to_folders_are_counted_and_not_followed(tmp_path):
    folder = layouts.write(tmp_path, layouts.ced())
    (folder / "loop").symlink_to(folder)
    assert read_archive(folder).left_out["link or special file"] == 1


@pytest.mark.parametrize(
    ("files", "below", "message"),
    [
        ({}, "absent", "absent does not exist; check the path"),
        ({"a.jsonl": ""}, "a.jsonl", "a.jsonl is empty; "),
        ({"notes.txt": "hello"}, "", "no posts in a known layout; give"),
        ({"notes.txt": "hello"}, "notes.txt", "no header with a column for created_at, id, text"),
        ({"a.tar.zst": b"\x28\xb5\x2f\xfd\x00"}, "a.tar.zst", "cut short or corrupt"),
        ({"a.rar": b"Rar!\x1a\x07"}, "a.rar", "RAR; unpack it"),
        ({"a.zip": zip_bytes(layouts.own(), zipfile.ZIP_BZIP2)}, "a.zip", "nor deflated.*unpack it"),
        (layouts.ced(), "CED/rumor-repost", "give the CED folder that holds"),
        (layouts.ced() | layouts.pheme(), "", r"several data sets \(CED, PHEME\)"),
    ],
)
def test_refusals_give_the_cause_and_the_remedy(read, files, below, message):
    with pytest.raises(UserError, match=message):
        read(files, below)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.xlsx", b"PK\3\4", "a workbook"),
        ("a.xls", b"\xd0\xcf\x11\xe0\xa1", "an Excel"),
        ("a", b"<!DOCTYPE html>", "web page"),
    ],
)
def test_a_file_of_another_kind_is_called_what_it_is(name, content, cause, read):
    with pytest.raises(UserError, match=cause):
        read({name: content}, name)
