"""Holds what workers did to what the in-process replay does with the same records. bench/ uses it too."""

import base64
import json
import random
from collections import Counter
from contextlib import closing

from rumorwatch.core.errors import BadPost
from rumorwatch.core.records.posts import decode_post, encode_post
from rumorwatch.core.state.event_state import pack_state
from rumorwatch.worker.kafka.broker import TopicReader
from rumorwatch.worker.kafka.connection import Kafka
from tests.live import consume, distinct_alerts, published_labels
from tests.made_up import messy_stream, play

BAD_VALUES = [
    None,
    b"{\xff",
    b'{"id": "p", "event_id": "e", "created_at": 5, "text": "\\ud800 alone"}',
    b'{"id": "p", "event_id": "e", "created_at": NaN, "text": ""}',
    b'{"id": 1.8230347238677133e+18, "event_id": "e", "created_at": 5, "text": ""}',
    b'{"id": "p", "event_id": "e", "created_at": 5, "text": ["a"]}',
    b'{"id": "p", "event_id": "e", "parent_id": "p", "created_at": 5, "text": ""}',
    b"[" * 5000,
]


def messy_records(seed, events=40, most_replies=40):
    """Pairs of key and value, one in fifty of them bad."""
    rng, records = random.Random(seed), []
    for entry in messy_stream(seed, events, most_replies):
        records.append((entry.event_id.encode(), encode_post(entry)))
        if rng.random() < 0.02:
            records.append((records[-1][0], rng.choice(BAD_VALUES)))
    return records


def topic_ends(kafka, topic):
    with closing(TopicReader(Kafka([kafka]), topic)) as reader:
        return reader.ends()


def has_caught_up(store, ends):
    return store.offsets(ends) == ends and not store.unpublished(ends)


def assert_like_replay(kafka, store, namespace, records, model=None, threshold=None, rebuilt=False):
    """The alerts, labels, dead letters and stored events are the replay's. Returns the replay."""
    entries, bad = [], []
    for _, value in records:
        try:
            entries.append(decode_post(value))
        except BadPost:
            bad.append(value)
    expected = play(entries, model, threshold=threshold)
    assert expected.alerts
    published = consume(kafka, f"{namespace}.alerts")
    found, wanted = distinct_alerts(published, True), distinct_alerts(expected.alert_bytes().values(), True)
    assert found == wanted, [
        (found.get(key), wanted.get(key)) for key in found | wanted if found.get(key) != wanted.get(key)
    ][:2]
    assert rebuilt or distinct_alerts(published)
    assert published_labels(consume(kafka, f"{namespace}.stances")) == set(expected.reply_labels)

    letters = map(json.loads, set(consume(kafka, f"{namespace}.dead-letters")))
    dead = Counter(letter["value"] and base64.b64decode(letter["value"]) for letter in letters)
    assert dead == Counter([*bad, *map(encode_post, expected.refused)])

    states = expected.session.states
    assert store.read_all_posts(list(states)) == expected.session.store.read_all_posts(list(states))
    stored = [each.state for each in store.read(dict.fromkeys(states, ()))]
    assert stored == [pack_state(state) for state in states.values()]
    return expected
