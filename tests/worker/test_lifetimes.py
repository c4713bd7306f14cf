"""What holds when posts have expired, accounts are deleted and Redis is lost."""

import json
import time

import pytest
from kafka import KafkaAdminClient, TopicPartition

from rumorwatch.worker.redis.cases import RedisCases
from tests.live import all_of_redis, connect, consume, distinct_alerts, empty, keys_of, produce, wait_until
from tests.made_up import START, post
from tests.oracle import topic_ends
from tests.platforms import ROOT_TEXT, TEXTS, bluesky, encoded, jetstream, uri

DAM = "The dam above Velden has burst and the whole valley is being evacuated tonight"
THREAD = bluesky()[0]


@pytest.fixture
def send(kafka, namespace):
    return lambda *records: produce(kafka, f"{namespace}.posts", [(b"k", each) for each in encoded(records)])


@pytest.fixture
def alerts(kafka, namespace):
    """Of each event, in order, after checking that no revision names two contents."""

    def read(event_id):
        values = distinct_alerts(consume(kafka, f"{namespace}.alerts"))
        return [alert for key in sorted(values) if (alert := json.loads(values[key]))["event_id"] == event_id]

    return read


def account_deleted(number):
    did = f"did:plc:user{number}"
    account = {"active": False, "did": did, "seq": 1, "status": "deleted", "time": "2026-03-02T10:00:00Z"}
    return {"did": did, "time_us": int((START + 86_400) * 1e6), "kind": "account", "account": account}


def test_an_old_reply_is_still_found_while_its_thread_lives(any_redis_url, thread_worker, finish, send):
    worker = thread_worker("--redis", any_redis_url, "--state-ttl", "4s")
    wait_until(worker.partitions, "it reads")
    send(*THREAD)
    store = finish(redis_url=any_redis_url)
    for number in range(14):  # for longer than a note lasts by itself
        reply = json.loads(json.dumps(THREAD[1]).replace('"rkey": "key1"', f'"rkey": "more{number}"'))
        send(reply)
        time.sleep(0.5)
    assert TEXTS[2].encode() in all_of_redis(store)
    send(jetstream(2, "delete", START + 900))
    finish(redis_url=any_redis_url)
    assert TEXTS[2].encode() not in all_of_redis(store)


@pytest.mark.parametrize("how", ["deleted", "account deleted", "erased", "author erased"])
def test_a_root_that_goes_after_its_event_expired_is_retracted(
    how, services, thread_worker, finish, send, alerts, command
):
    thread_worker("--threshold", 0, "--state-ttl", "1s")
    send(THREAD[0])
    store = finish()
    wait_until(lambda: not keys_of(store, "*}:event:*") + keys_of(store, "*}:note:*"), "it has expired")
    if how.endswith("deleted"):
        send(account_deleted(0) if how == "account deleted" else jetstream(0, "delete", START + 900))
    else:
        target = ("post", uri(0)) if how == "erased" else ("author", "did:plc:user0")
        assert "1 case will be corrected" in command("erase", *target, *services)[1]
    wait_until(lambda: len(alerts(uri(0))) == 2, "it is retracted")
    assert [(each["type"], each["revision"]) for each in alerts(uri(0))] == [("raised", 1), ("retracted", 2)]


def test_deleted_accounts_lose_their_posts_for_good(any_redis_url, thread_worker, finish, send, alerts):
    worker = thread_worker("--redis", any_redis_url, "--threshold", 0)
    send(*THREAD)
    store = finish(redis_url=any_redis_url)
    send(account_deleted(2), *map(account_deleted, range(100, 400)))
    wait_until(lambda: TEXTS[2].encode() not in all_of_redis(store), "the reply is gone")
    wait_until(lambda: TEXTS[2] not in str(alerts(uri(0))[-1]), "no alert quotes it")
    assert (TEXTS[2].encode() in all_of_redis(store), ROOT_TEXT.encode() in all_of_redis(store)) == (
        False,
        True,
    )
    assert worker.records_handled() == len(THREAD) + 301

    empty(store)
    wait_until(lambda: worker.metric("rumorwatch_skipped_total", reason="erased"), "it has read them again")
    finish(redis_url=any_redis_url)
    assert (TEXTS[2].encode() in all_of_redis(store), ROOT_TEXT.encode() in all_of_redis(store)) == (
        False,
        True,
    )


def test_claims_verdicts_and_revisions_outlast_redis_and_the_posts(
    kafka, namespace, services, thread_worker, finish, alerts, command
):
    def root(event, text=DAM):
        return post(f"{event}-root", text=text, event=event)

    topic = f"{namespace}.posts"
    worker = thread_worker("--threshold", 0, "--partitions", 1)
    produce(kafka, topic, [root("first"), root("second", f"wow {DAM}")])
    store = finish()
    claim_id = alerts("first")[0]["claim_id"]
    verdict = json.dumps({"verdict": "dismissed", "claim_id": claim_id, "at": START + 60}).encode()
    produce(kafka, f"{namespace}.verdicts", [(b"k", verdict)])
    wait_until(lambda: len(alerts("second")) == 2, "it is retracted")
    worker.stop()
    with connect(kafka, KafkaAdminClient) as admin:
        admin.delete_records({TopicPartition(topic, 0): topic_ends(kafka, topic)[f"{topic}:0"]})
    empty(store)

    thread_worker("--threshold", 0)
    produce(kafka, topic, [root("copy")])
    finish()
    assert alerts("copy") == []
    assert command("erase", "event", "second", *services)[0] == 0
    wait_until(lambda: RedisCases(store.link).read_notes(["case:second"]) == [b""], "its case is gone")
    verdict = json.dumps({"verdict": "confirmed", "claim_id": claim_id, "at": START + 120}).encode()
    produce(kafka, f"{namespace}.verdicts", [(b"k", verdict)])
    wait_until(lambda: alerts("copy") and len(alerts("first")) == 3, "the confirmation is told")
    assert {each["claim_id"] for each in (*alerts("first"), *alerts("copy"))} == {claim_id}
    assert not [value for value in consume(kafka, f"{namespace}.cases") if value and b"Velden" in value]


def test_a_confirmation_finds_the_copies_that_are_already_stored(
    any_redis_url, kafka, namespace, thread_worker, finish, alerts
):
    thread_worker("--redis", any_redis_url, "--threshold", 1)
    roots = [post("r", text=f"{DAM} {n}" if n < 3 else f"lovely {n}", event=f"e{n}") for n in range(1200)]
    produce(kafka, f"{namespace}.posts", roots)
    finish(redis_url=any_redis_url)
    produce(kafka, f"{namespace}.verdicts", [(b"k", b'{"verdict": "confirmed", "event_id": "e0"}')])
    wait_until(lambda: alerts("e1") and alerts("e2"), "the copies alert")
    assert [[each["reason"] for each in alerts(f"e{n}")] for n in range(4)] == [
        ["confirmed"],
        ["copy"],
        ["copy"],
        [],
    ]
