from contextlib import ExitStack
from itertools import count

import pytest

from tests.live import live_worker


@pytest.fixture
def start_worker(kafka, redis_url, namespace, tmp_path):
    """Starts `rumorwatch run` on the shared services. A later option overrides an earlier one."""
    numbers = count()
    with ExitStack() as stack:

        def start(*args, **options):
            shared = ("--kafka", kafka, "--redis", redis_url, "--namespace", namespace)
            log_path = tmp_path / f"worker-{next(numbers)}.log"
            return stack.enter_context(live_worker(log_path, *shared, *args, **options))

        yield start
