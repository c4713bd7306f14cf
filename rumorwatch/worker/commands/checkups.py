"""The checks of `rumorwatch doctor`. One that cannot go on raises `UserError`."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from typing import Any, Literal, NamedTuple

from prometheus_client import CollectorRegistry

from rumorwatch.core.errors import BadPost, UserError
from rumorwatch.settings.operating import DoctorSettings
from rumorwatch.settings.topics import Topics
from rumorwatch.worker.commands.display import counted
from rumorwatch.worker.formats import Dialect, dialect_of
from rumorwatch.worker.items import items_of
from rumorwatch.worker.kafka.admin import TopicFacts, describe
from rumorwatch.worker.kafka.broker import TopicReader, partition_name
from rumorwatch.worker.kafka.connection import Kafka
from rumorwatch.worker.monitoring.health import Health, serve
from rumorwatch.worker.recovery import Extent, resumption
from rumorwatch.worker.redis.checks import refuse_eviction, refuse_missing_rights
from rumorwatch.worker.redis.notices import Notices
from rumorwatch.worker.redis.store import RedisStore

_NEARLY_FULL = 0.85
_LARGEST_OUTPUT_BYTES = 800_000  # a dead letter that holds the largest record
_SAMPLED_RECORDS = 200  # of each partition


class Finding(NamedTuple):
    level: Literal["ok", "warning", "failed"]
    part: str
    message: str


def redis_findings(store: RedisStore) -> Iterator[Finding]:
    link = store.link
    refuse_missing_rights(link)
    yield Finding("ok", "redis", f"{link.where} answers, and allows every command that workers use")
    if notice := Notices(link).pause_notice():
        yield Finding("failed", "workers", f"a worker is {notice.partition(';')[0]}; see `rumorwatch resume`")
    if notice := Notices(link).problem_notice():
        yield Finding("failed", "workers", f"a worker or `ingest` is held up by {notice}")
    policy = refuse_eviction(link)
    if policy is None:
        yield Finding("warning", "redis", "it hides its settings; make sure that its policy is noeviction")
    elif policy != "noeviction":
        yield Finding("warning", "redis", f"with a memory limit, {policy} would drop state; set noeviction")
    memory = link.memory()
    if limit := memory.get("maxmemory"):
        share = memory["used_memory"] / limit
        level: Any = "failed" if share >= 1 else "warning" if share > _NEARLY_FULL else "ok"
        remedy = "" if level == "ok" else "; raise maxmemory or shorten --state-ttl"
        yield Finding(level, "redis", f"its memory is {share:.0%} full{remedy}")
    if any(info.get("aof_enabled") == 0 for info in link.infos("persistence")):
        yield Finding("warning", "redis", "a restart would force a rebuild from Kafka; set appendonly yes")


def port_findings(host: str, port: int | None) -> Iterator[Finding]:
    """Opens the port as a worker would. One that a worker has already tells how that worker is."""
    try:
        server = serve(Health(), CollectorRegistry(), host, port)
    except UserError:
        if not port or "rumorwatch_ready" not in _ask(host, port, "/metrics"):
            raise
        yield Finding("ok", "metrics", f"a worker serves them on {host}:{port}; another needs its own port")
        if (problem := _ask(host, port, "/readyz")) != "ok":
            yield Finding("failed", "workers", f"the worker on port {port} is unready ({problem})")
    else:
        server.shutdown()
        server.server_close()
        yield Finding("ok", "metrics", f"a worker can serve them on {host}:{server.server_port}")


def _ask(host: str, port: int, path: str) -> str:
    """Empty if what has the port does not speak HTTP."""
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    with suppress(OSError, HTTPException), closing(HTTPConnection(host, port, timeout=3)) as connection:
        connection.request("GET", path)
        return connection.getresponse().read(2**20).decode(errors="replace").strip()
    return ""


def kafka_findings(
    kafka: Kafka, topics: Topics, store: RedisStore | None, args: DoctorSettings
) -> Iterator[Finding]:
    cluster = describe(kafka, topics, args.namespace)
    yield Finding("ok", "kafka", f"{kafka} answers, with {counted(cluster.brokers, 'broker')}")
    if missing := sorted(set(topics) - set(cluster.topics)):
        names = ", ".join(missing)
        yield Finding("warning", "topics", f"missing or hidden: {names}; the first worker creates them")
    if topics.posts not in cluster.topics:
        return
    roles = {name: role for role, name in topics._asdict().items()}
    for name, topic in cluster.topics.items():
        if not topic.has_leaders:
            yield Finding("failed", "topics", f"{name} has a partition with no leader")
        elif cluster.brokers > 1 and topic.fewest_replicas == 1:
            yield Finding("warning", "topics", f"{name} has one replica; losing a broker loses it")
        yield from setting_findings(name, roles[name], topic, args.state_ttl)
    if cluster.has_members:
        yield Finding("ok", "workers", f"the group {args.namespace} has workers")
    else:
        yield Finding("warning", "workers", f"the group {args.namespace} is empty; start `rumorwatch run`")
    with closing(TopicReader(kafka, topics.posts)) as reader:
        yield from _stream_findings(reader, cluster.committed, store, dialect_of(args))


def setting_findings(name: str, role: str, topic: TopicFacts, ttl_s: float) -> Iterator[Finding]:
    """Managed services tell only some of a topic's settings. Those that they tell are checked."""
    policy = topic.settings.get("cleanup.policy")
    retention_ms, largest, in_sync = (
        int(value) if (value := topic.settings.get(each, "")).lstrip("-").isdecimal() else None
        for each in ("retention.ms", "max.message.bytes", "min.insync.replicas")
    )
    told = {"cleanup.policy": policy, "retention.ms": retention_ms, "max.message.bytes": largest}
    if hidden := ", ".join(each for each, value in told.items() if value is None):
        yield Finding("warning", "topics", f"{name} hides {hidden}, which could not be checked")
    kept_s = math.inf if retention_ms is None or retention_ms < 0 else retention_ms / 1000
    forgets = "delete" in (policy or "") and kept_s < math.inf
    if role == "posts" and "compact" in (policy or ""):
        problem = f"{name} is compacted, which drops posts"
        yield Finding("failed", "topics", f"{problem}; set cleanup.policy=delete")
    if role == "posts" and kept_s < ttl_s:
        problem = f"{name} keeps records for less than --state-ttl, so a rebuild would lose live events"
        yield Finding("warning", "topics", f"{problem}; raise retention.ms")
    if role == "verdicts" and forgets:
        problem = "a rebuild would lose old verdicts"
        yield Finding("warning", "topics", f"{problem}; set retention.ms=-1 on {name}")
    if role == "cases" and not forgets and policy and "compact" not in policy:
        problem = f"{name} is not compacted, so it keeps what was erased"
        yield Finding("failed", "topics", f"{problem}; set cleanup.policy=compact")
    if role in ("erasures", "cases") and forgets:
        yield Finding("failed", "topics", f"{name} forgets {role}; set cleanup.policy=compact")
    if largest is not None and largest < _LARGEST_OUTPUT_BYTES and role not in ("verdicts", "erasures"):
        remedy = f"raise max.message.bytes to {_LARGEST_OUTPUT_BYTES}"
        if role == "posts":
            problem = f"{name} refuses large posts, which would hold up `ingest`"
            yield Finding("warning", "topics", f"{problem}; {remedy}")
        else:
            problem = f"{name} refuses large records, which would hold up a worker"
            yield Finding("failed", "topics", f"{problem}; {remedy}")
    if in_sync is not None and in_sync > topic.fewest_replicas:
        problem = f"{name} takes no record, since it has fewer replicas than min.insync.replicas"
        yield Finding("failed", "topics", f"{problem}; lower that to {topic.fewest_replicas}")


def _stream_findings(
    reader: TopicReader, reached: Mapping[str, int], store: RedisStore | None, dialect: Dialect
) -> Iterator[Finding]:
    stored = store.offsets(reader.starts()) if store else {}  # before the ends, which then are not behind
    starts, ends = reader.starts(), reader.ends()
    plans = {
        name: resumption(stored.get(name), Extent(starts[name], ends[name], max(reached.get(name, 0), 0)))
        for name in (ends if store else ())
    }
    if lost := sum(len(plan.lost) for plan in plans.values()):
        problem = f"Kafka no longer holds {counted(lost, 'record')} that Redis lacks"
        yield Finding("failed", "posts", f"{problem}; a worker will report the gap and go on")
    if any(plan.behind for plan in plans.values()):
        problem = "Redis is behind the group's offsets, so a worker will rebuild it"
        yield Finding("warning", "posts", f"{problem}; if no data was lost, --redis names the wrong server")
    if any(plan.rewound for plan in plans.values()):
        yield Finding(
            "warning", "posts", "the topic ends before Redis's offsets; a worker will read it again"
        )

    # The next records that a worker will meet or, with no lag, the last that it met.
    firsts = {name: plans[name].offset if plans else end for name, end in ends.items()}
    firsts = {name: max(min(at, ends[name] - _SAMPLED_RECORDS), starts[name]) for name, at in firsts.items()}
    lasts = {name: min(at + _SAMPLED_RECORDS, ends[name]) for name, at in firsts.items()}
    causes: Counter[str] = Counter()
    sampled, unread = 0, sum(ends[name] - lasts[name] for name in plans)
    for record in reader.read(firsts, lasts):
        sampled += 1
        # Counted, since transaction markers and aborted records have offsets too.
        unread += bool(plans) and record.offset >= plans[partition_name(record)].offset
        if error := next(
            (each for each in items_of(record.value, dialect) if isinstance(each, BadPost)), None
        ):
            causes[f"{error.reason}: {error}"] += 1
    if plans:
        yield Finding("ok", "posts", f"{counted(unread, 'record')} not yet read")
    if causes:
        level: Any = "failed" if causes.total() > sampled / 2 else "warning"
        problem = f"{causes.total()} of {sampled} sampled records are dead letters"
        yield Finding(level, "posts", f"{problem}, most often for {causes.most_common(1)[0][0]}")
    elif sampled:
        yield Finding("ok", "posts", f"all of {counted(sampled, 'sampled record')} can be read")
