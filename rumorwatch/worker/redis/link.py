"""One namespace's keys and scripts on a Redis, which may be a single server, a Sentinel set or a Cluster."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.resources import files
from itertools import chain
from typing import Any
from urllib.parse import urlsplit

import hiredis
import redis
from redis.backoff import NoBackoff
from redis.cluster import ClusterNode, RedisCluster
from redis.connection import parse_url
from redis.exceptions import MovedError, NoPermissionError, RedisClusterException
from redis.retry import Retry
from redis.sentinel import Sentinel

from rumorwatch.core.errors import UserError

REDIS_ERRORS = (redis.RedisError, RedisClusterException)

# 0xFF never occurs in UTF-8, so no post id can name these fields.
REVISION, STATE = b"\xffrevision", b"\xffstate"
# `unpack` fails near 8,000 items. CHUNK is even, to keep each field with its value.
_LUA_CONSTANTS = r"local REVISION, STATE, CHUNK = '\255revision', '\255state', 4000" + "\n"
_LARGE_BYTES = 100_000
_DEFAULT_PORTS = {"sentinel": 26379, "cluster": 6379}
_LOGIN_WORDS = ("invalid username-password", "WRONGPASS", "NOAUTH", "authenticat")

Argument = str | bytes | int


class RedisLink:
    """Connects at once. It and its users let `REDIS_ERRORS` through; see `explaining_redis_errors`."""

    def __init__(self, url: str, namespace: str) -> None:
        self.where = _where(url)
        # The first braces put all keys in one cluster slot, whatever an event's id holds.
        self.prefix = f"{namespace}:{{{namespace}}}:"
        self._scripts: dict[str, Any] = {}
        try:
            self.client: Any = _make_client(url)
            self.client.exists(self.prefix + "format")
        except (ValueError, TypeError) as error:
            raise UserError(f"--redis has a part that redis-py does not take ({error}); correct it") from None

    def run(self, script: str, keys: Sequence[str], args: Sequence[Argument] = ()) -> Any:
        if script not in self._scripts:
            source = (files("rumorwatch.worker.redis") / "lua" / f"{script}.lua").read_text()
            self._scripts[script] = self.client.register_script(_LUA_CONSTANTS + source)
        return self._scripts[script](keys, args)

    def even_if_full(self, command: str, name: str, *args: Argument) -> Any:
        """For the small writes that an operator needs most when Redis has no memory left."""
        return self.run("even_if_full", [self.prefix + name, self.prefix + "nothing"], [command, *args])

    def info(self, section: str) -> dict[str, Any] | None:
        """Of the server that holds the namespace. None if it will not say, like some managed services."""
        client = self.client
        if isinstance(client, RedisCluster):
            client = client.get_redis_connection(client.get_node_from_key(self.prefix))
        try:
            return dict(client.info(section))
        except redis.ResponseError:
            return None

    def close(self) -> None:
        self.client.close()


@contextmanager
def explaining_redis_errors(url: str) -> Iterator[None]:
    where = _where(url)
    try:
        yield
    except NoPermissionError as error:
        raise UserError(f"{where} denied a command ({error}); grant what docs/security.md lists") from None
    except MovedError:
        raise UserError(f"{where} is part of a cluster; start --redis with redis+cluster://") from None
    except REDIS_ERRORS as error:
        if isinstance(error, redis.AuthenticationError) or any(word in str(error) for word in _LOGIN_WORDS):
            raise UserError(
                f"{where} refused the login: wrong or missing password; correct USER:PASSWORD@ in --redis"
                + (", or its ?sentinel_password=" if "+sentinel:" in url else "")
            ) from None
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            raise UserError(
                f"the certificate of {where} is not trusted; check ?ssl_ca_certs=FILE and the host in --redis"
            ) from None
        if isinstance(error, redis.ResponseError):
            raise UserError(
                f"{where} refused a command ({error}); check its log and the user's rights"
            ) from None
        raise UserError(
            f"cannot reach {where} ({error}); start it, or correct --redis (rediss:// for TLS)"
        ) from None


def flattened(fields: Mapping[str, Argument]) -> list[Argument]:
    """Each name, then its value, as HSET takes them."""
    flat: Any = chain.from_iterable(fields.items())
    return list(flat)


def _where(url: str) -> str:
    """Without the password."""
    parts = urlsplit(url)
    return f"Redis at {parts.netloc.rpartition('@')[2] or parts.path}"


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


def _make_client(url: str) -> Any:
    # No hidden retries: after a failure the loop must first look at what reached Redis.
    settings: dict[str, Any] = {
        "socket_connect_timeout": 5,
        "socket_timeout": 30,
        "retry": Retry(NoBackoff(), 0),
    }
    parts = urlsplit(url)
    scheme, _, layout = parts.scheme.partition("+")
    if not layout:
        return redis.Redis.from_url(url, command_packer=_Packer(), **settings)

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
            **settings,
        )

    if not service:
        raise UserError("--redis names no Sentinel service; write redis+sentinel://HOST:PORT/SERVICE")
    own_login = {name: settings.pop(f"sentinel_{name}", None) for name in ("username", "password")}
    sentinels = Sentinel(nodes, sentinel_kwargs=settings | own_login | {"db": 0, "socket_timeout": 2})
    return sentinels.master_for(service, command_packer=_Packer(), **settings)
