"""The cases store, and its copy in Kafka."""

import time
from contextlib import ExitStack, closing
from itertools import chain

import pytest

from rumorwatch.core.errors import UserError
from rumorwatch.core.state.store import Conflict, Life, Note
from rumorwatch.settings.values import brokers
from rumorwatch.settings.worker import CasesSettings
from rumorwatch.worker.journal import reading_cases, writing_cases
from rumorwatch.worker.kafka.broker import TopicReader
from rumorwatch.worker.kafka.connection import Kafka
from rumorwatch.worker.records import Output
from rumorwatch.worker.redis.cases import Behind
from rumorwatch.worker.redis.outbox import acknowledge
from rumorwatch.worker.redis.store import RedisStore
from tests.live import empty, produce, wait_until
from tests.services import redis_server


def note(key, value, expected=b"", life=Life.LASTING, indexed=False):
    return Note(key, expected, value, life, indexed)


@pytest.fixture
def settings(kafka, redis_url, namespace):
    return lambda url=redis_url: CasesSettings(kafka=brokers(kafka), redis=url, namespace=namespace)


@pytest.fixture
def open_journal(settings):
    with ExitStack() as stack:
        yield lambda *url: stack.enter_context(writing_cases(settings(*url)))


@pytest.fixture
def journal(open_journal):
    return open_journal()


@pytest.fixture
def compacted(kafka, namespace):
    """What compaction would leave of the topic."""

    def read():
        with closing(TopicReader(Kafka([kafka]), f"{namespace}.cases")) as reader:
            return {each.key.decode(): each.value for each in reader.read(reader.starts(), reader.ends())}

    return read


def test_notes_and_their_output_are_written_together_or_not_at_all(open_journal, any_redis_url):
    cases, output = open_journal(any_redis_url).cases, Output("alerts", b"k", b"v")
    parcels = cases.write([note("a", b"\0\xff"), note("b", b"1")], [output], partitions=["t:0"])
    with pytest.raises(Conflict):
        cases.write([note("c", b"new"), note("b", b"2", b"stale")], [output], partitions=["t:0"])
    assert cases.read_notes(["c", "b", "a"]) == [b"", b"1", b"\0\xff"]
    assert (cases.unpublished(["t:0"]), cases.unpublished(["t:1"])) == (parcels, [])


def test_keys_come_by_prefix_and_indexed_ones_as_they_change(journal):
    cases, known = journal.cases, [f"known:{n:04}" for n in range(2500)]
    journal.write([note(key, b"v", indexed=True) for key in known] + [note("known", b"v"), note("真", b"v")])
    assert list(chain(*cases.pages_of_keys("known:"))) == known
    keys, cursor, from_nothing = cases.changed_since(b"")
    assert (keys, from_nothing) == (known, True)
    assert cases.changed_since(cursor) == ([], cursor, False)

    journal.write([note(known[9], b"", b"v"), note(known[3], b"w", b"v", indexed=True), note("other", b"v")])
    assert cases.changed_since(cursor)[::2] == ([known[9], known[3]], False)
    assert known[9] not in chain(*cases.pages_of_keys("known:"))


def test_an_emptied_redis_takes_no_write_until_it_is_restored(journal, settings):
    cases = journal.cases
    journal.write([note("kept", b"1", indexed=True), note("gone", b"1"), note("case", b"1", life=Life.CASE)])
    journal.write([note("kept", b"2", b"1", indexed=True), note("gone", b"", b"1")])
    _, cursor, _ = cases.changed_since(b"")
    empty(RedisStore(cases.link))
    with pytest.raises(Behind):
        cases.write([note("kept", b"from nothing")])

    with reading_cases(settings()) as restored:
        assert restored.read_notes(["kept", "gone", "case"]) == [b"2", b"", b"1"]
        assert restored.changed_since(cursor)[::2] == (["kept"], True)
    expiries = dict(cases.link.client.zrange(cases.link.prefix + "cases:expiries", 0, -1, withscores=True))
    assert (expiries[b"case"] / 1000 > time.time() + 29 * 86_400, b"kept" in expiries) == (True, False)
    with pytest.raises(Conflict, match="note changed"):
        journal.write([note("kept", b"from nothing")])


def test_an_older_snapshot_takes_no_write_until_it_is_restored(open_journal):
    with redis_server({"appendonly": "no"}) as server:
        journal = open_journal(server.url)
        journal.write([note("a", b"1"), note("b", b"1")])
        journal.cases.link.client.save()
        journal.write([note("a", b"2", b"1"), note("b", b"", b"1")])
        server.crash()
        server.start()
        assert journal.cases.read_notes(["a", "b"]) == [b"1", b"1"]
        with pytest.raises(Behind):
            journal.cases.write([note("a", b"another 2", b"1")])
        journal.restore()
        assert journal.cases.read_notes(["a", "b"]) == [b"2", b""]


@pytest.mark.parametrize("dies", [False, True], ids=["slow writer", "dead writer"])
def test_the_newest_note_lands_last(dies, open_journal, kafka, namespace, compacted):
    slow, quick = open_journal(), open_journal()
    slow.cases.write([note("a", b"old")])
    late = slow.cases.records(["a"])
    quick.write([note("a", b"new", b"old")])
    produce(kafka, f"{namespace}.cases", [(b"a", late[0])])
    assert compacted()["a"].endswith(b"old")
    if dies:
        list(quick.upkeep())
    else:
        slow.copy(slow.cases.journaled(["a"], late))
    assert compacted()["a"].endswith(b"new")
    assert (quick.cases.read_notes(["a"]), quick.cases.unjournaled()) == ([b"new"], [])


def test_a_dead_workers_note_is_not_journaled_before_its_alert_is_published(journal, compacted):
    parcels = journal.cases.write([note("a", b"alerted")], [Output("alerts", b"k", b"v")], partitions=["t:0"])
    list(journal.upkeep())
    assert compacted() == {}
    acknowledge(journal.cases.link, parcels)
    list(journal.upkeep())
    assert compacted()["a"].endswith(b"alerted")


def test_an_expired_note_leaves_the_topic_and_the_workers_memory(journal, compacted):
    cases = journal.cases
    cases._lives_ms[Life.EVENT] = 300
    journal.write([note("plain", b"v", life=Life.EVENT), note("held", b"v", life=Life.EVENT, indexed=True)])
    _, cursor, _ = cases.changed_since(b"")
    wait_until(lambda: (list(journal.upkeep()), compacted()["plain"])[1] is None, "it has a tombstone")
    assert cases.changed_since(cursor)[0] == ["held"]
    assert (cases.read_notes(["held"]), list(cases.pages_of_keys(""))) == ([b""], [])
    assert not compacted()["held"].endswith(b"v")


def test_a_wrong_namespace_is_named(settings):
    with pytest.raises(UserError, match="check --namespace"), reading_cases(settings()):
        pass
