import socket
from collections.abc import Iterator

import pytest
from redis import Redis

from tests.services import RedisServer, ServiceError, redis_server
from tests.services.server import HOST


@pytest.fixture
def server() -> Iterator[RedisServer]:
    with redis_server() as server:
        yield server


def test_data_and_address_survive_a_restart(server: RedisServer) -> None:
    with Redis.from_url(server.url) as client:
        client.set("key", "kept")
        server.stop()
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection((HOST, server.port))
        server.start()
        assert client.get("key") == b"kept"


def test_a_failure_to_start_shows_the_log() -> None:
    with (
        pytest.raises(ServiceError, match=r"(?s)exited while starting.*no-such-setting"),
        redis_server({"no-such-setting": "1"}),
    ):
        pass
