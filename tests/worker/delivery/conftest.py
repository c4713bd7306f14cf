from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from rumorwatch.settings.parser import parse_settings
from rumorwatch.worker.delivery.command import build_couriers, run_couriers
from rumorwatch.worker.kafka.broker import create_missing_topics
from rumorwatch.worker.kafka.connection import Kafka
from tests.live import produce, wait_until
from tests.receivers import receiver


class Delivery:
    """The real couriers, in threads of this process."""

    def __init__(self, *args):
        self._stack = ExitStack()
        self.couriers, self._metrics = build_couriers(
            parse_settings(["deliver", *map(str, args)]), self._stack
        )
        self._run = self._stack.enter_context(ThreadPoolExecutor()).submit(run_couriers, self.couriers)

    def metric(self, name, **labels):
        assert not self._run.done(), self._run.result()
        samples = [each for family in self._metrics.registry.collect() for each in family.samples]
        return sum(
            each.value
            for each in samples
            if each.name == f"rumorwatch_deliver_{name}" and labels.items() <= each.labels.items()
        )

    def wait_for(self, records, **labels):
        wait_until(
            lambda: self.metric("records_total", **labels) >= records, f"{records} are done", pause_s=0.02
        )

    def stop(self):
        self.couriers[0].route.stopping.set()
        self._stack.close()
        self._run.result()


@pytest.fixture(autouse=True)
def state_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    return tmp_path / "state"


@pytest.fixture
def server():
    with receiver() as state:
        yield state


@pytest.fixture
def publish(kafka, namespace):
    """Puts records on an alerts topic with one partition."""
    create_missing_topics(Kafka([kafka]), [f"{namespace}.alerts"], 1)
    return lambda *records: produce(kafka, f"{namespace}.alerts", records)


@pytest.fixture
def deliver(kafka, namespace, publish, server, caplog):
    caplog.set_level("INFO", "rumorwatch")
    with ExitStack() as stack:

        def start(*args):
            delivery = Delivery("--kafka", kafka, "--namespace", namespace, *args)
            stack.callback(delivery.stop)
            return delivery

        yield start
