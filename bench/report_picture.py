"""The picture of the backtest report in docs/replay.md, from a made-up fortnight. It needs chromium on PATH.

python -m bench.report_picture
"""

import random
import tempfile
from pathlib import Path

from rumorwatch.cli import main
from tests.browser import chromium
from tests.made_up import post, write_jsonl

PLACES = ["Velden", "Harlow Quay", "Port Anselm", "Kestrel Bay", "Orrin", "Marrow Hill", "Tessaly", "Dunmere"]
RUMOURS = [
    "A doctor in {place} has proved that onion water cures cancer in {n} days. Hospitals are hiding it",
    "They found {n} boxes of fake ballots in {place}. The election was rigged and the media won't report it",
    "The new phone masts in {place} have given {n} children cancer",
    "A secret law will ban cash in {place} in {n} days. Share before they delete this",
    "The government is putting a drug in the tap water in {place} to keep people calm",
]
OTHERS = [
    "Lovely morning at the {place} market, {n} stalls and sunshine",
    "Our thoughts are with everyone in {place} tonight",
    "The mayor of {place} will speak at noon about the new bridge",
    "UPDATE: police say {n} roads in {place} have reopened after the crash",
]
DOUBTS = ["Is this confirmed?", "Source?", "That is not true", "This was debunked last year", "Total hoax"]
CHAT = ["Thanks for sharing", "So proud of this town", "Stay safe everyone", "See you there", "Well said"]


def made_up_posts():
    rng = random.Random(0)
    for number in range(1500):
        kind, frames = ("rumour", RUMOURS) if rng.random() < 0.2 else ("other", OTHERS)
        text = rng.choice(frames).format(n=rng.randint(2, 40), place=rng.choice(PLACES))
        event, at = f"{kind}-{number}", rng.triangular(0, 14 * 86_400, 9 * 86_400)
        yield post(
            "root", None, at, text, event, author_id="a", author_followers=rng.randrange(9000), language="en"
        )
        for reply in range(int(rng.expovariate(1 / 8))):
            at += rng.expovariate(1 / 400)
            text = rng.choice(DOUBTS + CHAT if kind == "rumour" else CHAT + DOUBTS[:1])
            yield post(f"r{reply}", "root", at, text, event, author_id=f"u{reply}")


def draw(picture: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        archive, report = Path(scratch, "made-up.jsonl"), Path(scratch, "report.html")
        write_jsonl(archive, made_up_posts(), lambda each: {"label": each.event_id.startswith("rumour")})
        main(["replay", str(archive), f"--report={report}"])
        page = browser.new_page(viewport={"width": 1200, "height": 760})
        page.goto(report.as_uri())
        page.screenshot(path=picture)


if __name__ == "__main__":
    draw(Path("docs/plots/report.png"))
