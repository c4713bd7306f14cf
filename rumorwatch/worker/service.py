"""Builds a worker from the options of `rumorwatch run`, runs it and takes it down."""

import logging
import signal
import sys
from argparse import Namespace
from contextlib import ExitStack, closing

from rumorwatch import __version__
from rumorwatch.core.errors import UserError
from rumorwatch.worker.broker import Publisher, create_missing_topics, explaining_kafka_errors
from rumorwatch.worker.garbage import collect_garbage_rarely
from rumorwatch.worker.health import Health, serve
from rumorwatch.worker.logs import start_logging
from rumorwatch.worker.options import topics_of
from rumorwatch.worker.redis_store import RedisStore
from rumorwatch.worker.source import Source

log = logging.getLogger(__name__)


def run_worker(args: Namespace) -> None:
    # Until the loop runs nothing needs finishing, and process 1 of a container ignores an unhandled signal.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    topics = topics_of(args)
    if args.state_ttl < 1:
        raise UserError("--state-ttl would drop state at once; give at least 1s")
    with ExitStack() as stack:
        store = stack.enter_context(closing(RedisStore.connect(args.redis, args.namespace, args.state_ttl)))
        store.refuse_eviction()

        # Loaded only now, so that a wrong address is reported without waiting for torch.
        from rumorwatch.core.catalogue import open_catalogue
        from rumorwatch.worker.loop import Control, Worker
        from rumorwatch.worker.metrics import Metrics

        catalogue = open_catalogue(args.model, args.threshold)
        health, metrics = Health(), Metrics(catalogue)
        metrics.ready.set_function(lambda: not health.why_unready())
        server = serve(health, metrics.registry, args.metrics_host, args.metrics_port)
        stack.callback(server.server_close)
        stack.callback(server.shutdown)

        control = Control(health)
        with explaining_kafka_errors(args.kafka):
            create_missing_topics(args.kafka, topics, args.partitions)
            publisher = stack.enter_context(closing(Publisher(args.kafka)))
            source = Source(args.kafka, topics.posts, args.namespace, args.batch_size, control.keep_waiting)
            stack.callback(source.close)

        signal.signal(signal.SIGTERM, control.stop)
        signal.signal(signal.SIGINT, control.stop)
        start_logging(args.log_level)
        log.info(
            "started",
            extra={
                "version": __version__,
                "thresholds": {model.version: policy.threshold for model, policy in catalogue.detectors},
                "topic": topics.posts,
                "metrics_port": server.server_port,
            },
        )
        collect_garbage_rarely()
        Worker(catalogue, topics, source, store, publisher, metrics, control).run()
    log.info("stopped")
