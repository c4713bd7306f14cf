"""Starts `rumorwatch run` quickly, by forking a process that has its imports and kernels loaded."""

import multiprocessing
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from multiprocessing.process import BaseProcess
from pathlib import Path

from rumorwatch.cli import main
from tests.live import LiveWorker

SMALL_MODEL = str(Path(__file__).parents[1] / "tests/formats/model-2")

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(["bench.warm"])


class _Process:
    """As much of `subprocess.Popen` as a `LiveWorker` uses."""

    def __init__(self, child: BaseProcess) -> None:
        self._child = child

    def poll(self) -> int | None:
        return self._child.exitcode

    def wait(self, timeout_s: float | None = None) -> int | None:
        self._child.join(timeout_s)
        return self._child.exitcode

    def send_signal(self, number: int) -> None:
        if self._child.pid and self._child.is_alive():
            os.kill(self._child.pid, number)

    def terminate(self) -> None:
        self.send_signal(signal.SIGTERM)

    def kill(self) -> None:
        self.send_signal(signal.SIGKILL)


def _run(log_path: Path, options: Sequence[str]) -> None:
    with log_path.open("a") as log:
        os.dup2(log.fileno(), sys.stderr.fileno())
    sys.exit(main(["run", "--metrics-port", "0", *options]))


@contextmanager
def forked_worker(log_path: Path, *options: object) -> Iterator[LiveWorker]:
    log_path.touch()
    child = _forks.Process(target=_run, args=(log_path, [*map(str, options)]))
    child.start()
    process = _Process(child)
    try:
        yield LiveWorker(process, log_path)
    finally:
        process.kill()
        process.wait()
