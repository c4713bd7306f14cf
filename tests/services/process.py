"""Runs a service as a local process that cannot outlive this one."""

import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.services.server import STOP_TIMEOUT_S, ServiceError

# The read returns when our end of the pipe closes, which the kernel sees to even after `kill -9`.
_WATCHDOG = 'read -r _; kill -s KILL -- "-$0"'


class Process:
    def __init__(self, command: Sequence[str | Path], log_path: Path) -> None:
        self._command = command
        self._log_path = log_path
        self._service: subprocess.Popen[bytes] | None = None
        self._watchdog: subprocess.Popen[bytes] | None = None

    def launch(self) -> None:
        self.kill()  # a service that died by itself has left its watchdog
        # Sessions of their own: Ctrl-C reaches only us, and we choose the order of shutdown.
        with self._log_path.open("ab") as log:
            try:
                self._service = subprocess.Popen(
                    self._command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
                )
            except OSError as error:
                raise ServiceError(f"Cannot run {self._command[0]}: {error.strerror}.") from error
            self._watchdog = subprocess.Popen(
                ["/bin/sh", "-c", _WATCHDOG, str(self._service.pid)],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def halt(self) -> None:
        if self._service:
            self._service.terminate()
            with suppress(subprocess.TimeoutExpired):
                self._service.wait(STOP_TIMEOUT_S)
        self.kill()

    def kill(self) -> None:
        for process in (self._service, self._watchdog):
            if process:
                with process:  # closes its pipe and reaps it
                    process.kill()
        self._service = self._watchdog = None

    def running(self) -> bool:
        return self._service is not None and self._service.poll() is None

    def log(self) -> str:
        return self._log_path.read_text(errors="replace")


@contextmanager
def local_process(command: Sequence[str | Path], log_path: Path) -> Iterator[Process]:
    """Yield it not yet launched. On the way out its data no longer matters, so it is just killed."""
    process = Process(command, log_path)
    try:
        yield process
    finally:
        process.kill()
