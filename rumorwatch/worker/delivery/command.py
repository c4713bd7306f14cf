"""Builds a courier for each destination that the options name, and runs them side by side."""

import hashlib
import logging
import signal
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing

from rumorwatch import __version__
from rumorwatch.core.errors import UserError
from rumorwatch.settings.delivery import DeliverSettings
from rumorwatch.settings.topics import topics_of
from rumorwatch.worker.delivery.courier import Courier, Route
from rumorwatch.worker.delivery.metrics import Metrics, Tally
from rumorwatch.worker.delivery.notices import Filter
from rumorwatch.worker.delivery.ozone import Ozone
from rumorwatch.worker.delivery.sink import Sink
from rumorwatch.worker.delivery.slack import Slack
from rumorwatch.worker.delivery.webhook import Webhook, keys_in, secret_file
from rumorwatch.worker.kafka.admin import Layout, create_topics
from rumorwatch.worker.kafka.broker import TopicReader
from rumorwatch.worker.kafka.connection import kafka_of
from rumorwatch.worker.kafka.errors import explaining_kafka_errors
from rumorwatch.worker.monitoring.health import Health, serve
from rumorwatch.worker.monitoring.logs import start_logging

log = logging.getLogger(__name__)

# Small segments are compacted soon, so that a restart has little to read.
_LEDGER = Layout(1, {"cleanup.policy": "compact", "segment.bytes": str(16 * 2**20)})


class _JointHealth(Health):
    def __init__(self, couriers: Sequence[Courier]) -> None:
        super().__init__()
        self._couriers = couriers

    def why_dead(self) -> str | None:
        return (
            "; ".join(f"{each.name}: {why}" for each in self._couriers if (why := each.health.why_dead()))
            or None
        )

    def why_unready(self) -> str | None:
        return (
            "; ".join(f"{each.name}: {why}" for each in self._couriers if (why := each.health.why_unready()))
            or None
        )


def deliver(args: DeliverSettings) -> None:
    # Nothing needs finishing yet, and process 1 of a container ignores an unhandled signal.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with ExitStack() as stack:
        couriers, metrics = build_couriers(args, stack)
        server = serve(_JointHealth(couriers), metrics.registry, args.metrics_host, args.metrics_port)
        stack.callback(server.server_close)
        stack.callback(server.shutdown)
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: couriers[0].route.stopping.set())
        start_logging(args.log_level)
        names = [courier.name for courier in couriers]
        log.info(
            "started",
            extra={"version": __version__, "destinations": names, "metrics_port": server.server_port},
        )
        for courier in couriers:
            if isinstance(courier.sink, Webhook) and not args.webhook_secret:
                where = {"destination": courier.name, "file": secret_file(f"{args.namespace}.{courier.name}")}
                log.info("give the receiver the signing secret in this file", extra=where)
        run_couriers(couriers)
    log.info("stopped")


def run_couriers(couriers: Sequence[Courier]) -> None:
    """Until they are stopped. If one ends with an error, so do all."""
    with ThreadPoolExecutor(len(couriers)) as pool:
        runs = [pool.submit(courier.run) for courier in couriers]
        while not wait(runs, 0.5, FIRST_COMPLETED).done:
            pass  # a signal that another thread took is handled only when this one wakes
        couriers[0].route.stopping.set()
    for run in runs:
        run.result()


def build_couriers(args: DeliverSettings, stack: ExitStack) -> tuple[list[Courier], Metrics]:
    """Raises `UserError` if the options or Kafka are unusable."""
    _check_destinations(args)
    kafka, topics = kafka_of(args), topics_of(args)
    ledger_topic = args.deliveries_topic or f"{args.namespace}.deliveries"
    if ledger_topic in topics:
        raise UserError(f"{ledger_topic} has another use; give --deliveries-topic a name of its own")
    with explaining_kafka_errors(kafka), closing(TopicReader(kafka, topics.alerts)) as reader:
        first_offsets = reader.starts() if args.from_start else reader.ends()
        create_topics(kafka, {ledger_topic: _LEDGER})
    wanted = Filter(args.min_confidence, args.min_reach, args.languages, args.reasons)
    route, metrics = Route(kafka, topics.alerts, ledger_topic, wanted, first_offsets), Metrics()
    couriers = []
    for name, sink in _sinks(args, topics.alerts):
        stack.callback(sink.close)
        health = Health()
        couriers.append(Courier(name, sink, route, Tally(metrics, name, health), health))
    return couriers, metrics


def _check_destinations(args: DeliverSettings) -> None:
    if not (args.webhook or args.slack or args.ozone):
        raise UserError("there is nowhere to deliver to; give --webhook, --slack or --ozone")
    ozone = (args.ozone, args.ozone_pds, args.ozone_account, args.ozone_password)
    if any(ozone) and not all(ozone):
        raise UserError(
            "Ozone needs all of --ozone, --ozone-pds, --ozone-account and RUMORWATCH_OZONE_PASSWORD"
        )
    if args.delivery_name and max(len(args.webhook or ()), len(args.slack or ())) > 1:
        raise UserError("--delivery-name names one destination of each kind; start a process for each URL")


def _sinks(args: DeliverSettings, topic: str) -> Iterator[tuple[str, Sink]]:
    def name_of(kind: str, address: str) -> str:
        """It shows in logs and metrics, and keys the progress."""
        digest = hashlib.blake2b(f"{topic} {address}".encode(), digest_size=4).hexdigest()
        return f"{kind}-{args.delivery_name or digest}"

    for url in dict.fromkeys(args.webhook or ()):
        name = name_of("webhook", url)
        keys = args.webhook_secret or keys_in(secret_file(f"{args.namespace}.{name}"))
        yield name, Webhook(url, keys, topic)
    for url in dict.fromkeys(args.slack or ()):
        yield name_of("slack", url), Slack(url, args.console_url)
    if args.ozone:
        login = args.ozone_pds or "", args.ozone_account or "", args.ozone_password or ""
        yield name_of("ozone", args.ozone), Ozone(args.ozone, *login, args.console_url)
