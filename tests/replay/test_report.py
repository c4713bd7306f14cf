"""The backtest report, in a real browser."""

import random
import re
import statistics
import string
from datetime import datetime

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from rumorwatch.cli import main
from rumorwatch.core.scoring.folder import save_model
from rumorwatch.replay.report import collector
from rumorwatch.replay.seen import save_seen
from tests.browser import assert_accessible, watched_page
from tests.made_up import START, deletion, play, post, stream, tiny_model, write_jsonl

HOSTILE = "</script><img src=x onerror=\"document.title='run'\"><!-- $data ${1} and the \u2028 ferry"


@pytest.fixture
def open_report(browser, tiny_folder, tmp_path):
    report = tmp_path / "report.html"

    def show(entries, *options, labels=lambda each: {}):
        archive = write_jsonl(tmp_path / "<b>posts.jsonl", entries, labels)
        model = [] if any(each.startswith("--model") for each in options) else [f"--model={tiny_folder}"]
        assert main(["replay", str(archive), *model, f"--report={report}", *options]) == 0
        page.goto(report.as_uri())
        return page

    with watched_page(browser, report.as_uri()) as page:
        yield show


def figures(page, where):
    return dict(zip(*(page.locator(f"{where} {tag}").all_inner_texts() for tag in ("dt", "dd")), strict=True))


def test_the_trade_off_is_what_a_replay_at_that_threshold_gives(open_report):
    posts = stream(0, events=60)
    rumours = {f"e{n}" for n in range(0, 60, 3)}
    page = open_report(posts, labels=lambda each: {"label": each.event_id in rumours})
    assert figures(page, "#readout")["Threshold"] == "0.6"
    starts = {each.event_id: each.created_at for each in posts if not each.parent_id}
    for position in ("60", "100"):
        page.locator("#threshold").fill(position)
        shown = figures(page, "#readout")
        raised = [
            each for each in play(posts, threshold=float(shown["Threshold"])).alerts if each.type == "raised"
        ]
        hits = [each for each in raised if each.event_id in rumours]
        assert (shown["Precision"], shown["Recall"]) == (
            f"{len(hits) / len(raised):.1%}",
            f"{len(hits) / 20:.1%}",
        )
        wait_s = statistics.median(
            datetime.fromisoformat(each.at).timestamp() - starts[each.event_id] for each in hits
        )
        amount, unit = shown["Time to alert"].split()
        assert float(amount) * {"s": 1, "min": 60, "h": 3600}[unit] == pytest.approx(wait_s, rel=0.06, abs=1)
    bars = page.locator("#bars title").all_text_contents()
    assert (
        sum(int(bar.rpartition(" ")[2]) for bar in bars)
        == int(figures(page, "#totals")["Events alerted"])
        > 0
    )


def test_a_case_opens_to_its_timeline_thread_and_evidence_all_as_text(open_report):
    replies = [each for each in stream(1, events=1, most_replies=200) if each.parent_id]
    posts = [post("p0", text=HOSTILE, event="e0"), post("x", "p0", 1, HOSTILE + " so" * 200, "e0"), *replies]
    page = open_report([*posts, post("c", at=5, text=HOSTILE, event="<i>copy")], "--threshold=0")
    page.get_by_role("button", name="</script>").click()
    assert page.locator("blockquote").text_content() == HOSTILE
    assert (page.title(), page.locator("img, i, h1 b").count()) == ("rumorwatch backtest", 0)
    played = play(posts, threshold=0)
    totals = [played.alerts[0].log_odds, next(played.session.results()).final.now]
    for table, log_odds in zip(page.locator(".evidence").all(), totals, strict=True):
        *shares, total = (float(each.replace("−", "-")) for each in table.locator(".share").all_inner_texts())
        assert (sum(shares), total) == (pytest.approx(total), pytest.approx(log_odds, abs=0.006))
    expect(page.locator(".alert-label")).to_have_text("Alert on the first post")
    expect(page.locator(".post").nth(1)).to_contain_text("(cut short)")
    assert page.locator(".post").count() == min(len(posts), 100)
    assert_accessible(page)
    page.locator(".choice").nth(1).click()
    expect(page.locator("#tags")).to_contain_text("Event <i>copy")


def test_deleted_text_is_nowhere_in_the_page(open_report):
    gone, reply = (
        post("gone", text="the quokka and the crowd", language="en"),
        post("r", "gone", 1, "a wombat"),
    )
    ends = [replace(deletion(each), deleted_at=START + 60) for each in (reply, gone)]
    page = open_report([gone, reply, *ends], "--threshold=0")
    page.get_by_role("button", name="the root was deleted").click()
    expect(page.locator("blockquote")).to_contain_text("deleted or erased")
    assert not re.search("quokka|wombat", page.content())


def test_reload_back_and_forward_keep_the_controls_and_the_results_together(open_report):
    def state():
        controls = page.get_by_role("searchbox", include_hidden=True), page.locator("#threshold")
        shown = figures(page, "#readout")["Threshold"], page.locator("#rows tr").count()
        return (
            *(each.input_value() for each in controls),
            *shown,
            page.locator("dialog[open] #tags").all_inner_texts(),
        )

    page = open_report([*stream(0), post("z", "p0", 9000, "A zebra crossed", "e3")], "--threshold=0")
    states = [state()]
    for change in (
        lambda: page.locator("#threshold").fill("77"),
        lambda: page.get_by_role("searchbox").fill("crossed  ZEBRA "),
        lambda: page.locator("#rows button").click(),
    ):
        change()
        states.append(state())
    assert (len(set(map(str, states))), states[-1][3], "e3" in states[-1][4][0]) == (4, 1, True)
    for move, at in (
        (page.reload, 3),
        (page.go_back, 2),
        (page.go_back, 1),
        (page.go_back, 0),
        (page.go_forward, 1),
    ):
        move()
        assert state() == states[at]


def test_every_missed_rumour_and_false_alarm_can_be_listed_or_the_page_says_how_many(
    open_report, monkeypatch
):
    posts, rumours = stream(0, events=60, most_replies=3), {f"e{n}" for n in range(0, 60, 2)}
    alerted = {each.event_id for each in play(posts, threshold=0.9).alerts}
    missed = len(rumours - alerted)
    monkeypatch.setattr(collector, "MOST_NEAR_MISSES", 1)
    for most, words in ((1000, f"{missed} events in"), (2, f"of the {missed} missed rumours")):
        monkeypatch.setattr(collector, "MOST_MISSED", most)
        page = open_report(posts, "--threshold=0.9", labels=lambda each: {"label": each.event_id in rumours})
        page.get_by_label("Show").select_option("missed")
        expect(page.locator("#count")).to_contain_text(words)
    page.get_by_label("Show").select_option("false_alarms")
    expect(page.locator("#count")).to_contain_text(f"{len(alerted - rumours)} events in")
    assert_accessible(page)
    page.locator("#rows button").first.click()
    expect(page.locator("#tags")).to_contain_text("Labelled non-rumour")


def test_it_gives_the_true_daily_mean_and_opens_on_the_model_that_scored_most(open_report, tmp_path):
    for name, threshold in (("en", 0.0001), ("zh", 0.0002)):
        model = tiny_model(languages=[name], seed=len(name) + (name == "zh"))
        model.card.threshold, model.card.name = threshold, name
        save_model(model, tmp_path / "models" / name)
        save_seen([], tmp_path / "models" / name)
    burst = [post("p", at=n, text="真 假", event=f"z{n}", language="zh") for n in range(58)]
    lone = [post("p", at=86_400 * day, event=f"e{day}", language="en") for day in (-20, 10)]
    page = open_report([*burst, *lone], f"--model={tmp_path / 'models'}")
    totals, readout = figures(page, "#totals"), figures(page, "#readout")
    assert (totals["Alerts a day"], totals["Busiest day, 2026-03-01"]) == ("2", "58")
    assert (readout["Threshold"], readout["Alerts a day"], readout["Busiest day"]) == ("0.0002", "2", "58")


def test_many_cases_are_sorted_filtered_and_paged_in_a_small_document(open_report):
    rng = random.Random(0)
    texts = [
        " the ".join("".join(rng.choices(string.ascii_lowercase, k=6)) for _ in range(6)) for _ in range(160)
    ]
    posts = [
        post("p", at=60 * n, text=text, event=f"e{n}", language="en", author_followers=n)
        for n, text in enumerate(texts)
    ]
    page = open_report(posts, "--threshold=0")
    cases = figures(page, "#totals")["Cases"]  # a few of the texts pass for another language
    assert page.locator("#pager span").inner_text() == f"1–50 of {cases}"
    assert (page.locator("*").count() < 1000, int(cases.replace(",", "")) > 150) == (True, True)
    first = page.locator("#rows td").first
    for text in (texts[-1], texts[0]):
        page.get_by_role("button", name="Reach").click()
        expect(first).to_have_text(text)
    page.get_by_role("button", name="Next").click()
    expect(first).to_have_text(texts[50])
    page.get_by_role("searchbox").fill(texts[77].upper())
    expect(page.locator("#rows tr")).to_have_count(1)


@pytest.mark.parametrize(
    ("text", "rows"), [("the bridge and the ferry", 1), ("Die Brücke ist heute gesperrt", 0)]
)
def test_with_no_alert_it_lists_the_near_misses(open_report, text, rows):
    page = open_report([post("p", text=text)], "--threshold=1")
    expect(page.locator("#rows tr")).to_have_count(rows)
    assert "NaN" not in page.locator("main").inner_html()
