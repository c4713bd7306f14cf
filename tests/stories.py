"""Made-up claims and verdicts, for tests of the cases stage."""

from rumorwatch.core.records.verdicts import Verdict
from tests.made_up import START, WORDS, post

DAM = "The dam above Velden has burst and the whole valley is being evacuated tonight"
MILK = "They found glass in the school milk from the Harlow dairy, do not let your kids drink it"
WALK = "Had a lovely long walk by the river with the dog this morning and then baked some bread"
WATER = "听说青岚市的自来水今天被污染了，已经有很多人住院，大家千万注意"
DAY = 86_400


def root(event, text, at=0, **more):
    return post(f"{event}-root", text=text, at=at, event=event, **({"language": "en"} | more))


def replies(event, count, first=0):
    """Each by its own author."""
    return [
        post(f"r{n}", f"{event}-root", 10 + n, " ".join(WORDS[n % 20 : n % 23 + 3]), event, author_id=f"u{n}")
        for n in range(first, first + count)
    ]


def verdict(decision, at=1, **more):
    return Verdict(decision, START + at, **more)


def raised(played):
    return {alert.event_id: alert for alert in played.alerts if alert.type == "raised"}


def latest(played):
    return {alert.event_id: alert for alert in played.alerts}


def standing(played):
    return {event_id for event_id, alert in latest(played).items() if alert.type != "retracted"}
