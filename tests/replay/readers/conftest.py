import pytest

from rumorwatch.replay.readers import read_archive
from rumorwatch.worker.formats import Dialect
from tests.replay.readers.layouts import write


@pytest.fixture
def read(tmp_path):
    """Write a layout into a folder, and read that folder or a path below it."""
    return lambda files, below="": read_archive(write(tmp_path / "data", files) / below)


@pytest.fixture
def load(tmp_path):
    """Save a text as an export, and read it."""

    def load(text, encoding="utf-8", **dialect):
        (tmp_path / "export").write_bytes(text.encode(encoding))
        return read_archive(tmp_path / "export", Dialect(**dialect), encoding)

    return load
