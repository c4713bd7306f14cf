"""Which column holds which field, by the names that collectors and dashboards give them."""

import re
from collections.abc import Mapping, Sequence

from rumorwatch.core.records.posts import PostRecord
from rumorwatch.core.records.tables import plain

LABEL_FIELDS = ("label", "stance", "story", "split", "source")
# What only tables have. Each changes how a post's own fields are read.
EXTRA_FIELDS = ("time", "zone", "title", "long_text", "repost_of", "is_repost", "is_reply", "kind", "channel")
FIELDS = (*PostRecord.__struct_fields__, *LABEL_FIELDS, *EXTRA_FIELDS)
MAX_COLUMNS = 2000  # any further ones are not looked at
NO_COLUMN = "-"  # as a name in --columns

_POST = "(post|comment|tweet|status|message|msg)"
_ABOVE = "(inreplyto|replyto|repliedto|replyingto|isreplyto|parent)"
_USER = "((author|user|account|fromuser|twitter|x)(publicmetrics)?)?"
_EPOCH_NAMES = "unixtimestamp|(comment)?createdutc|dateunixtime|timestamputc"
_CLOCK_NAMES = "(created?|post|posted|published|publish|tweet|postcreated)?time(utc|ofday)?"

# For each field, patterns of plain names, the best first. An earlier field has the first pick.
_USUAL = {
    "id": ["idstr", "id", "commentid", "(post|tweet|status|message|msg)id(str)?", "submissionid|(post)?uri"],
    "event_id": [
        "eventid",
        "threadid|conversationid(str)?|(record)?(reply)?root(post|tweet)?(id|uri)|replyroot",
        "linkid|submissionid",
    ],
    "parent_id": [
        "parentid",
        "inreplyto(status|tweet)idstr|(twitter|x)replyto|referenced(tweets|posts)repliedtoid",
        f"({_ABOVE}|replied|(record)?replyparent){_POST}?(id|uri|url)|commentparentid",
        f"({_ABOVE}|replyparent){_POST}?",
    ],
    "created_at": [
        "createdat",
        _EPOCH_NAMES,
        "timestamp|datetime(utc)?|(posted|published|sent|tweetcreated|recordcreated)at",
        "created|published|postcreated",
        "(post|created|publish|published|tweet)?date(utc|gmt|created)?",
        f"day|{_CLOCK_NAMES}",
    ],
    "text": [
        "text",
        "fulltext|body|content",
        "rawcontent|tweettext|recordtext|selftext",
        "hitsentence|snippet",
    ],
    "long_text": ["longtext|extendedtweetfulltext|note(tweet|post)text", "fulltext|selftext"],
    "time": [_CLOCK_NAMES, "hour"],
    "zone": ["timezone|tz|utcoffset"],
    "repost_of": [
        "repostof|(twitter|x)re(tweet|post)of|retweetedstatusidstr|referenced(tweets|posts)re(tweet|post)edid",
        f"(retweet|repost|reblog)(ed|of)?{_POST}?(id|uri)|retweetorquoteid",
        "retweeted(tweet|status)|retweetof|sourcetweetid|referenced(tweet|post)id",
    ],
    "is_repost": ["is(retweet|repost|reblog|rt)"],
    "is_reply": ["isreply"],
    "kind": [
        "(tweet|engagement|sourcetweet|reference|referencedtweet)type",
        "threadentrytype|(content|post|message)type",
    ],
    "references": ["referenced(tweets|posts)"],
    "versions": ["edithistory(tweet|post)ids"],
    "removed": ["removedbycategory"],
    "url": ["permalink", "url", "(tweet|status|post)url|fulllink"],
    "author_id": [
        "authorid",
        "useridstr",
        "(user|from|sender|fromuser|account|twitterauthor|xauthor)id|authordid",
        "author|(user)?screenname|(author)?username",
    ],
    "author_followers": ["authorfollowers", f"{_USER}followers?(count)?"],
    "author_following": ["authorfollowing", f"{_USER}(following|friends?)(count)?"],
    "author_posts": ["authorposts", f"{_USER}(statuses|tweet|post)count|twittertweets|xposts"],
    "author_verified": ["authorverified", f"{_USER}verified"],
    "mentions": ["mentions", "entitiesmentions"],
    "language": ["language", "lang|langs|languageguess"],
    "edited_at": ["editedat", "edited|editdate"],
    "label": ["label", "verdict"],
}
_X_NAME = re.compile("tweet|twitter|statusid|screenname|publicmetrics|^xre")
_REDDIT_NAMES = {"subreddit", "selftext", "createdutc", "submissionid", "linkid", "golds"}
_MESSAGE_TABLES = {"postcreated", "peerid", "fromid", "senderid", "replytomsgid"}


class Header:
    """A table's names, and the tool that they point to."""

    def __init__(self, names: Sequence[str], chosen: Mapping[str, str]) -> None:
        names = names[:MAX_COLUMNS]
        self.names, self.chosen = names, chosen
        self.plain = [plain(re.sub(r"(?<=\w) ?\(.*\)\s*$", "", name[:200])) for name in names]
        has = set(self.plain)
        self.is_own = "eventid" in has
        self.is_reddit = not self.is_own and bool(has & _REDDIT_NAMES)
        self.is_x = not (self.is_own or self.is_reddit) and any(map(_X_NAME.search, has))
        self.is_twarc = any(name.strip().startswith(("referenced_tweets.", "__twarc")) for name in names)
        self.is_4cat = {"threadid", "unixtimestamp"} <= has
        self.numbers_by_place = {"golds", "commentid"} <= has  # RedditExtractoR
        if self.is_reddit and plain(chosen.get("text", "")) == "title":  # which is read with the rest anyway
            self.chosen = chosen = {field: name for field, name in chosen.items() if field != "text"}
        self.found: dict[str, list[int]] = {}  # each field's column, or all that could equally be it
        self._taken: set[int] = set()
        for field, name in chosen.items():
            if name != NO_COLUMN:
                exact = [at for at, each in enumerate(names) if each.strip() == name]
                alike = [at for at, each in enumerate(names) if plain(name) and plain(each) == plain(name)]
                self._take(field, exact or alike)
        for field in dict.fromkeys([*_USUAL, *FIELDS, "media", "link"]):
            if field not in chosen:
                self._take(field, self._best(field))

    def name_of(self, field: str) -> str:
        """In plain letters, or "" if the field has no column."""
        return self.plain[self.found[field][0]] if field in self.found else ""

    def unused(self, pattern: str) -> list[int]:
        match = re.compile(pattern).fullmatch
        return [at for at, name in enumerate(self.plain) if name and match(name) and at not in self._taken]

    def lacking(self) -> list[str]:
        has = set(self.found)
        has |= {"id"} if "url" in has and "id" not in self.chosen else set()
        has |= {"text"} if self.is_reddit and "title" in has and "text" not in self.chosen else set()
        wanted = [field for field, name in self.chosen.items() if name != NO_COLUMN]
        return sorted({"id", "created_at", "text", *wanted} - has)

    def _take(self, field: str, places: list[int]) -> None:
        if places:
            self.found[field] = places
            self._taken.update(places)

    def _best(self, field: str) -> list[int]:
        for pattern in self._patterns(field):
            if places := self.unused(pattern):
                return [at for at in places if self.names[at].strip() == field] or places
        return []

    def _patterns(self, field: str) -> list[str]:
        """The usual ones, less or more those whose meaning depends on the tool or on other columns."""
        usual, has = _USUAL.get(field, [plain(field)]), set(self.plain)
        match field:
            case "id" if self.is_x and "commentid" not in has:  # a plain `id` may only number the rows
                return ["idstr", "(tweet|status)id(str)?", *usual]
            case "event_id" if "id" not in self.found or {"threadid", "chat"} <= has:
                # Brandwatch and 4CAT's Telegram mean something else by thread.
                return ["eventid|conversationid"]
            case "event_id" if self.name_of("id") == "commentid" or self.is_reddit:
                return [*usual, "(post|tweet|status|video|article|parentpost)id"]
            case "text" if self.is_reddit:
                return ["comment(body|text)", *usual, "comment|post(body|text)"]
            case "text":  # `message` is the text for CrowdTangle and Telethon
                return [*usual, "tweet|posttext", *(["message"] if has & _MESSAGE_TABLES else [])]
            case "long_text" if "text" in self.chosen:
                return []
            case "title" if self.is_reddit:
                return ["title", "subject"]
            case "title" if self.name_of("text") in ("body", "content"):
                return [] if self.is_x or "text" in self.chosen else ["title", "subject"]
            case "time" if "created_at" not in self.chosen and self.name_of("created_at") in (
                "timestamp",
                "datetime",
            ):
                return ["date", *usual]
            case "is_repost" if {"conversationid", "tweet"} <= has:  # twint; elsewhere `retweet` is a count
                return [*usual, "retweet"]
            case "kind" if not (self.is_own or self.is_twarc):
                return [*usual, "type|kind"]
            case "url" if self.is_reddit:
                return [
                    "permalink|fulllink",
                    *([] if has & {"title", "subject"} and "id" in self.found else ["url"]),
                ]
            case "url" if self.is_x:
                return [*usual, "link"]
            case "link":
                return ["url"] if self.is_reddit else []
            case "media":
                return ["attachmentsmediakeys", "media|photos|images|mediaurls?"] if self.is_x else []
            case "title" | "channel":
                return []
            case "source" if self.is_x or self.is_reddit or "id" not in self.found:  # an app, or an outlet
                return []
        return usual
