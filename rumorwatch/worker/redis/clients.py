"""Makes the redis-py client that a `--redis` URL names: for one server, a Sentinel set or a Cluster."""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

import hiredis
import redis
from redis.backoff import NoBackoff
from redis.cluster import ClusterNode, RedisCluster
from redis.connection import parse_url
from redis.retry import Retry
from redis.sentinel import Sentinel

from rumorwatch.core.errors import UserError

Argument = str | bytes | int

_LARGE_BYTES = 100_000
_DEFAULT_PORTS = {"sentinel": 26379, "cluster": 6379}


class _Packer:
    """redis-py checks each argument in Python before hiredis packs it, which costs more than the packing."""

    def pack(self, command: str, *args: Argument) -> list[bytes]:
        words: Any = (*command.split(), *args)
        if not (isinstance(last := words[-1], bytes) and len(last) > _LARGE_BYTES):
            return [hiredis.pack_command(words)]
        # hiredis would copy it twice.
        words = (*words[:-1], b"")
        head = hiredis.pack_command(words).removesuffix(b"$0\r\n\r\n")
        return [head + b"$%d\r\n" % len(last), last, b"\r\n"]


def make_client(url: str, on_connect: Callable[[], None]) -> Any:
    """`on_connect` is called for each new connection to a server that holds data."""

    def greet(connection: Any) -> None:
        on_connect()
        connection.on_connect()

    # No hidden retries: after a failure the loop must first look at what reached Redis.
    settings: dict[str, Any] = {
        "socket_connect_timeout": 5,
        "socket_timeout": 30,
        "retry": Retry(NoBackoff(), 0),
    }
    parts = urlsplit(url)
    scheme, _, layout = parts.scheme.partition("+")
    if not layout:
        return redis.Redis.from_url(url, command_packer=_Packer(), redis_connect_func=greet, **settings)

    login, at, hosts = parts.netloc.rpartition("@")
    addresses = [urlsplit(f"//{host}") for host in hosts.split(",")]
    nodes = [(address.hostname or "", address.port or _DEFAULT_PORTS[layout]) for address in addresses]
    service, _, database = parts.path.strip("/").partition("/")
    settings |= parse_url(f"redis://{login}{at}/{database}?{parts.query}") | {"ssl": scheme == "rediss"}
    if layout == "cluster":
        settings["retry"] = Retry(NoBackoff(), 1)  # the client looks for a new primary only before a retry
        return RedisCluster(
            startup_nodes=[ClusterNode(*node) for node in nodes],
            require_full_coverage=False,
            dynamic_startup_nodes=False,
            redis_connect_func=lambda _: on_connect(),  # this client has logged in by then
            **settings,
        )

    if not service:
        raise UserError("--redis names no Sentinel service; write redis+sentinel://HOST:PORT/SERVICE")
    own_login = {name: settings.pop(f"sentinel_{name}", None) for name in ("username", "password")}
    sentinels = Sentinel(nodes, sentinel_kwargs=settings | own_login | {"db": 0, "socket_timeout": 2})
    return sentinels.master_for(service, command_packer=_Packer(), redis_connect_func=greet, **settings)
