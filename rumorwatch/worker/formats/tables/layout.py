"""What a header means for its rows, and what in it may have been misunderstood."""

import re
from collections.abc import Mapping
from functools import lru_cache

from rumorwatch.core.errors import Ambiguous
from rumorwatch.core.records.tables import plain
from rumorwatch.worker.formats.tables.names import NO_COLUMN, Header

_DECISIVE = ("id", "event_id", "parent_id", "created_at", "text", "label", "stance", "deleted")
_SHOWN = (
    "quoted?(status|tweet)?(full)?(text|body)|(alt|image|link)text|(link|card|embed)(title|description)"
    "|attachmentsmedia|entitiesurls"
)
_ROOT_NAMES = re.compile(".*root.*|(link|submission|post|tweet|status|video|article|parentpost)id")
_NOT_A_TALLY = "(?!.*(count|num|total|user|author|name|setting|date|score|s$))"
# By field: the names that may hold it, what they would then tell, and the fields that tell as much.
_DOUBTS = {
    "parent_id": (
        f"{_NOT_A_TALLY}.*(parent|repl[yi]|answer|respon[sd]).*",
        "what a row answers",
        ["references"],
    ),
    "event_id": (
        f"{_NOT_A_TALLY}.*(thread|conversation|root|discussion|^postid).*",
        "its thread",
        ["parent_id"],
    ),
    "repost_of": (
        f"{_NOT_A_TALLY}.*(retweet|repost|reblog|reshare|shared|forward|original).*",
        "what a row reposts",
        ["is_repost", "references"],
    ),
}


class Layout:
    """Raises `Ambiguous` if two columns could be one field."""

    def __init__(self, header: Header) -> None:
        self.header = header
        self.places = {field: places[0] for field, places in header.found.items()}
        self.shown = header.unused(_SHOWN)
        self._refuse_doubles()
        # A bad value in a column that was only guessed to be a field must not cost the post.
        self.guessed = {field for field in self.places if field not in header.chosen}
        self.guessed -= {field for field in self.places if header.name_of(field) == plain(field)}
        thread = header.name_of("event_id")
        self.is_escaped = header.is_4cat or thread == "conversationid"
        self.thread_is_root = bool(
            _ROOT_NAMES.fullmatch(thread)
            or (thread.startswith("conversationid") and header.is_x)
            or (thread == "threadid" and (header.is_reddit or header.is_4cat))
        )
        # A thread's id may be a mere name. Only the whole table can tell, by a row that has it as its own.
        self.thread_may_be_root = "event_id" in self.guessed and not self.places.keys() & {
            "parent_id",
            "is_reply",
        }
        telling = {"repost_of", "is_repost", "kind", *([] if header.is_own else ["url"])}
        self.has_reposts = header.is_x or bool(self.places.keys() & telling)
        found = re.search(r"\(((?:UTC|GMT)?[+-][\d:]+|[A-Z]{3,4})\)\s*$", self.name_of("created_at"))
        self.zone = (
            found[1] if found else "UTC" if header.name_of("created_at").endswith(("utc", "gmt")) else ""
        )

    def name_of(self, field: str) -> str:
        return self.header.names[self.places[field]].strip() if field in self.places else ""

    def doubts(self, has_clock: bool) -> list[str]:
        """A sentence on each unused column that may change what the rows mean."""
        header, doubts = self.header, dict(_DOUBTS)
        if not has_clock:
            doubts["time"] = (".*(time|hour|clock|heure|hora|zeit).*", "the time of day", [])
        said = [
            f"the column {name!r} was not used; if it tells {meaning}, give --columns {option(field, name)}"
            for field, (pattern, meaning, others) in doubts.items()
            if field not in header.chosen and not self.places.keys() & {field, *others}
            for name in (header.names[at].strip()[:60] for at in header.unused(pattern)[:3])
        ]
        if not self.places.keys() & {"event_id", "parent_id"} and header.name_of("id") == "commentid":
            said.append(
                "no column says what a comment answers, so each is a root; give --columns parent_id=NAME"
            )
        return said

    def _refuse_doubles(self) -> None:
        header = self.header
        for field, places in header.found.items():
            if len(places) > 1 and (field in _DECISIVE or field in header.chosen):
                first, second = (header.names[at].strip() for at in places[:2])
                remedy = (
                    "rename or drop one"
                    if first == second
                    else f"give --columns {option(field, first)} or the other"
                )
                raise Ambiguous(f"both {first!r} and {second!r} could be `{field}`; {remedy}")
        is_open = not ({"id", "event_id"} & header.chosen.keys() or "event_id" in self.places)
        if is_open and header.name_of("id") == "id" and (places := header.unused("postid")):
            name = header.names[places[0]].strip()
            raise Ambiguous(
                f"{name!r} may be each row's own id or that of the post which it answers; give --columns "
                f"{option('id', name)} or --columns {option('event_id', name)}, "
                f"or for neither --columns event_id={NO_COLUMN}"
            )


def option(field: str, name: str) -> str:
    """The value for --columns, as a shell needs it."""
    return f"{field}={name}" if re.fullmatch(r"[\w.-]+", name) else f"{field}={plain(name)}"


def layout_of(names: tuple[str, ...], chosen: Mapping[str, str]) -> Layout:
    return _layout_of(names, tuple(chosen.items()))


@lru_cache(maxsize=64)
def _layout_of(names: tuple[str, ...], chosen: tuple[tuple[str, str], ...]) -> Layout:
    return Layout(Header(names, dict(chosen)))
