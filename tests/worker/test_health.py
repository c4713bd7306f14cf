from contextlib import closing

import pytest
from prometheus_client import CollectorRegistry

from rumorwatch.core.errors import UserError
from rumorwatch.worker.monitoring.health import Health, serve

STALL_S = 120


def test_a_stalled_loop_is_dead_but_one_that_waits_is_only_unready():
    now = [0.0]
    health = Health(STALL_S, lambda: now[0])
    assert (health.why_dead(), health.why_unready()) == (None, "starting")
    now[0] += STALL_S
    health.report("waiting for Kafka")
    now[0] += STALL_S
    assert (health.why_dead(), health.why_unready()) == (None, "waiting for Kafka")
    health.report(None)
    assert health.why_unready() is None
    now[0] += 11
    assert (health.why_dead(), health.why_unready()) == (None, "the loop has made no progress for 11 s")
    now[0] += STALL_S
    assert "no progress" in health.why_dead() == health.why_unready()


def test_only_a_port_that_was_asked_for_must_be_free():
    first, second = (serve(Health(), CollectorRegistry(), "127.0.0.1", None) for _ in range(2))
    with closing(first.socket), closing(second.socket):
        try:
            assert first.server_port != second.server_port
            with pytest.raises(UserError, match="--metrics-port"):
                serve(Health(), CollectorRegistry(), "127.0.0.1", first.server_port)
        finally:
            first.shutdown()
            second.shutdown()
