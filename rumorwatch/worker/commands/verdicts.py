"""`rumorwatch verdict` and `rumorwatch labels`: verdicts in, and labels out."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing

import msgspec

from rumorwatch.core.cases.claims import CASE, CLAIM, ruling, unpack_case, unpack_claim
from rumorwatch.core.errors import BadPost, UserError
from rumorwatch.core.records.posts import rfc3339
from rumorwatch.core.records.verdicts import decode_verdict
from rumorwatch.core.state.stored_posts import REMOVED, unpack_post
from rumorwatch.settings.cases import LabelsSettings, VerdictSettings
from rumorwatch.settings.topics import topics_of
from rumorwatch.worker.commands.display import counted, inert, make_console
from rumorwatch.worker.kafka.broker import Publisher, TopicReader
from rumorwatch.worker.kafka.connection import kafka_of
from rumorwatch.worker.kafka.errors import explaining_kafka_errors
from rumorwatch.worker.records import Output
from rumorwatch.worker.redis.link import RedisLink, explaining_redis_errors
from rumorwatch.worker.redis.store import RedisStore

_LABELS = {"confirmed": "rumour", "dismissed": "non-rumour"}


def send_verdict(args: VerdictSettings) -> None:
    kafka, topic = kafka_of(args), topics_of(args).verdicts
    kind, subject = ("event", args.event) if args.event else ("claim", args.claim)
    value = msgspec.json.encode({"verdict": args.verdict, f"{kind}_id": subject, "at": rfc3339(time.time())})
    try:
        decode_verdict(value, None)
    except BadPost as error:
        raise UserError(f"that is no {kind}'s id ({error}); copy {kind}_id from the alert") from None
    with explaining_kafka_errors(kafka):
        TopicReader(kafka, topic).close()  # a wrong namespace must not look like success
        with closing(Publisher(kafka)) as publisher:
            publisher.publish([Output(topic, subject.encode(), value)])
    make_console().print(f"Sent to {topic}: {kind} {inert(subject)} is {args.verdict}.")


def export_labels(args: LabelsSettings) -> None:
    if args.out.exists():
        raise UserError(f"{args.out} exists; give --out a new file")
    written: Counter[str] = Counter()
    encode = msgspec.json.Encoder().encode_lines
    with explaining_redis_errors(args.redis), closing(RedisLink(args.redis, args.namespace)) as link:
        store = RedisStore(link)
        if not (labels := dict(sorted(_labels(store)))):
            raise UserError("no event has a verdict yet; check --namespace, and that a worker is running")
        with args.out.open("wb") as file:
            for event_id, label in labels.items():
                lines = [{"event_id": event_id}]
                if args.with_posts:
                    stored = store.read_all_posts([event_id])[0].items()
                    posts = (
                        unpack_post(event_id, id_, packed)[0] for id_, packed in stored if packed != REMOVED
                    )
                    lines = msgspec.to_builtins(sorted(posts, key=lambda post: (post.created_at, post.id)))
                written[label if lines else "expired"] += 1
                file.write(encode(line | {"label": label} for line in lines))
    console = make_console()
    rumours, others = (counted(written[label], label) for label in _LABELS.values())
    console.print(f"Wrote {rumours} and {others} to {args.out}.")
    if expired := written["expired"]:
        console.print(
            f"{counted(expired, 'judged event')} had expired. Export more often than --state-ttl, ", end=""
        )
        console.print("or leave out --with-posts and give `train` your archive with --labels.")


def _labels(store: RedisStore) -> Iterator[tuple[str, str]]:
    """Events that a reviewer judged, by themselves or in their claim. Later copies were seen by nobody."""
    for event_ids in store.pages_of_keys(store.note_prefix + CASE):
        cases = list(map(unpack_case, store.read_notes([CASE + event_id for event_id in event_ids])))
        claims = map(unpack_claim, store.read_notes([CLAIM + (case.claim_id or "") for case in cases]))
        for event_id, case, claim in zip(event_ids, cases, claims, strict=True):
            was_seen = case.verdict or not (case.met or claim.confirmed_by)
            if was_seen and (verdict := ruling(case, claim)):
                yield event_id, _LABELS[verdict]
