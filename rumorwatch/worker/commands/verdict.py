"""`rumorwatch verdict`: sends a verdict, once it has found what the verdict is on."""

import time
from contextlib import closing

import msgspec

from rumorwatch.core.cases.files import CaseFiles
from rumorwatch.core.errors import BadPost, UserError
from rumorwatch.core.records.posts import rfc3339
from rumorwatch.core.records.verdicts import decode_verdict
from rumorwatch.settings.cases import VerdictSettings
from rumorwatch.settings.topics import topics_of
from rumorwatch.worker.commands.display import inert, make_console
from rumorwatch.worker.kafka.broker import Publisher, TopicReader
from rumorwatch.worker.kafka.connection import Kafka, kafka_of
from rumorwatch.worker.kafka.errors import explaining_kafka_errors
from rumorwatch.worker.records import Output
from rumorwatch.worker.redis.cases import RedisCases
from rumorwatch.worker.redis.link import RedisLink, explaining_redis_errors
from rumorwatch.worker.redis.store import RedisStore

_RECENT_RECORDS = 100_000  # of each partition


def send_verdict(settings: VerdictSettings) -> None:
    kafka, topics = kafka_of(settings), topics_of(settings)
    kind, subject = ("event", settings.event) if settings.event else ("claim", settings.claim or "")
    fields = {"verdict": settings.verdict, f"{kind}_id": subject, "at": rfc3339(time.time())}
    fields |= {
        name: text for name, text in (("reviewer", settings.reviewer), ("note", settings.note)) if text
    }
    try:
        decode_verdict(value := msgspec.json.encode(fields), None)
    except BadPost as error:
        advice = f"copy {kind}_id from the alert" if "_id" in str(error) else "shorten it"
        raise UserError(f"that is no verdict ({error}); {advice}") from None
    with explaining_kafka_errors(kafka):
        TopicReader(kafka, topics.verdicts).close()  # a wrong namespace must not look like success
        if (doubt := _why_not_in_redis(settings)) and not _is_in_kafka(kafka, settings):
            raise UserError(
                f"there is no {kind} {inert(subject)!r} in the recent records, and {doubt}; "
                f"copy {kind}_id from the alert, and check --namespace and --redis"
            )
        with closing(Publisher(kafka)) as publisher:
            publisher.publish([Output(topics.verdicts, subject.encode(), value)])
    make_console().print(f"Sent to {topics.verdicts}: {kind} {inert(subject)} is {settings.verdict}.")


def _why_not_in_redis(settings: VerdictSettings) -> str | None:
    try:
        with (
            explaining_redis_errors(settings.redis),
            closing(RedisLink(settings.redis, settings.namespace)) as link,
        ):
            files = CaseFiles(RedisCases(link))
            if event_id := settings.event:
                is_found = bool(files.case(event_id).root or RedisStore(link).read({event_id: ()})[0])
            else:
                claim = files.claim(settings.claim)
                is_found = bool(claim.joined or claim.wordings)
            return None if is_found else f"{link.where} has none"
    except UserError as error:
        return f"Redis could not be asked: {str(error).partition('; ')[0]}"


def _is_in_kafka(kafka: Kafka, settings: VerdictSettings) -> bool:
    """For a reviewer who has no access to Redis, and for an event that the workers have yet to reach."""
    topics = topics_of(settings)
    key = settings.event.encode() if settings.event else None
    field = f',"claim_id":"{settings.claim}"'.encode()  # within a post's text the quotes would be escaped
    for topic in (topics.alerts, topics.posts) if key else (topics.alerts,):
        try:
            reader = TopicReader(kafka, topic)
        except UserError:  # it goes by another name
            continue
        with closing(reader):
            ends = reader.ends()
            starts = {
                name: max(start, ends[name] - _RECENT_RECORDS) for name, start in reader.starts().items()
            }
            records = reader.read(starts, ends)
            if any(each.key == key if key else field in (each.value or b"") for each in records):
                return True
    return False
