"""Runs a service through testcontainers, from the image that docker-compose.yml pins."""

import os
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

import yaml
from docker.errors import DockerException
from docker.models.containers import Container as EngineContainer
from testcontainers.core.container import DockerContainer
from testcontainers.core.docker_client import DockerClient
from testcontainers.core.utils import inside_container

from tests.services.cache import announce
from tests.services.server import HOST, STOP_TIMEOUT_S, ServiceError

_COMPOSE_FILE = Path(__file__).parents[2] / "docker-compose.yml"


@cache
def use_docker() -> bool:
    """Whether an engine answers whose published ports land on this machine's loopback."""
    if os.environ.get("TEST_SERVICES") == "local" or inside_container():
        return False
    try:
        docker = DockerClient(timeout=5)
        with closing(docker.client):
            return docker.client.ping() and docker.host() in ("localhost", HOST)
    except (DockerException, OSError):
        return False


class Container:
    """Stops and starts through the engine, because testcontainers' own `stop` deletes the data."""

    def __init__(self, container: EngineContainer) -> None:
        self._container = container

    def launch(self) -> None:
        self._container.start()

    def halt(self) -> None:
        self._container.stop(timeout=STOP_TIMEOUT_S)

    def kill(self) -> None:
        self._container.kill()
        self._container.wait()

    def running(self) -> bool:
        self._container.reload()
        return self._container.status == "running"

    def log(self) -> str:
        return self._container.logs().decode(errors="replace")


@contextmanager
def docker_container(
    service: str,
    *,
    port: int,
    inner_port: int,
    command: list[str] | None = None,
    environment: Mapping[str, str] | None = None,
) -> Iterator[Container]:
    """Yield it launched. testcontainers' reaper removes it if this process is killed."""
    image = yaml.safe_load(_COMPOSE_FILE.read_text())["services"][service]["image"]
    container = DockerContainer(image, command=command, env=dict(environment or {}))
    # `with_bind_ports` would publish on every interface. A fixed port also survives a restart.
    container.ports[f"{inner_port}/tcp"] = (HOST, port)
    try:
        try:
            if not container.get_docker_client().client.images.list(container.image):
                announce(f"Downloading the image {container.image}, once.")
            container.start()
        except (DockerException, OSError) as error:
            raise ServiceError(
                f"Docker cannot start {image}: {error}. Set TEST_SERVICES=local to do without Docker."
            ) from error
        yield Container(container.get_wrapped_container())
    finally:
        container.stop()
