"""Where a post can be seen on its platform."""

import re

MAX_URL_CHARS = 2000

# Spaces, controls, quotes and angle brackets could end a link early in a page or a chat message.
_WEB_ADDRESS = re.compile(r"https?://[^\s/?#\\<>\"][^\s\\<>\"]*", re.IGNORECASE)
_BLUESKY_POST = re.compile(r"at://([\w:%-][\w.:%-]*)/app\.bsky\.feed\.post/([\w:~-][\w.:~-]*)", re.ASCII)


def web_address(url: object) -> str | None:
    """`url` if it is safe to link to: http or https, and of a sane length."""
    if isinstance(url, str) and len(url) <= MAX_URL_CHARS:
        url = url.strip()
        if url.isprintable() and _WEB_ADDRESS.fullmatch(url):
            return url
    return None


def link_of(post_id: str, url: str | None = None) -> str | None:
    """A post's own `url`, or else the address that its id implies, which then need not be stored."""
    if url is None and (found := _BLUESKY_POST.fullmatch(post_id)):
        return f"https://bsky.app/profile/{found[1]}/post/{found[2]}"
    return url
