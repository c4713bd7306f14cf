"""Fixtures for tests that need real services. A service that cannot start is an error, never a skip.

The services are shared by the whole run, so keep to `namespace`. A test that stops a service, or changes its
settings, takes its own from `tests.services`.
"""

import os
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path

import pytest

from rumorwatch.cli import main
from rumorwatch.core.scoring.folder import save_model
from rumorwatch.replay.seen import save_seen
from tests.labelled import made_up_events, save_tiny_bert, write_events
from tests.made_up import tiny_model
from tests.services import kafka_server, redis_server
from tests.services.cluster import redis_cluster


@pytest.fixture(scope="session")
def kafka() -> Iterator[str]:
    """The broker's "host:port". It does not create topics by itself."""
    with kafka_server() as server:
        yield server.address


@pytest.fixture(scope="session")
def redis_url() -> Iterator[str]:
    with redis_server() as server:
        yield server.url


@pytest.fixture(scope="session")
def cluster_url() -> Iterator[str]:
    with redis_cluster() as cluster:
        yield cluster.url


@pytest.fixture(params=["redis_url", "cluster_url"], ids=["one redis", "cluster"])
def any_redis_url(request) -> str:
    return request.getfixturevalue(request.param)


@pytest.fixture
def namespace() -> str:
    """A consumer group, topic prefix and key prefix that no other test uses."""
    return f"test-{secrets.token_hex(4)}"


@pytest.fixture(scope="session")
def tiny_folder(tmp_path_factory) -> Path:
    folder = tmp_path_factory.mktemp("tiny")
    save_model(tiny_model(), folder)
    save_seen([], folder)
    return folder


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """A folder, the labelled archive in it, and the command that trained `ours` beside that."""
    folder = tmp_path_factory.mktemp("training")
    archive = write_events(folder / "labelled.jsonl", made_up_events(80))
    command = ["train", archive, "--hold-out=0.25", f"--word-vectors={save_tiny_bert(folder / 'bert')}"]
    assert main([*command, f"--out={folder / 'ours'}"]) == 0
    return folder, archive, command


@pytest.fixture(scope="session")
def program():
    """Finds a browser or Prometheus on PATH. CI installs them, and there a missing one is an error."""

    def find(*names: str) -> str:
        if not (found := next(filter(None, map(shutil.which, names)), None)):
            (pytest.fail if os.environ.get("REQUIRE_PROGRAMS") else pytest.skip)(f"{names[0]} is not on PATH")
        return found

    return find


@pytest.fixture(scope="module")
def browser(program):
    from tests.browser import CHROMIUM, chromium  # only the tests of pages need Playwright

    with chromium(program(*CHROMIUM)) as started:
        yield started


@pytest.fixture(scope="session")
def shared_data() -> Path:
    """The public data sets, where they lie beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip(f"the public data sets are not in {folder}")
    return folder
