"""Builds a worker from the options of `rumorwatch run`, runs it and takes it down."""

import logging
import signal
import sys
from contextlib import ExitStack, closing
from functools import partial
from typing import TYPE_CHECKING

from rumorwatch import __version__
from rumorwatch.core.errors import UserError
from rumorwatch.settings.topics import topics_of
from rumorwatch.settings.worker import RunSettings
from rumorwatch.worker.control import Control
from rumorwatch.worker.formats import dialect_of
from rumorwatch.worker.garbage import collect_garbage_rarely
from rumorwatch.worker.guard import DeadLetterGuard
from rumorwatch.worker.journal import Journal
from rumorwatch.worker.kafka.broker import Publisher, TopicReader, create_missing_topics
from rumorwatch.worker.kafka.connection import kafka_of
from rumorwatch.worker.kafka.errors import explaining_kafka_errors
from rumorwatch.worker.kafka.source import Source
from rumorwatch.worker.monitoring.health import Health, serve
from rumorwatch.worker.monitoring.logs import start_logging
from rumorwatch.worker.recovery import Recovery
from rumorwatch.worker.redis.cases import RedisCases
from rumorwatch.worker.redis.checks import refuse_eviction, refuse_missing_rights
from rumorwatch.worker.redis.link import RedisLink, explaining_redis_errors
from rumorwatch.worker.redis.notices import Notices
from rumorwatch.worker.redis.store import RedisStore

if TYPE_CHECKING:
    from rumorwatch.worker.loop import Worker

log = logging.getLogger(__name__)


def run_worker(args: RunSettings) -> None:
    # Until the loop runs nothing needs finishing, and process 1 of a container ignores an unhandled signal.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    collect_garbage_rarely()
    with ExitStack() as stack:
        worker = build_worker(args, stack)
        server = serve(worker.control.health, worker.metrics.registry, args.metrics_host, args.metrics_port)
        stack.callback(server.server_close)
        stack.callback(server.shutdown)

        signal.signal(signal.SIGTERM, worker.control.stop)
        signal.signal(signal.SIGINT, worker.control.stop)
        start_logging(args.log_level)
        thresholds = {model.version: threshold for model, threshold in worker.steps.cases.catalogue.detectors}
        log.info(
            "started",
            extra={
                "version": __version__,
                "thresholds": thresholds,
                "topic": worker.steps.topics.posts,
                "metrics_port": server.server_port,
            },
        )
        collect_garbage_rarely()
        worker.run()
    log.info("stopped")


def build_worker(args: RunSettings, stack: ExitStack) -> "Worker":
    """Its connections close with `stack`. Raises `UserError` if a service is unusable."""
    topics, kafka = topics_of(args), kafka_of(args)
    if args.state_ttl < 1:
        raise UserError("--state-ttl would drop state at once; give at least 1s")
    with explaining_redis_errors(args.redis):
        link = stack.enter_context(closing(RedisLink(args.redis, args.namespace)))
        store = RedisStore(link, args.state_ttl, will_migrate=True)
        refuse_eviction(link)
        refuse_missing_rights(link)
    with explaining_kafka_errors(kafka):
        create_missing_topics(kafka, topics, args.partitions)

    # Loaded only now, so that a wrong address is reported without waiting for the models.
    from rumorwatch.core.cases.stage import Cases
    from rumorwatch.core.scoring.catalogue import open_catalogue
    from rumorwatch.worker.holding import Holding
    from rumorwatch.worker.loop import Worker
    from rumorwatch.worker.monitoring.metrics import Metrics
    from rumorwatch.worker.redis.ledger import StoredLedger
    from rumorwatch.worker.steps import Steps

    catalogue = open_catalogue(args.model, args.threshold)
    control, metrics = Control(Health(args.stall_timeout)), Metrics(catalogue)
    with explaining_kafka_errors(kafka):
        publisher = stack.enter_context(closing(Publisher(kafka)))
        cases_topic = stack.enter_context(closing(TopicReader(kafka, topics.cases)))
        erasures_topic = stack.enter_context(closing(TopicReader(kafka, topics.erasures)))
        source = Source(kafka, topics, args.namespace, args.batch_size, control.keep_waiting)
        stack.callback(source.close)
    metrics["ready"].set_function(lambda: not control.health.why_unready())
    metrics["paused"].set_function(lambda: source.is_paused)
    metrics.follow_lag(source.lag)
    cases = RedisCases(link, args.state_ttl)
    publish = partial(publisher.publish, keep_waiting=control.keep_waiting)
    steps = Steps(
        dialect=dialect_of(args),
        topics=topics,
        store=store,
        cases=Cases(catalogue, store, cases),
        journal=Journal(cases, topics.cases, cases_topic, publish),
        erasures=StoredLedger(store.buckets),
        publisher=publisher,
        guard=DeadLetterGuard(Notices(link), args.max_dead_letter_share),
        recovery=Recovery(metrics),
        holding=Holding(store),
        metrics=metrics,
        control=control,
    )
    return Worker(source, steps, erasures_topic, args.batch_size)
