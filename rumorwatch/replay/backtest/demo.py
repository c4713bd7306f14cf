"""`rumorwatch demo`: a made-up stream, scored by the real bundled model."""

from pathlib import Path

from rumorwatch.core.records.posts import Post
from rumorwatch.replay.backtest.pacing import paced
from rumorwatch.replay.readers import read_archive
from rumorwatch.worker.commands.display import counted, describe_alert, inert, make_console, percent
from rumorwatch.worker.commands.event import describe_event, look_up

STREAM_FILE = Path(__file__).with_name("demo.jsonl")
_SHOW_S = 2.0


def demo_posts() -> list[Post]:
    return [entry for entry in read_archive(STREAM_FILE).stream() if isinstance(entry, Post)]


def show_demo(speed: float | None) -> None:
    console, posts = make_console(), demo_posts()
    roots = {post.event_id: post for post in posts if post.parent_id is None}
    console.print(
        f"A made-up stream of {counted(len(posts), 'post')} in {counted(len(roots), 'thread')}: "
        "no place, person or event in it is real.\nThe bundled models score it as a worker would. "
        "The number before a post is what it adds to the log-odds.\n"
    )
    # After the greeting, since numba takes a moment to load.
    from rumorwatch.core.scoring.catalogue import open_catalogue
    from rumorwatch.core.scoring.odds import to_confidence
    from rumorwatch.core.session import Session

    session = Session(open_catalogue("auto"))
    for due in paced(posts, speed or (posts[-1].created_at - posts[0].created_at) / _SHOW_S):
        for outcome in session.feed(due):
            for alert in outcome.alerts:
                console.print(describe_alert(alert))

    console.print("Once all replies are in:\n", style="bold")
    for event_id in roots:
        if session.case(event_id).status.is_active:
            console.print(
                describe_event(look_up(session.store, session.case_store, session.catalogue, event_id))
            )

    console.print("Where each thread ended:", style="bold")
    for event_id, _, final in session.results(roots):
        confidence = percent(to_confidence(final.now)) if final else "-"
        verdict = "alert" if session.case(event_id).status.is_active else "quiet" if final else "no model"
        console.print(f"  {confidence:>5}  {verdict:<8}  {inert(roots[event_id].text, 60)}")
    console.print("\nNext: `rumorwatch replay YOUR_POSTS.jsonl`, or `rumorwatch run` with Kafka and Redis.")
