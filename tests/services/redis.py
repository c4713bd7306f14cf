"""A real Redis, set up as a deployment is: append-only, and never evicting."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from redis import Redis

from tests.services import conda
from tests.services.container import docker_container, use_docker
from tests.services.process import local_process
from tests.services.server import HOST, Server, check_listening, free_port

_SETTINGS = {
    "appendonly": "yes",
    "maxmemory-policy": "noeviction",
    "hash-max-listpack-value": "2048",
    "save": "",
}


class RedisServer(Server):
    @property
    def url(self) -> str:
        return f"redis://{self.address}/0"


@contextmanager
def redis_server(settings: Mapping[str, str] | None = None) -> Iterator[RedisServer]:
    """Yield an empty, serving Redis, or raise `ServiceError`. `settings` are those of redis.conf."""
    settings = {**_SETTINGS, **(settings or {})}
    options = [word for name, value in settings.items() for word in (f"--{name}", value)]
    if not use_docker():
        with local_redis("", *options, probe=_check_serving) as server:
            yield server
        return
    port = free_port()
    with docker_container("redis", port=port, inner_port=6379, command=["redis-server", *options]) as runner:
        server = RedisServer("Redis", port, runner, _check_serving)
        server.start()
        yield server


@contextmanager
def local_redis(
    config: str, *flags: str, probe: Callable[[int], None] = check_listening
) -> Iterator[RedisServer]:
    """A process in any case, set up by the text of a redis.conf in which PORT stands for its port."""
    program = conda.environment("redis-server", 8) / "bin" / "redis-server"
    with TemporaryDirectory(prefix="rumorwatch-redis-") as folder:
        port, file = free_port(), Path(folder, "redis.conf")
        file.write_text(f"bind {HOST}\nport {port}\ndir {folder}\n{config.replace('PORT', str(port))}\n")
        with local_process([program, file, *flags], Path(folder, "redis.log")) as runner:
            server = RedisServer("Redis", port, runner, probe)
            server.start()
            yield server


def _check_serving(port: int) -> None:
    check_listening(port)  # fails at once, where the client would back off and retry
    with Redis(HOST, port, socket_timeout=2) as client:
        client.dbsize()  # refused until the append-only file is loaded
