"""What reviewers do, what they see of each other, and what is kept and erased."""

import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from rumorwatch.core.engine.erasure import erasure_of
from rumorwatch.worker.console.demo.memory import TOPICS, record_of
from rumorwatch.worker.console.desk.inbox import take_records, unsent_verdicts
from tests.live import wait_until
from tests.made_up import START, deletion, edit, post
from tests.worker.console.posts import FERRY, WATER, root


def history(bench, event_id):
    entries = bench.get(f"/cases/{bench.claim_of(event_id)}")["history"]
    return [(each["reviewer"], each["action"], each["note"]) for each in entries]


@pytest.fixture
def cases(bench):
    """Two cases, of which the first has two events."""
    return bench.feed([root("f", FERRY), root("copy", FERRY + "!", 60), root("w", WATER, 120)])


@pytest.mark.usefixtures("cases")
def test_a_verdict_shows_at_once_and_workers_then_agree(bench):
    for action, state in (
        ("dismiss", "dismissed"),
        ("undo", "open"),
        ("confirm", "confirmed"),
        ("undo", "open"),
    ):
        assert bench.act(action, "f", note=action).json()["case"]["state"] == state
        with unsent_verdicts(bench.database, TOPICS.verdicts) as [sent]:
            assert bench.get("/status")["unsent"] == 1
            alerts = bench.feed()
        bench.hear("verdicts", sent.value)  # as it comes back from the topic
        assert {(each.event_id, each.verdict.reviewer, each.verdict.note) for each in alerts} == {
            (event_id, "ana", action) for event_id in ("f", "copy")
        }
        assert (bench.state_of("f"), bench.state_of("w")) == (state, "open")
    assert [action for _, action, _ in history(bench, "f")] == ["dismissed", "undone", "confirmed", "undone"]
    assert bench.act("undo", "f").json() == {"detail": "This case has no verdict to undo."}


@pytest.mark.usefixtures("cases")
def test_a_verdict_from_elsewhere_shows_and_can_be_undone(bench):
    bench.hear("verdicts", {"verdict": "dismissed", "event_id": "w", "reviewer": "ben"}, at=time.time())
    assert (bench.state_of("w"), history(bench, "w")) == ("dismissed", [("ben", "dismissed", None)])
    assert bench.act("undo", "w").json()["case"]["state"] == "open"


@pytest.mark.parametrize("subject", ["event_id", "claim_id"])
@pytest.mark.parametrize("order", [("alerts", "verdicts"), ("verdicts", "alerts")])
def test_a_verdicts_note_is_found_whichever_topic_is_read_first(open_bench, subject, order):
    [alert], bench = open_bench("worker").feed([root("w", WATER)]), open_bench()
    verdict = {"verdict": "confirmed", subject: getattr(alert, subject), "note": "Rang the waterworks"}
    for role in order:
        bench.hear(role, alert if role == "alerts" else verdict)
    assert bench.texts(q="waterworks", state="confirmed") == [WATER]
    bench.hear("erasures", {}, erasure_of("event", "w").encode())
    wait_until(lambda: not holds(bench, "aterworks"), "the note is wiped")


@pytest.mark.usefixtures("cases")
def test_a_dismissed_case_that_grows_tenfold_is_back_in_the_queue(bench):
    bench.act("dismiss", "w")
    bench.feed()
    bench.feed([post(f"p{n}", "w", time.time() - START + n, "source ?", "w") for n in range(200)])
    assert (bench.state_of("w"), history(bench, "w")[-1][1]) == ("open", "reopened")
    assert bench.act("dismiss", "w").json()["case"]["state"] == "dismissed"


@pytest.mark.usefixtures("cases")
def test_no_note_makes_a_reviewers_undoing_pass_for_a_reopening(bench):
    for action in ("dismiss", "undo"):
        bench.act(action, "w", note="Reopened: it has grown tenfold.")
        bench.feed()
    assert [entry[:2] for entry in history(bench, "w")] == [("ana", "dismissed"), ("ana", "undone")]


@pytest.mark.usefixtures("cases")
@pytest.mark.parametrize("actions", [("confirm", "dismiss"), ("take", "take")])
def test_of_two_reviewers_at_once_the_first_stands_and_the_second_is_told_and_kept(bench, actions):
    def act(name, action):
        return bench.act(action, "f", bench.client(name), seen=0, note=f"{name} thinks so").status_code

    with ThreadPoolExecutor() as pool:
        assert sorted(pool.map(act, ("ana", "ben"), actions)) == [200, 409]
    first, second = history(bench, "f")
    assert (second[1], {first[2], second[2]}) == ("overtaken", {"ana thinks so", "ben thinks so"})
    assert (
        bench.act("note", "f", bench.client("cat"), seen=0, note="A note overrides nothing").status_code
        == 200
    )


@pytest.mark.usefixtures("cases")
def test_several_cases_are_judged_at_once_and_counted_in_the_overview(bench):
    bench.feed([root("n", "The mayor has resigned over the new bridge, they say", time.time() - START - 600)])
    chosen = [{"claim_id": each} for each in (bench.claim_of("n"), "gone", bench.claim_of("w"))]
    outcomes = bench.api.post("/api/cases/actions", json={"action": "confirm", "cases": chosen}).json()
    assert [each["result"] for each in outcomes] == ["done", "not_found", "done"]
    bench.act("undo", "w")
    bench.act("take", "f")
    overview = bench.get("/overview")
    assert (overview["open"], overview["unassigned"], overview["open_by_assignee"]) == (2, 1, {"ana": 1})
    assert overview["median_wait_s"] == pytest.approx(630, abs=31)
    assert [(each["name"], each["share_confirmed"]) for each in overview["by_language"]] == [("en", 1)]


@pytest.mark.usefixtures("cases")
def test_events_are_split_off_and_cases_merged_with_their_notes(bench):
    assert "only one event" in bench.act("split", "w", event_id="w").json()["detail"]
    bench.act("split", "f", event_id="copy")
    bench.feed()
    assert [case["events"] for case in bench.get("/cases")["cases"]] == [1, 1, 1]
    merged = bench.claim_of("w")
    bench.act("assign", "w", assignee="ben", note="zebra")
    bench.act("merge", "w", into=bench.claim_of("f"))
    bench.feed()
    case = bench.get(f"/cases/{merged}")["case"]
    assert (case["claim_id"], case["events"], case["assignee"]) == (bench.claim_of("f"), 2, "ben")
    assert bench.texts(q="zebra") == bench.texts(q="poisoned") == [FERRY]
    assert [action for _, action, _ in history(bench, "f")] == ["split_off", "assigned", "merge"]


@pytest.mark.parametrize("seed", range(5))
def test_the_file_ends_the_same_however_often_and_from_whichever_event_records_come(open_bench, seed):
    rng, first, second = random.Random(seed), open_bench("first"), open_bench("second")
    events = {"f": FERRY, "f2": FERRY, "f3": FERRY, "w": WATER, "w2": WATER}
    alerts = first.feed([root(event, text, n) for n, (event, text) in enumerate(events.items())])
    for _ in range(8):
        one, other = rng.sample(sorted(events), 2)
        action = rng.choice(["confirm", "dismiss", "undo", "split", "merge"])
        first.act(action, one, event_id=one, into=first.claim_of(other))
        alerts += first.feed()
    by_event = {event: [each for each in alerts if each.event_id == event] for event in events}
    for event in rng.sample(sorted(events), len(events)) * 2:
        take_records(second.database, TOPICS, list(map(record_of, by_event[event])))

    def summary(bench):
        return {
            (each["claim_id"], each["state"], each["events"])
            for each in bench.get("/cases", state="all")["cases"]
        }

    assert summary(first) == summary(second)


@pytest.mark.usefixtures("cases")
def test_all_that_reviewers_added_survives_a_restart(bench, open_bench):
    bench.act("assign", "f", assignee="ben", note="Over to you")
    bench.act("confirm", "w")
    bench.api.post("/api/watches", json={"name": "Boats", "filters": {"q": "ferry"}})
    paths = ["/cases", "/watches", f"/cases/{bench.claim_of('f')}"]
    before = [bench.get(path) for path in paths]
    bench.database.close()
    again = open_bench()
    assert ([again.get(path) for path in paths], again.get("/status")["unsent"]) == (before, 1)


def holds(bench, word):
    bench.database.wipe_when_due()
    return any(word.encode() in file.read_bytes() for file in bench.database.path.parent.glob("console.*"))


SECRET = root("s", "Quokkas have taken over the town hall and nobody reports it", author_id="xylophone")


@pytest.mark.usefixtures("cases")
@pytest.mark.parametrize(
    "change", [deletion(SECRET), edit(SECRET, "The weather is lovely in our town today")]
)
def test_deleted_and_edited_text_leaves_the_file(bench, change):
    bench.feed([SECRET])
    assert holds(bench, "uokkas")
    bench.feed([change])
    assert bench.texts(q="quokkas", state="all") == []
    assert "uokkas" not in str(bench.get(f"/cases/{bench.claim_of('s')}/event"))
    wait_until(lambda: not holds(bench, "uokkas"), "the text is wiped")


@pytest.mark.usefixtures("cases")
@pytest.mark.parametrize(
    "erased", [("post", "s"), ("post-in-event", "s", "s"), ("author", "xylophone"), ("event", "s")]
)
def test_erased_text_leaves_with_no_worker_and_no_record_brings_it_back(bench, erased):
    [alert] = bench.feed([SECRET])
    bench.hear("erasures", {}, erasure_of(*erased).encode())
    alert.revision += 1
    bench.hear("alerts", alert)
    shown = [bench.api.get(f"/api/cases/{alert.claim_id}{part}").text for part in ("", "/event", "/thread")]
    assert "uokkas" not in str([shown, bench.texts(state="all")])
    assert (bench.texts(q="quokkas", state="all"), bench.texts(q="ferry")) == ([], [FERRY])
    wait_until(lambda: not (holds(bench, "uokkas") or holds(bench, "xylophone")), "the text is wiped")
