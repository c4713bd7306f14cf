import pytest

from rumorwatch.replay.readers import read_archive
from tests.replay.readers.layouts import write


@pytest.fixture
def read(tmp_path):
    """Write a layout into a folder, and read that folder or a path below it."""
    return lambda files, below="": read_archive(write(tmp_path / "data", files) / below)
