"""The pause on a flood of dead letters, `rumorwatch resume` and `rumorwatch redrive`."""

import msgspec

from rumorwatch.core.records.posts import encode_post
from rumorwatch.worker.records import DeadLetter
from tests.live import consume, produce, wait_until
from tests.made_up import post, stream

GOOD = stream(0)
# As after a deploy upstream that renamed a field.
RENAMED = [
    (b"k%d" % n, encode_post(post("p", event=f"n{n}")).replace(b'"text"', b'"body"')) for n in range(3000)
]


def test_a_flood_pauses_the_worker_until_resumed_and_can_be_repaired(
    kafka, namespace, services, thread_worker, finish, command, tmp_path
):
    topic, worker = f"{namespace}.posts", thread_worker("--batch-size", 200)
    produce(kafka, topic, [*GOOD, *RENAMED[:400]])
    finish()
    assert "no running worker is paused" in command("resume", *services)[1]

    produce(kafka, topic, RENAMED[400:])
    wait_until(lambda: worker.metric("rumorwatch_paused") and "dead letters" in worker.problem(), "it pauses")
    wait_until(lambda: "a worker is paused" in command("doctor", *services)[1], "the doctor sees it")
    assert 400 <= len(consume(kafka, f"{namespace}.dead-letters")) <= 600
    assert worker.metric("rumorwatch_lag_posts") == len(GOOD) + 3000 - worker.records_handled()
    assert not worker.worker.control.health.why_dead()
    assert "lacks `text`" in command("doctor", *services)[1]

    assert command("resume", *services)[0] == 0
    finish()
    wait_until(worker.is_ready, "it is ready")
    assert worker.metric("rumorwatch_dead_letters_total") == 3000

    kafka_only, exported = (*services[:2], *services[4:]), tmp_path / "letters.jsonl"
    status, printed = command("redrive", *kafka_only, "--export", exported)
    assert (status, "Sent 0 records" in printed, "3,000  invalid_field" in printed) == (0, True, True)
    exported.write_bytes(exported.read_bytes().replace(b'"body"', b'"text"'))
    assert command("replay", exported, *kafka_only)[0] == 0
    finish()
    assert worker.metric("rumorwatch_posts_total") == len(GOOD) + 3000

    produce(kafka, topic, RENAMED)
    wait_until(lambda: worker.metric("rumorwatch_paused"), "a new flood pauses it again")


def test_a_share_of_one_never_pauses(kafka, namespace, thread_worker, finish):
    worker = thread_worker("--max-dead-letter-share", 1)
    produce(kafka, f"{namespace}.posts", RENAMED)
    finish()
    assert worker.metric("rumorwatch_dead_letters_total") == 3000


def test_letters_that_have_become_usable_are_sent_again_once(
    kafka, namespace, thread_worker, finish, command
):
    def letter(offset, value, reason="invalid_field"):
        place = {"topic": f"{namespace}.posts", "partition": 0, "offset": offset, "truncated": False}
        return None, msgspec.json.encode(DeadLetter(reason=reason, detail="", key=None, value=value, **place))

    worker, usable = thread_worker(), letter(0, encode_post(post("root")))
    others = [letter(1, None), letter(2, encode_post(post("a", "b")), "reply_cycle"), (None, b"junk")]
    produce(kafka, f"{namespace}.dead-letters", [usable, usable, *others])
    redrive = ("redrive", "--kafka", kafka, "--namespace", namespace)
    assert "Would send 1 record " in command(*redrive, "--dry-run")[1]
    assert "Sent 0 records" in command(*redrive, "--since", "0")[1]
    assert "3 records still cannot" in command(*redrive, "--since", "1h")[1]
    finish()
    assert (worker.records_handled(), worker.metric("rumorwatch_posts_total")) == (1, 1)
