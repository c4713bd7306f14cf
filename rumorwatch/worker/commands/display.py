"""Alerts and events as a person reads them in a terminal. Post text is shown as inert text."""

import unicodedata

from rich.console import Console
from rich.text import Text

from rumorwatch.core.cases.alerts import Alert, Explanation, QuotedPost, Ruling
from rumorwatch.core.matching.known import KnownClaimMatch
from rumorwatch.core.records.links import MAX_URL_CHARS

_TYPE_STYLES = {"raised": "bold red", "updated": "bold yellow", "retracted": "bold green"}
_STANCE_STYLES = {"support": "green", "deny": "red", "query": "yellow"}
_BASES = {
    "claim": "for what the root claims",
    "dispute": "for how the replies dispute it",
    "both": "for what the root claims, and how the replies dispute it",
}
_BARS = "▁▂▃▄▅▆▇█"
_TIMELINE_POINTS = 48
_BIDI_CONTROLS = frozenset("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")


def make_console(stderr: bool = False) -> Console:
    return Console(
        stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True, force_jupyter=False
    )


def inert(text: str, limit: int = 280) -> str:
    """One line that cannot move the cursor, change colours or reverse its neighbours."""
    line = " ".join(text.split())
    line = line if len(line) <= limit else line[: limit - 1] + "…"
    return "".join(
        "\ufffd" if unicodedata.category(char) in ("Cc", "Cs") or char in _BIDI_CONTROLS else char
        for char in line
    )


def describe_alert(alert: Alert) -> Text:
    heading = Text.assemble(
        (alert.type.upper(), _TYPE_STYLES[alert.type]),
        f"  {alert.at}  event {inert(alert.event_id)}  ",
        (f"confidence {percent(alert.confidence)}", "bold"),
        f" (threshold {percent(alert.threshold)}) after {counted(alert.posts, 'post')}\n",
    )
    if alert.copy_of:
        original = inert(alert.copy_of.event_id)
        heading.append(
            f"  a copy of the confirmed event {original}, {alert.copy_of.similarity:.0%} alike\n", "bold"
        )
    elif alert.verdict:
        heading.append(f"  {describe_ruling(alert.verdict)}\n", "bold")
    if alert.known_claim:
        heading.append(f"  asserts {describe_known_claim(alert.known_claim)}\n", "bold")
    if alert.basis and alert.reason == "score" and alert.type != "retracted":
        heading.append(f"  {_BASES[alert.basis]}\n")
    if alert.claim_id:
        authors, growth = counted(alert.authors, "author"), counted(alert.growth, "post")
        figures = f"reach {alert.reach:,}, {authors}, {growth} an hour"
        heading.append(
            f"  claim {inert(alert.claim_id)} ({counted(alert.claim_events, 'event')}); {figures}\n", "dim"
        )
    return heading + describe_evidence(alert)


def describe_ruling(ruling: Ruling) -> str:
    done = "had its verdict undone" if ruling.verdict == "undone" else f"was {ruling.verdict}"
    by, note = f" by {inert(ruling.reviewer)}" if ruling.reviewer else "", inert(ruling.note or "")
    return f"the {ruling.on} {done}{by}" + (f": {note}" if note else "")


def describe_known_claim(known: KnownClaimMatch) -> str:
    rating = f", rated {inert(known.rating)}" if known.rating else ""
    link = f" {inert(known.url, MAX_URL_CHARS)}" if known.url else ""
    return f"the known claim {inert(known.id)}{rating}: {inert(known.claim)}{link}"


def describe_evidence(explanation: Explanation) -> Text:
    replies = [post for post in explanation.evidence if post.id != explanation.root.id]
    lines = [_quote(explanation.root, "root"), *(_quote(post, post.stance or "reply") for post in replies)]
    if any(explanation.stance_counts.values()):
        counts = ", ".join(f"{count} {stance}" for stance, count in explanation.stance_counts.items())
        lines.append(Text(f"  replies: {counts}", "dim"))
    if len(points := explanation.timeline[-_TIMELINE_POINTS:]) > 1:
        bars = "".join(_BARS[min(int(point.confidence * len(_BARS)), len(_BARS) - 1)] for point in points)
        lines.append(Text(f"  confidence from hour {points[0].hour} to {points[-1].hour}: {bars}", "dim"))
    return Text("\n").join(lines) + Text("\n")


def percent(confidence: float) -> str:
    """Never rounded up to certainty."""
    return f"{min(confidence, 0.999):.1%}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _quote(post: QuotedPost, role: str) -> Text:
    return Text.assemble(
        f"  {post.share:+.2f} ",
        (f"{role:<8}", _STANCE_STYLES.get(role, "dim")),
        inert(post.text) or "(no text)",
    )
