"""A real Redis, set up as a deployment is: append-only, and never evicting."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from redis import Redis

from tests.services import conda
from tests.services.container import docker_container, use_docker
from tests.services.process import local_process
from tests.services.server import HOST, Runner, Server, check_listening, free_port

_SETTINGS = {"appendonly": "yes", "maxmemory-policy": "noeviction", "save": ""}


class RedisServer(Server):
    @property
    def url(self) -> str:
        return f"redis://{self.address}/0"


@contextmanager
def redis_server(settings: Mapping[str, str] | None = None) -> Iterator[RedisServer]:
    """Yield an empty, serving Redis, or raise `ServiceError`. `settings` are those of redis.conf."""
    settings = {**_SETTINGS, **(settings or {})}
    options = [word for name, value in settings.items() for word in (f"--{name}", value)]
    with ExitStack() as stack:
        runner: Runner
        if use_docker():
            port = free_port()
            command = ["redis-server", *options]
            runner = stack.enter_context(
                docker_container("redis", port=port, inner_port=6379, command=command)
            )
        else:
            program = conda.environment("redis-server", 8) / "bin" / "redis-server"
            folder = Path(stack.enter_context(TemporaryDirectory(prefix="rumorwatch-redis-")))
            port = free_port()
            options += ["--bind", HOST, "--port", str(port), "--dir", str(folder)]
            runner = stack.enter_context(local_process([program, *options], folder / "redis.log"))
        server = RedisServer("Redis", port, runner, _check_serving)
        server.start()
        yield server


def _check_serving(port: int) -> None:
    check_listening(port)  # fails at once, where the client would back off and retry
    with Redis(HOST, port, socket_timeout=2) as client:
        client.dbsize()  # refused until the append-only file is loaded
