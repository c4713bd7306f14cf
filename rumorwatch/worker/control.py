"""What the loop shares with the signal handlers, the health checks and whatever blocks on Kafka."""

import time

from rumorwatch.worker.monitoring.health import Health

_PATIENCE_S = 3.0  # a wait for Kafka that lasts longer makes the worker unready


class Control:
    def __init__(self, health: Health) -> None:
        self.health = health
        self._turn_at = time.monotonic()
        self.stopping = False

    def stop(self, *_signal: object) -> None:
        self.stopping = True

    def end_turn(self, problem: str | None) -> None:
        self._turn_at = time.monotonic()
        self.health.report(problem)

    def keep_waiting(self) -> bool:
        if time.monotonic() - self._turn_at < _PATIENCE_S:
            return True
        self.health.report("waiting for Kafka")
        return not self.stopping
