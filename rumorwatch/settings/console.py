"""The options of the review console."""

import re
from argparse import ArgumentTypeError
from functools import partial
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path

from rumorwatch.settings.declaring import command, flag, option
from rumorwatch.settings.models import ModelSettings, ThresholdSettings
from rumorwatch.settings.topics import AlertsTopic, ErasuresTopic, PostsTopic, VerdictsTopic
from rumorwatch.settings.values import duration_s, port
from rumorwatch.settings.worker import CasesSettings

Network = IPv4Network | IPv6Network

_login = partial(option, group="login")
_account = partial(_login, "NAME", str, variable=False, exclusive="account")


def _host_names(text: str) -> list[str]:
    names = [name.strip().lower() for name in text.split(",")]
    if not all(re.fullmatch(r"[a-z0-9_][a-z0-9_.-]*", name) for name in names):
        raise ArgumentTypeError("expected names with no scheme, port or *, such as review.example.org")
    return names


def _networks(text: str) -> list[Network]:
    try:
        return [ip_network(each.strip(), strict=False) for each in text.split(",")]
    except ValueError:
        raise ArgumentTypeError("expected addresses or networks, such as 10.0.0.5 or 10.0.0.0/24") from None


def _days(text: str) -> float:
    """A slip such as 90m, or 0 for "never", would empty the queue."""
    if (seconds := duration_s(text)) < 86_400:
        raise ArgumentTypeError("expected a day or more, such as 90d; leave it out to keep them for ever")
    return seconds


def _header(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]+", text):
        raise ArgumentTypeError("expected a header's name, such as X-Forwarded-User")
    return text


@command(
    "console",
    "serve the web app in which a team reviews cases",
    "worker.console.command:serve_console",
    epilog="--model and --threshold should be those of the workers, so that both give one answer.",
)
class ConsoleSettings(
    CasesSettings,
    PostsTopic,
    AlertsTopic,
    VerdictsTopic,
    ErasuresTopic,
    ModelSettings,
    ThresholdSettings,
):
    demo: bool = flag("show made-up cases; this needs no Kafka or Redis")
    # They have no variables, since Kubernetes sets RUMORWATCH_PORT for a service of that name.
    port: int = option("P", port, "0 takes any free one", "8400", variable=False)
    host: str = option("HOST", str, "any address but loopback needs a login", "127.0.0.1", variable=False)
    database: Path | None = option(
        "FILE", Path, "where it keeps its data (default: ~/.local/state/rumorwatch/N.sqlite)"
    )
    keep_unreviewed: float | None = option(
        "TIME", _days, "drop an open case that nobody has worked on once it is quiet this long, such as 90d"
    )
    allowed_hosts: list[str] | None = _login(
        "NAME,...", _host_names, "the host names in reviewers' address bars, besides localhost"
    )
    add_account: str | None = _account("ask for its password, add or change the account, and exit")
    remove_account: str | None = _account("remove the account, and exit")
    first_account: str | None = _account("if there is no account yet, add this one and go on")
    console_password: str | None = _login(
        "SECRET", str, "of the new account; set RUMORWATCH_CONSOLE_PASSWORD instead", secret=True
    )
    proxy_header: str | None = _login("NAME", _header, "take the reviewer's name from this header of a proxy")
    trusted_proxies: list[Network] = _login("ADDRESS,...", _networks, "that may send it", "127.0.0.1,::1")
