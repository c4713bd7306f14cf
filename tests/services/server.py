"""The handle on a running service, whether a container or a local process is behind it."""

import random
import socket
import time
from collections.abc import Callable
from typing import Protocol

HOST = "127.0.0.1"
START_TIMEOUT_S = 120
STOP_TIMEOUT_S = 30
LOG_TAIL_LINES = 40


class ServiceError(RuntimeError):
    """A service could not be installed or started."""


class Runner(Protocol):
    """What keeps a service running. Its data outlives `halt`."""

    def launch(self) -> None: ...
    def halt(self) -> None: ...
    def kill(self) -> None: ...
    def running(self) -> bool: ...
    def log(self) -> str: ...


class Server:
    """A service that can go away and come back with the same address and data."""

    def __init__(self, name: str, port: int, runner: Runner, probe: Callable[[int], None]) -> None:
        """`probe` is given the port, and raises until the service really serves."""
        self.name = name
        self.port = port
        self.address = f"{HOST}:{port}"
        self._runner = runner
        self._probe = probe

    def start(self) -> None:
        """Block until it serves, or raise `ServiceError`. Harmless on a running service."""
        if not self._runner.running():
            self._runner.launch()
        deadline = time.monotonic() + START_TIMEOUT_S
        while True:
            try:
                self._probe(self.port)
                return
            except Exception as error:
                if not self._runner.running():
                    raise self._failure("exited while starting") from None
                if time.monotonic() > deadline:
                    raise self._failure(f"did not serve within {START_TIMEOUT_S} s: {error!r}") from error
            time.sleep(0.1)

    def stop(self) -> None:
        """Shut it down cleanly, and block until it is gone. Harmless on a stopped service."""
        self._runner.halt()

    def crash(self) -> None:
        """As `stop`, but by `kill -9`."""
        self._runner.kill()

    def _failure(self, cause: str) -> ServiceError:
        tail = "\n".join(self._runner.log().splitlines()[-LOG_TAIL_LINES:])
        return ServiceError(f"{self.name} at {self.address} {cause}. Its log ends:\n{tail}")


def check_listening(port: int) -> None:
    socket.create_connection((HOST, port), timeout=1).close()


def free_port() -> int:
    """A port below the ephemeral range, so that no client socket takes it while its server is stopped."""
    # SystemRandom: test runs that seed `random` alike must not pick alike.
    for port in random.SystemRandom().sample(range(20_000, 32_000), 100):
        with socket.socket() as candidate:
            try:
                candidate.bind((HOST, port))
            except OSError:
                continue
        return port
    raise ServiceError(f"Found no free port on {HOST} between 20000 and 32000.")
