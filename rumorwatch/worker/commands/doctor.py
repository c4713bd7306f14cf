"""`rumorwatch doctor`: checks a deployment and names what is wrong. It changes nothing."""

from collections.abc import Iterator
from contextlib import ExitStack, closing

import msgspec
from rich.text import Text

from rumorwatch.core.errors import UserError
from rumorwatch.settings.operating import DoctorSettings
from rumorwatch.settings.topics import topics_of
from rumorwatch.worker.commands import checkups
from rumorwatch.worker.commands.checkups import Finding
from rumorwatch.worker.commands.display import counted, inert, make_console
from rumorwatch.worker.kafka.connection import kafka_of
from rumorwatch.worker.kafka.errors import explaining_kafka_errors
from rumorwatch.worker.redis.format import Unmigrated
from rumorwatch.worker.redis.link import RedisLink, explaining_redis_errors
from rumorwatch.worker.redis.store import RedisStore

_STYLES = {"ok": "green", "warning": "yellow", "failed": "bold red"}


def doctor(args: DoctorSettings) -> None:
    console, failures = make_console(), 0
    for finding in _findings(args):
        failures += finding.level == "failed"
        if args.json:
            print(msgspec.json.encode(finding._asdict()).decode(), flush=True)
        else:
            level = Text(f"{finding.level:<8}", _STYLES[finding.level])
            console.print(level + f"{finding.part:<8}{inert(finding.message, 1000)}")
    if failures:
        raise UserError(f"{counted(failures, 'check')} failed")


def _findings(args: DoctorSettings) -> Iterator[Finding]:
    """A part that fails does not hide the others."""
    topics, store = topics_of(args), None
    with ExitStack() as stack:
        try:
            with explaining_redis_errors(args.redis):
                store = RedisStore(stack.enter_context(closing(RedisLink(args.redis, args.namespace))))
                yield from checkups.redis_findings(store)
        except Unmigrated as error:
            yield Finding("warning", "redis", str(error))
        except UserError as error:
            yield Finding("failed", "redis", str(error))
        try:
            kafka = kafka_of(args)
            with explaining_redis_errors(args.redis), explaining_kafka_errors(kafka):
                yield from checkups.kafka_findings(kafka, topics, store, args)
        except UserError as error:
            yield Finding("failed", "kafka", str(error))
    try:
        yield from checkups.port_findings(args.metrics_host, args.metrics_port)
    except UserError as error:
        yield Finding("failed", "metrics", str(error))
    try:
        from rumorwatch.core.scoring.catalogue import open_catalogue

        for model, threshold in open_catalogue(args.model, args.threshold).detectors:
            yield Finding("ok", "model", f"{model.version} alerts at {threshold:.3f}")
    except UserError as error:
        yield Finding("failed", "model", str(error))
