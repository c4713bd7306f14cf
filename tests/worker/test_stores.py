"""One contract for every store, then what only Redis does."""

from itertools import chain, count, product

import pytest
import redis

from rumorwatch.core.engine.batch import score_batch
from rumorwatch.core.engine.threads import note_key
from rumorwatch.core.errors import UserError
from rumorwatch.core.records.posts import Deletion
from rumorwatch.core.scoring.catalogue import Catalogue
from rumorwatch.core.state.store import Change, Conflict, Life, MemoryStore, Note, Stored
from rumorwatch.replay.disk_store import DiskStore
from rumorwatch.worker.records import Output
from rumorwatch.worker.redis.buckets import CLUSTER_BUCKETS
from rumorwatch.worker.redis.checks import refuse_eviction
from rumorwatch.worker.redis.ledger import StoredLedger
from rumorwatch.worker.redis.offsets import Advance, OffsetMoved
from rumorwatch.worker.redis.outbox import acknowledge
from tests.live import keys_of, open_store, wait_until
from tests.made_up import post, tiny_model
from tests.services import redis_server


@pytest.fixture
def redis_store(any_redis_url, namespace):
    return open_store(any_redis_url, namespace)


@pytest.fixture(params=["memory", "disk", "redis_url", "cluster_url"])
def store(request, namespace):
    if request.param.endswith("_url"):
        return open_store(request.getfixturevalue(request.param), namespace)
    return MemoryStore() if request.param == "memory" else DiskStore()


def test_an_unknown_event_is_empty(store):
    assert store.read({"e": ["a", "b"], "f": []}) == [None, None]
    assert store.read_all_posts(["e"]) == [{}]


def test_writes_add_up(store):
    store.write([Change("e", 0, b"one", {"a": b"\0\xff", "b": b"B"}), Change("f", 0, b"other", {})])
    store.write([Change("e", 1, b"two", {"b": b"new", "c": b"C"})])
    assert store.read({"f": ["a"], "e": ["c", "x", "a"]}) == [
        Stored(1, b"other", {}),
        Stored(2, b"two", {"c": b"C", "a": b"\0\xff"}),
    ]
    assert store.read_all_posts(["e", "f"]) == [{"a": b"\0\xff", "b": b"new", "c": b"C"}, {}]


@pytest.mark.parametrize("post_id", ["e}:event:\0", "真"])
@pytest.mark.parametrize("more", [1, 21_000])
def test_a_lone_event_reads_and_grows_like_any_other(store, post_id, more):
    event_id, replies = "e}:event:\0", {f"r{n}": b"reply" for n in range(more)}
    store.write([lone := Change(event_id, 0, b"one", {post_id: b"post"})])
    assert store.read({event_id: ["x"]}) == [Stored(1, b"one", {})]
    assert store.read({event_id: {"x", post_id}}) == [Stored(1, b"one", {post_id: b"post"})]
    assert store.read_all_posts([event_id]) == [{post_id: b"post"}]
    for stale in (lone, Change(event_id, 0, b"s", {}), Change(event_id, 2, b"s", {})):
        with pytest.raises(Conflict):
            store.write([stale])
    store.write([Change(event_id, 1, b"two", replies)])
    assert store.read({event_id: [post_id]}) == [Stored(2, b"two", {post_id: b"post"})]
    assert store.read_all_posts([event_id]) == [replies | {post_id: b"post"}]


def beside(event_id):
    """The id of another event in the same bucket of a cluster."""

    def bucket(id_):
        return int(note_key(id_)[-4:], 16) % CLUSTER_BUCKETS

    return next(other for other in map(str, count()) if bucket(other) == bucket(event_id))


def test_one_stale_change_stops_the_write_of_its_bucket(store):
    store.write([Change("e", 0, b"one", {})])
    with pytest.raises(Conflict):
        store.write([Change(beside("e"), 0, b"new", {"a": b"A"}), Change("e", 0, b"stale", {})])
    assert store.read({"e": [], beside("e"): ["a"]}) == [Stored(1, b"one", {}), None]


def test_an_event_can_be_dropped(store):
    store.write([Change("e", 0, b"one", {"a": b"A"})])
    store.write([Change("e", 1, b"", {})])
    store.write([Change("f", 0, b"other", {})])
    assert (store.read({"e": ["a"]}), store.read_all_posts(["e", "f"])) == ([None], [{}, {}])


def test_a_posts_note_is_written_with_the_event_of_that_id_or_not_at_all(store):
    many = [Note(note_key(str(n)), b"", b"%d" % n, Life.EVENT) for n in range(11_000)]
    store.write([], notes=many)
    keys = [note_key("x"), *(note.key for note in many)]
    assert store.read_notes(keys) == [b"", *(note.value for note in many)]
    with pytest.raises(Conflict):
        store.write([Change("7", 0, b"s", {})], notes=[many[7]])
    assert store.read({"7": []}) == [None]


def test_ids_are_only_text(store):
    ids = ["{a}:b", "}", "*", "state", "\xffstate", "\xffrevision", "a b\r\n", "真😀", "007", "7"]
    store.write([Change(id_, 0, id_.encode(), {each: each.encode() for each in ids}) for id_ in ids])
    assert store.read(dict.fromkeys(ids, ids)) == [
        Stored(1, id_.encode(), {each: each.encode() for each in ids}) for id_ in ids
    ]
    assert list(map(len, store.read_all_posts(ids))) == [len(ids)] * len(ids)


@pytest.mark.parametrize("size", [1998, 1999, 2000, 2001, 4000, 4001, 25_000])
def test_an_event_may_be_larger_than_a_script_can_unpack(store, size):
    posts = {f"p{n}": b"%d" % n for n in range(size)}
    store.write([Change("e", 0, b"s", posts), Change("f", 0, b"t", {"a": b"A"})])
    assert store.read({"e": list(posts), "f": ["a"]}) == [
        Stored(1, b"s", posts),
        Stored(1, b"t", {"a": b"A"}),
    ]
    assert store.read_all_posts(["e"]) == [posts]


def test_a_write_may_be_larger_than_redis_takes_in_one_argument(monkeypatch):
    monkeypatch.setattr("rumorwatch.worker.redis.link._ARGUMENT_BYTES", 2**19)
    posts = {f"p{n}": bytes([n]) * 10_000 for n in range(250)}
    with redis_server({"proto-max-bulk-len": "1mb"}) as server:
        store = open_store(server.url, "n")
        store.write([Change("e", 0, b"s", posts)])
        assert store.read_all_posts(["e"]) == [posts]


def test_a_huge_event_is_rewritten_in_pages_and_all_at_once(redis_store):
    old, new = ({f"p{n}": version for n in range(25_000)} for version in (b"old", b"new"))
    redis_store.write([Change("e", 0, b"one", old | {"kept": b"marker"})])
    seen = []

    def look():
        seen.append(redis_store.read({"e": ["p0", "p24999"]})[0])

    redis_store.write([Change("e", 1, b"two", new)], on_progress=look)
    assert len(seen) > 5
    assert all(each == Stored(1, b"one", {"p0": b"old", "p24999": b"old"}) for each in seen)
    assert redis_store.read({"e": []}) == [Stored(2, b"two", {})]
    assert redis_store.read_all_posts(["e"]) == [new | {"kept": b"marker"}]

    with pytest.raises(Conflict):
        redis_store.write([Change("e", 1, b"stale", old)])
    assert redis_store.read({"e": ["p0"]}) == [Stored(2, b"two", {"p0": b"new"})]
    assert keys_of(redis_store) == [redis_store.buckets.key_of_event("e").encode()]


def test_a_huge_event_that_is_scored_again_keeps_every_post_and_marker(redis_store, monkeypatch):
    monkeypatch.setattr("rumorwatch.worker.redis.staging.MOST_POSTS_AT_ONCE", 100)
    thread = [post("root", event="e"), *(post(f"p{n}", "root", n, event="e") for n in range(300))]
    batches = [(thread, 0), ([Deletion("p7", "e")], 0), ([post("last", "root", 999, event="e")], 1)]
    in_memory = MemoryStore()
    for store, (entries, seed) in product((redis_store, in_memory), batches):
        store.write(changes := score_batch(entries, store, Catalogue([tiny_model(seed=seed)])).changes)
    assert changes[0].is_whole
    assert redis_store.read({"e": []}) == in_memory.read({"e": []})
    assert redis_store.read_all_posts(["e"]) == in_memory.read_all_posts(["e"])


def test_a_stale_worker_writes_nothing(redis_store):
    redis_store.write([Change("e", 0, b"new owner", {})], [Advance("t:0", None, 10)])
    with pytest.raises(OffsetMoved):
        redis_store.write(
            [Change("f", 0, b"stale", {})],
            [Advance("t:1", None, 3), Advance("t:0", None, 7)],
            [("f", Output("a", None, b"v"))],
        )
    assert redis_store.offsets(["t:0", "t:1"]) == {"t:0": 10, "t:1": None}
    assert redis_store.read({"f": []}) == [None]
    assert redis_store.unpublished(["t:0", "t:1"]) == []


def test_a_batch_that_missed_a_swept_erasure_writes_nothing(redis_store):
    ledger = StoredLedger(redis_store.buckets)
    ledger.add(["author:0", "author:1", "author:0"])
    assert (ledger.refresh(), ledger.begin_sweep()) == (True, 2)
    with pytest.raises(Conflict, match="ledger"):
        redis_store.write([Change("e", 0, b"s", {})], erasures=1)
    redis_store.write([Change("e", 0, b"s", {})], erasures=2)

    redis_store.link.client.delete(redis_store.link.prefix + "ledger")
    assert (ledger.refresh(), ledger.size) == (False, 0)
    ledger.forget_lost_sweeps()
    redis_store.write([Change("e", 1, b"s", {})], erasures=0)


def test_output_waits_for_any_owner_of_its_partitions_until_acknowledged(redis_store):
    advances, output = [Advance("t:1", None, 2**60 + 1), Advance("t:2", None, 5)], Output("a", b"k", b"\xff")
    parcels = redis_store.write([], advances, [("", output)])
    assert [parcel.outputs for parcel in parcels] == [[output]]
    assert redis_store.offsets(["t:1"]) == {"t:1": 2**60 + 1}
    assert redis_store.unpublished(["t:2"]) == parcels
    assert redis_store.unpublished(["t:0", "t:11"]) == []
    acknowledge(redis_store.link, parcels)
    assert redis_store.unpublished(["t:2"]) == []


def test_each_shard_of_a_cluster_gets_a_fair_share_and_a_search_finds_them_all(cluster_url, namespace):
    store, ids = open_store(cluster_url, namespace), [f"event {n}" for n in range(3000)]
    store.write([Change(id_, 0, b"s", {}) for id_ in ids])
    shares = store.link.by_node(list(map(store.buckets.key_of_event, ids))).values()
    assert [900 < len(share) < 1100 for share in shares] == [True] * 3
    assert set(chain(*store.pages_of_events())) == set(ids)


def test_a_quiet_event_expires_but_offsets_and_a_trace_of_its_root_stay(any_redis_url, namespace):
    store = open_store(any_redis_url, namespace, ttl_s=0.2)
    store.write([Change("e", 0, b"s", {"a": b"A"}, has_new_root=True)], [Advance("t:0", None, 1)])
    wait_until(lambda: store.read({"e": ["a"]}) == [None], "the event expires", timeout_s=10)
    assert (store.offsets(["t:0"]), store.had_roots(["e", "f"])) == ({"t:0": 1}, [True, False])


def test_state_of_a_later_format_is_refused(redis_url, namespace):
    redis.Redis.from_url(redis_url).set(f"{namespace}:{{{namespace}}}:format", 5)
    with pytest.raises(UserError, match="format 5; upgrade"):
        open_store(redis_url, namespace)


def test_a_redis_that_evicts_is_refused(redis_store):
    assert refuse_eviction(redis_store.link) == "noeviction"
    settings = {"maxmemory": "64mb", "maxmemory-policy": "volatile-lru"}
    with redis_server(settings) as server, pytest.raises(UserError, match="noeviction"):
        refuse_eviction(open_store(server.url, "n").link)
