"""Messages for one of Slack's incoming webhooks.

What others wrote goes only into `plain_text` objects, in which Slack sees no mention and no link. It is
escaped as well, for the chat servers that accept Slack's format but parse more of it.
"""

import html
import re
from typing import Any
from urllib.parse import urlsplit

from rumorwatch.core.records.links import link_of, web_address
from rumorwatch.worker.commands.display import inert
from rumorwatch.worker.delivery.notices import Notice
from rumorwatch.worker.delivery.sink import Sink

_QUOTED_CHARS = 500  # escaped, these stay under Slack's 3,000
_MAX_LINK_CHARS = 2500
_ZERO_WIDTH_SPACE = "\u200b"


class Slack(Sink):
    for_people = True
    gap_s = 1.0  # Slack's limit

    def __init__(self, url: str, console_url: str) -> None:
        super().__init__(url)
        self._console_url = console_url

    def send(self, notice: Notice, record: bytes) -> None:
        answer = self._request("POST", self._url, json=message_of(notice, self._console_url))
        # Slack's errors are words such as channel_is_archived. Anything else might echo the URL.
        answer.check(answer.body.decode() if re.fullmatch(rb"[a-z_]{1,40}", answer.body) else "")


def message_of(notice: Notice, console_url: str) -> dict[str, Any]:
    case = _link(notice.case_url(console_url), "Open the case")
    blocks = [{"type": "section", "text": _markup(f"*{_escaped(notice.headline)}*\n{case}")}]
    links = [_outside_link(notice.url or link_of(notice.root.id), "The post")]
    if notice.root.text.strip():
        blocks.append({"type": "section", "text": _plain(f"“{inert(notice.root.text, _QUOTED_CHARS)}”")})
    if check := notice.known_claim:
        rating = f", rated {inert(check.rating, 80)}" if check.rating else ""
        title = inert(check.title or check.claim, 300)
        blocks.append({"type": "section", "text": _plain(f"Fact-check{rating}: {title}")})
        links.append(_outside_link(check.url, "The fact-check"))
    footer = [{"type": "context", "elements": [_markup(link) for link in links if link]}]
    return {
        "text": f"{_escaped(notice.headline)}. {case}",  # for notifications
        "blocks": [*blocks, *footer] if any(links) else blocks,
        "unfurl_links": False,
        "unfurl_media": False,
    }


def _escaped(text: str) -> str:
    return html.escape(text, quote=False)


def _plain(text: str) -> dict[str, Any]:
    broken = re.sub(r"@|\](?=\()", rf"\g<0>{_ZERO_WIDTH_SPACE}", text)  # @channel, and Markdown's links
    return {"type": "plain_text", "text": _escaped(broken), "emoji": False}


def _markup(text: str) -> dict[str, Any]:
    return {"type": "mrkdwn", "text": text, "verbatim": True}


def _link(url: str, label: str) -> str:
    return f"<{_escaped(url).replace('|', '%7C')}|{label}>"


def _outside_link(url: str | None, what: str) -> str | None:
    """Its label names the true host, since whoever produced the record chose the address."""
    if not (url := web_address(url)):
        return None
    try:
        host = (urlsplit(url).hostname or "").encode("idna").decode()
    except ValueError:
        return None
    link = _link(url, f"{what} on {host}")
    return link if re.fullmatch(r"[a-z0-9.-]+", host) and len(link) <= _MAX_LINK_CHARS else None
