from contextlib import ExitStack
from itertools import count

import pytest

from rumorwatch.cli import main
from tests.live import ThreadWorker, live_worker, open_store, wait_until
from tests.oracle import assert_like_replay, has_caught_up, topic_ends
from tests.services.secure import Certificates


@pytest.fixture
def start_worker(services, tmp_path):
    """Starts `rumorwatch run` on the shared services. A later option overrides an earlier one."""
    numbers = count()
    with ExitStack() as stack:

        def start(*args, **options):
            log_path = tmp_path / f"worker-{next(numbers)}.log"
            return stack.enter_context(live_worker(log_path, *services, *args, **options))

        yield start


@pytest.fixture(params=["kafka-python", "confluent"])
def client(request):
    """Runs a test with each Kafka client library."""
    return request.param


@pytest.fixture
def services(kafka, redis_url, namespace):
    return "--kafka", kafka, "--redis", redis_url, "--namespace", namespace


@pytest.fixture
def thread_worker(services, tiny_folder, caplog):
    """As `start_worker`, but in this process and with the tiny model. `caplog` has its log."""
    caplog.set_level("INFO", "rumorwatch")
    with ExitStack() as stack:

        def start(*args, **options):
            model = () if "--model" in args else ("--model", tiny_folder)  # a second would be added to it
            worker = ThreadWorker(*services, *model, *args, **options)
            stack.callback(worker.stop)
            return worker

        yield start


@pytest.fixture
def command(capsys):
    """Runs `rumorwatch` in this process. Returns its exit status and all that it printed."""

    def run(*args):
        status = main([*map(str, args)])
        return status, "".join(capsys.readouterr())

    return run


@pytest.fixture
def finish(kafka, redis_url, namespace):
    """Waits until all that was produced is stored and published. Given the records, checks the output."""

    def check(records=None, kafka=kafka, redis_url=redis_url, rebuilt=False):
        store, ends = open_store(redis_url, namespace), topic_ends(kafka, f"{namespace}.posts")
        wait_until(lambda: has_caught_up(store, ends), "the workers have caught up")
        if records:
            assert_like_replay(kafka, store, namespace, records, rebuilt=rebuilt)
        return store

    return check


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    return Certificates(tmp_path_factory.mktemp("certificates"))
