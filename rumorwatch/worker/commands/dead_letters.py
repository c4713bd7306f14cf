"""`rumorwatch redrive` and `rumorwatch resume`: what an operator does about dead letters."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing
from itertools import islice
from typing import Any

import msgspec

from rumorwatch.core.errors import BadPost, UserError
from rumorwatch.core.records.json_input import MAX_RECORD_BYTES
from rumorwatch.core.records.verdicts import decode_verdict
from rumorwatch.settings.operating import RedriveSettings, ResumeSettings
from rumorwatch.settings.topics import Topics, topics_of
from rumorwatch.worker.commands.display import counted, inert, make_console
from rumorwatch.worker.formats import Dialect, dialect_of
from rumorwatch.worker.formats.envelopes import unwrap
from rumorwatch.worker.items import items_of, key_of
from rumorwatch.worker.kafka.broker import Publisher, TopicReader
from rumorwatch.worker.kafka.connection import kafka_of
from rumorwatch.worker.kafka.errors import explaining_kafka_errors
from rumorwatch.worker.records import DeadLetter, Output
from rumorwatch.worker.redis.link import RedisLink, explaining_redis_errors
from rumorwatch.worker.redis.notices import Notices

_SENT_AT_ONCE = 500
_SHOWN_CAUSES = 10
_decode_letter = msgspec.json.Decoder(DeadLetter).decode


def redrive(args: RedriveSettings) -> None:
    kafka, topics, console = kafka_of(args), topics_of(args), make_console()
    if args.export and args.export.exists():
        raise UserError(f"{args.export} exists; give --export a new file")
    dialect = dialect_of(args)
    left: Counter[str] = Counter()
    sent = exported = 0
    with ExitStack() as stack:
        stack.enter_context(explaining_kafka_errors(kafka))
        reader = stack.enter_context(closing(TopicReader(kafka, topics.dead_letters)))
        publisher = stack.enter_context(closing(Publisher(kafka)))
        export = stack.enter_context(args.export.open("wb")) if args.export else None
        starts = reader.starts() if args.since is None else reader.offsets_at(time.time() - args.since)

        def usable() -> Iterator[Output]:
            nonlocal exported
            for letter in _distinct_letters(reader.read(starts, reader.ends()), left):
                try:
                    yield _sent_again(letter, topics, dialect)
                except BadPost as error:
                    left[f"{error.reason}: {error}"] += 1
                    if export and letter.value and not letter.truncated and letter.topic != topics.verdicts:
                        export.write(b" ".join(letter.value.splitlines()) + b"\n")
                        exported += 1

        outputs = usable()
        while page := list(islice(outputs, _SENT_AT_ONCE)):
            sent += len(page)
            if not args.dry_run:
                publisher.publish(page)

    console.print(f"{'Would send' if args.dry_run else 'Sent'} {counted(sent, 'record')} to {topics.posts}.")
    if left:
        console.print(f"{counted(left.total(), 'record')} still cannot be used:")
        for cause, count in left.most_common(_SHOWN_CAUSES):
            console.print(f"  {count:>7,}  {inert(cause)}")
    if export:
        console.print(f"Wrote {counted(exported, 'line')} to {args.export}.")
        console.print("Repair them, then send them with `rumorwatch replay FILE --kafka HOST:PORT`.")
    elif left:
        console.print("--export FILE writes them out for repair.")


def _distinct_letters(records: Iterator[Any], left: Counter[str]) -> Iterator[DeadLetter]:
    """A worker may publish a letter twice."""
    seen = set()
    for record in records:
        try:
            letter = _decode_letter(record.value or b"")
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            left["not a dead letter"] += 1
            continue
        if (place := hash((letter.topic, letter.partition, letter.offset, letter.value))) not in seen:
            seen.add(place)
            yield letter


def _sent_again(letter: DeadLetter, topics: Topics, dialect: Dialect) -> Output:
    """Raises `BadPost` if a worker would refuse it again."""
    if letter.reason == "reply_cycle":  # only its event shows that
        raise BadPost("reply_cycle", letter.detail)
    if letter.truncated and len(letter.value or b"") == MAX_RECORD_BYTES:
        raise BadPost("too_large", f"the record has over {MAX_RECORD_BYTES} bytes")
    if letter.topic == topics.verdicts:
        decode_verdict(unwrap(letter.value or b"", MAX_RECORD_BYTES), 0.0)
        return Output(topics.verdicts, letter.key, letter.value or b"")
    items = items_of(letter.value, dialect)
    if error := next((item for item in items if isinstance(item, BadPost)), None):
        raise error
    return Output(topics.posts, key_of(items) or letter.key, letter.value or b"")


def resume(args: ResumeSettings) -> None:
    kafka, topics = kafka_of(args), topics_of(args)
    with (
        explaining_redis_errors(args.redis),
        explaining_kafka_errors(kafka),
        closing(RedisLink(args.redis, args.namespace)) as link,
        closing(TopicReader(kafka, topics.posts)) as posts,
        closing(TopicReader(kafka, topics.verdicts)) as verdicts,
    ):
        if not (notices := Notices(link)).pause_notice():
            raise UserError("no running worker is paused; check --namespace, or see `rumorwatch doctor`")
        notices.excuse(posts.ends() | verdicts.ends(), time.time())
    make_console().print(
        f"Workers resume within seconds. Bad records now in {topics.posts} go to {topics.dead_letters} "
        "without a pause; later ones count again."
    )
