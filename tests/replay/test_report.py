"""The backtest report, in a real browser."""

import random
import statistics
import string
from datetime import datetime

import pytest
from playwright.sync_api import expect, sync_playwright

from rumorwatch.cli import main
from rumorwatch.core.cases.policy import to_confidence
from tests.made_up import deletion, play, post, stream, write_jsonl

HOSTILE = "</script><img src=x onerror=\"document.title='run'\"><!-- $data ${1} and the \u2028 ferry"


@pytest.fixture(scope="module")
def browser(program):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program("chromium", "chromium-browser", "google-chrome")
        )


@pytest.fixture
def open_report(browser, tiny_folder, tmp_path):
    page, troubles = browser.new_page(), []
    page.on("pageerror", lambda error: troubles.append(error))
    page.on("console", lambda message: troubles.append(message.text))
    page.on("request", lambda request: request.url.endswith("report.html") or troubles.append(request.url))

    def show(entries, *options, labels=lambda each: {}):
        archive, report = write_jsonl(tmp_path / "<b>posts.jsonl", entries, labels), tmp_path / "report.html"
        assert main(["replay", str(archive), f"--model={tiny_folder}", f"--report={report}", *options]) == 0
        page.goto(report.as_uri())
        return page

    yield show
    page.close()
    assert troubles == []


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


def test_a_case_opens_to_its_timeline_replies_and_evidence_all_as_text(open_report):
    replies = [each for each in stream(1, events=1, most_replies=200) if each.parent_id]
    gone = post("gone", text="the river and the crowd", event="deleted")
    posts = [post("p0", text=HOSTILE, event="e0"), post("x", "p0", 1, HOSTILE, "e0"), *replies]
    page = open_report(
        [*posts, post("c", at=5, text=HOSTILE, event="<i>copy"), gone, deletion(gone)], "--threshold=0"
    )
    expect(page.locator("#rows tr")).to_have_count(2)
    page.get_by_role("button", name="</script>").click()
    assert page.locator("blockquote").text_content() == HOSTILE
    assert (page.title(), page.locator("img, i, h1 b").count()) == ("rumorwatch backtest", 0)
    played = play(posts)
    assert (
        figures(page, "#detail")["Final"] == f"{min(to_confidence(played.score('e0').log_odds), 0.999):.1%}"
    )
    assert page.locator("#detail circle").count() > 10
    colours = page.locator(".post").evaluate_all(
        "rows => rows.map(row => [row.classList[1], getComputedStyle(row).borderLeftColor])"
    )
    by_role = dict(colours)
    assert by_role.keys() == {"root", *(stance for _, _, stance in played.reply_labels)}
    assert len(set(by_role.values())) == len(by_role) > 2
    page.locator("#member").select_option(index=1)
    expect(page.locator("#detail")).to_contain_text("Event <i>copy")
    page.keyboard.press("Escape")
    page.get_by_role("button", name="the river").click()
    assert figures(page, "#detail")["Alert"] == "root deleted"


def test_five_thousand_cases_are_sorted_filtered_and_paged_in_a_small_document(open_report):
    rng = random.Random(0)
    texts = [
        " ".join("".join(rng.choices(string.ascii_lowercase, k=6)) for _ in range(8)) for _ in range(5000)
    ]
    posts = [
        post("p", at=60 * n, text=text, event=f"e{n}", language="en", author_followers=n)
        for n, text in enumerate(texts)
    ]
    page = open_report(posts, "--threshold=0")
    assert (page.locator("#count").inner_text(), page.locator("*").count() < 1500) == ("1–50 of 5,000", True)
    assert figures(page, "#readout")["Alerts a day"] == "1,440"
    first = page.locator("#rows td").first
    for text in (texts[-1], texts[0]):
        page.get_by_role("button", name="Reach").click()
        expect(first).to_have_text(text)
    page.get_by_role("button", name="Next").click()
    expect(first).to_have_text(texts[50])
    page.get_by_role("searchbox").fill(texts[777].upper())
    expect(page.locator("#rows tr")).to_have_count(1)


@pytest.mark.parametrize(("language", "rows"), [("en", 1), ("de", 0)])
def test_with_no_alert_it_lists_the_near_misses(open_report, language, rows):
    page = open_report([post("p", language=language)], "--threshold=1")
    expect(page.locator("#rows tr")).to_have_count(rows)
    assert "NaN" not in page.locator("main").inner_html()
