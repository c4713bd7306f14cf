"""The checks of `rumorwatch doctor`. One that cannot go on raises `UserError`."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import closing
from typing import Any, Literal, NamedTuple

from kafka import KafkaAdminClient
from kafka.admin import ConfigResource
from kafka.errors import AuthorizationError

from rumorwatch.core.errors import BadPost
from rumorwatch.settings.operating import DoctorSettings
from rumorwatch.settings.topics import Topics
from rumorwatch.worker.commands.display import counted
from rumorwatch.worker.formats import Dialect, dialect_of
from rumorwatch.worker.guard import pause_notice
from rumorwatch.worker.intake import items_of
from rumorwatch.worker.kafka.broker import TopicReader, by_name
from rumorwatch.worker.kafka.connection import Kafka
from rumorwatch.worker.recovery import Extent, resumption
from rumorwatch.worker.redis.checks import refuse_eviction, refuse_missing_rights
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
    if notice := pause_notice(link):
        yield Finding("failed", "workers", f"a worker is {notice.partition(';')[0]}; see `rumorwatch resume`")
    policy = refuse_eviction(link)
    if policy is None:
        yield Finding("warning", "redis", "it hides its settings; make sure that its policy is noeviction")
    elif policy != "noeviction":
        yield Finding("warning", "redis", f"with a memory limit, {policy} would drop state; set noeviction")
    memory = link.info("memory") or {}
    if limit := memory.get("maxmemory"):
        share = memory["used_memory"] / limit
        level: Any = "failed" if share >= 1 else "warning" if share > _NEARLY_FULL else "ok"
        remedy = "" if level == "ok" else "; raise maxmemory or shorten --state-ttl"
        yield Finding(level, "redis", f"its memory is {share:.0%} full{remedy}")
    if (link.info("persistence") or {}).get("aof_enabled") == 0:
        yield Finding("warning", "redis", "a restart would force a rebuild from Kafka; set appendonly yes")


def kafka_findings(
    kafka: Kafka, topics: Topics, store: RedisStore | None, args: DoctorSettings
) -> Iterator[Finding]:
    with closing(kafka.client(KafkaAdminClient)) as admin:
        present = sorted(set(topics) & set(admin.list_topics()))
        brokers = len(admin.describe_cluster()["brokers"])
        yield Finding("ok", "kafka", f"{kafka} answers, with {counted(brokers, 'broker')}")
        if missing := sorted(set(topics) - set(present)):
            names = ", ".join(missing)
            yield Finding("warning", "topics", f"missing or hidden: {names}; the first worker creates them")
        if topics.posts not in present:
            return
        for topic in admin.describe_topics(present):
            if any(partition["leader_id"] < 0 for partition in topic["partitions"]):
                yield Finding("failed", "topics", f"{topic['name']} has a partition with no leader")
            elif brokers > 1 and any(len(each["replica_nodes"]) == 1 for each in topic["partitions"]):
                yield Finding(
                    "warning", "topics", f"{topic['name']} has one replica; losing a broker loses it"
                )
        try:
            resources = [ConfigResource("TOPIC", name) for name in present]
            configs = admin.describe_configs(resources, config_filter="all")["topic"]
        except AuthorizationError:
            configs = {}
        for name in present:
            settings = {key: entry["value"] for key, entry in configs.get(name, {}).items()}
            yield from _setting_findings(name, settings, topics, args.state_ttl)
        has_workers = _has_members(admin, args.namespace)
        committed = admin.list_group_offsets(args.namespace)[args.namespace]
    if has_workers:
        yield Finding("ok", "workers", f"the group {args.namespace} has workers")
    else:
        yield Finding("warning", "workers", f"the group {args.namespace} is empty; start `rumorwatch run`")
    with closing(TopicReader(kafka, topics.posts)) as reader:
        reached = by_name({partition: at.offset for partition, at in committed.items()})
        yield from _stream_findings(reader, reached, store, dialect_of(args))


def _has_members(admin: KafkaAdminClient, group: str) -> bool:
    try:
        return bool(admin.describe_groups([group])[group]["members"])
    except ValueError:  # kafka-python cannot decode how Kafka 2.3 describes a member with two topics
        return True


def _setting_findings(
    name: str, settings: Mapping[str, str], topics: Topics, ttl_s: float
) -> Iterator[Finding]:
    if not settings:
        yield Finding("warning", "topics", f"the settings of {name} are hidden, so they were not checked")
        return
    policy, retention_ms = settings["cleanup.policy"], int(settings["retention.ms"])
    if name == topics.posts and "compact" in policy:
        yield Finding(
            "failed", "topics", f"{name} is compacted, which drops posts; set cleanup.policy=delete"
        )
    if name == topics.posts and 0 <= retention_ms < ttl_s * 1000:
        problem = f"{name} keeps records for less than --state-ttl, so a rebuild would lose live events"
        yield Finding("warning", "topics", f"{problem}; raise retention.ms")
    if name == topics.verdicts and "delete" in policy and retention_ms >= 0:
        yield Finding(
            "warning", "topics", f"a rebuild would lose old verdicts; set retention.ms=-1 on {name}"
        )
    if name == topics.erasures and "delete" in policy and retention_ms >= 0:
        yield Finding("failed", "topics", f"{name} forgets erasures; set cleanup.policy=compact")
    if (
        name in (topics.alerts, topics.stances, topics.dead_letters)
        and int(settings["max.message.bytes"]) < _LARGEST_OUTPUT_BYTES
    ):
        problem = f"{name} refuses large records, which would stop a worker"
        yield Finding("failed", "topics", f"{problem}; raise max.message.bytes to {_LARGEST_OUTPUT_BYTES}")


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
    if plans:
        lag = sum(ends[name] - plan.offset for name, plan in plans.items())
        yield Finding("ok", "posts", f"{counted(lag, 'record')} not yet read")

    # The next records that a worker will meet or, with no lag, the last that it met.
    firsts = {name: plans[name].offset if plans else end for name, end in ends.items()}
    firsts = {name: max(min(at, ends[name] - _SAMPLED_RECORDS), starts[name]) for name, at in firsts.items()}
    lasts = {name: min(at + _SAMPLED_RECORDS, ends[name]) for name, at in firsts.items()}
    causes: Counter[str] = Counter()
    sampled = 0
    for record in reader.read(firsts, lasts):
        sampled += 1
        if error := next(
            (each for each in items_of(record.value, dialect) if isinstance(each, BadPost)), None
        ):
            causes[f"{error.reason}: {error}"] += 1
    if causes:
        level: Any = "failed" if causes.total() > sampled / 2 else "warning"
        problem = f"{causes.total()} of {sampled} sampled records are dead letters"
        yield Finding(level, "posts", f"{problem}, most often for {causes.most_common(1)[0][0]}")
    elif sampled:
        yield Finding("ok", "posts", f"all of {counted(sampled, 'sampled record')} can be read")
