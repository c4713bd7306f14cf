"""`rumorwatch labels`: the verdicts, as labels to train on."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import msgspec

from rumorwatch.core.cases.claims import seen_verdict
from rumorwatch.core.cases.files import CASE, CaseFiles
from rumorwatch.core.errors import UserError
from rumorwatch.core.state.event_state import STAND_IN
from rumorwatch.core.state.stored_posts import REMOVED, unpack_post
from rumorwatch.settings.cases import LabelsSettings
from rumorwatch.worker.commands.display import counted, make_console
from rumorwatch.worker.journal import reading_cases
from rumorwatch.worker.redis.cases import RedisCases
from rumorwatch.worker.redis.store import RedisStore

_LABELS = {"confirmed": "rumour", "dismissed": "non-rumour"}


def export_labels(settings: LabelsSettings) -> None:
    if settings.out.exists():
        raise UserError(f"{settings.out} exists; give --out a new file")
    written: Counter[str] = Counter()
    encode = msgspec.json.Encoder().encode_lines
    with reading_cases(settings) as cases:
        if not (judged := sorted(_judged(cases))):
            raise UserError("no event has a verdict yet; check --namespace, and that a worker is running")
        events = RedisStore(cases.link)
        with settings.out.open("wb") as file:
            for event_id, label, has_drifted in judged:
                lines = _posts(events, event_id) if settings.with_posts else [{"event_id": event_id}]
                # Its stored root is not the text that was judged, and would teach the model a falsehood.
                lines = [] if has_drifted and settings.with_posts else lines
                written[label if lines else "edited" if has_drifted else "expired"] += 1
                file.write(encode(line | {"label": label} for line in lines))
    console = make_console()
    rumours, others = (counted(written[label], label) for label in _LABELS.values())
    console.print(f"Wrote {rumours} and {others} to {settings.out}.")
    if edited := written["edited"]:
        console.print(
            f"Left out {counted(edited, 'judged event')} whose root was edited into something else."
        )
    if expired := written["expired"]:
        console.print(
            f"{counted(expired, 'judged event')} had expired. Export more often than --state-ttl, "
            "or leave out --with-posts and give `train` your archive with --labels."
        )


def _judged(cases: RedisCases) -> Iterator[tuple[str, str, bool]]:
    """Each event's id and label, and whether its root has since become something else."""
    for keys in cases.pages_of_keys(CASE):
        files = CaseFiles(cases)
        for event_id in files.with_cases([key.removeprefix(CASE) for key in keys]):
            case = files.case(event_id)
            if verdict := seen_verdict(case, files.claim(case.claim_id)):
                yield event_id, _LABELS[verdict.verdict], case.has_drifted


def _posts(events: RedisStore, event_id: str) -> list[dict[str, Any]]:
    stored = events.read_all_posts([event_id])[0]
    if stored.get(STAND_IN, REMOVED) != REMOVED:  # its root has expired
        return []
    posts = (unpack_post(event_id, id_, packed)[0] for id_, packed in stored.items() if packed != REMOVED)
    lines: list[dict[str, Any]] = msgspec.to_builtins(
        sorted(posts, key=lambda post: (post.created_at, post.id))
    )
    return lines
