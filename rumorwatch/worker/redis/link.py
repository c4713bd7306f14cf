"""One namespace's connection to Redis, and the running of its scripts."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from hashlib import sha1
from importlib.resources import files
from itertools import chain
from typing import Any
from urllib.parse import urlsplit

import msgpack
import redis
from redis.cluster import RedisCluster
from redis.exceptions import AskError, MovedError, NoPermissionError, NoScriptError, RedisClusterException

from rumorwatch.core.errors import UserError
from rumorwatch.worker.redis.clients import Argument, make_client

REDIS_ERRORS = (redis.RedisError, RedisClusterException)
RedisFull = redis.OutOfMemoryError

_LOGIN_WORDS = ("invalid username-password", "WRONGPASS", "NOAUTH", "authenticat")
_REPLICA_WAIT_MS = 500
_ARGUMENT_BYTES = 2**28  # Redis takes 512 MB at most

Call = tuple[Sequence[str], Sequence[Argument]]  # a script's keys, which share a slot, and its arguments


class RedisLink:
    """Connects at once. It and its users let `REDIS_ERRORS` through; see `explaining_redis_errors`."""

    def __init__(self, url: str, namespace: str) -> None:
        self.where, self.namespace = _where(url), namespace
        # Of the home slot. The first braces choose a key's slot, whatever an id holds.
        self.prefix = f"{namespace}:{{{namespace}}}:"
        self.connections = 0  # made so far; a new one may have reached a server that has lost data
        try:
            self.client: Any = make_client(url, self._count_connection)
            self.client.exists(self.prefix + "format")
        except (ValueError, TypeError) as error:
            raise UserError(f"--redis has a part that redis-py does not take ({error}); correct it") from None
        self.is_cluster = isinstance(self.client, RedisCluster)

    def _count_connection(self) -> None:
        self.connections += 1

    def run(self, script: str, keys: Sequence[str], args: Sequence[Argument] = ()) -> Any:
        """`script` names a file under lua/, such as "events/read"."""
        source, digest = _script(script)
        try:
            try:
                return self.client.evalsha(digest, len(keys), *keys, *args)
            except NoScriptError:
                return self.client.eval(source, len(keys), *keys, *args)
        except redis.ResponseError as error:
            if isinstance(error, redis.ReadOnlyError) or "READONLY" in str(error):
                self.reconnect()
            raise

    def run_each(self, script: str, calls: Sequence[Call], replicated: bool = False) -> list[Any]:
        """In one round trip for each node. With `replicated` it waits a moment for each node's replica."""
        if not self.is_cluster:
            return [self.run(script, *call) for call in calls]
        digest = _script(script)[1]
        commands = [("EVALSHA", digest, len(keys), *keys, *args) for keys, args in calls]
        replies = self._pipeline(commands, [keys[0] for keys, _ in calls], replicated)
        return [
            self.run(script, *call) if _was_not_run(reply) else reply
            for call, reply in zip(calls, replies, strict=True)
        ]

    def ask_each(self, commands: Sequence[Sequence[Any]]) -> list[Any]:
        """Plain commands, each with a key as its first argument, in one round trip for each node."""
        replies = self._pipeline(commands, [command[1] for command in commands])
        return [
            self.client.execute_command(*command) if _was_not_run(reply) else reply
            for command, reply in zip(commands, replies, strict=True)
        ]

    def _pipeline(self, commands: Sequence[Any], keys: Sequence[str], replicated: bool = False) -> list[Any]:
        replies: list[Any] = [None] * len(commands)
        for rows in self.by_node(keys).values():
            pipeline = self._server_of(keys[rows[0]]).pipeline(transaction=False)
            for row in rows:
                pipeline.execute_command(*commands[row])
            if replicated and self.client.get_node_from_key(keys[rows[0]], replica=True):
                pipeline.wait(1, _REPLICA_WAIT_MS)
            for row, reply in zip(rows, pipeline.execute(raise_on_error=False), strict=False):
                if isinstance(reply, Exception) and not _was_not_run(reply):
                    raise reply
                replies[row] = reply
        return replies

    def by_node(self, keys: Sequence[str]) -> dict[str, list[int]]:
        """The places of these keys in the list, by the primary that holds them."""
        rows: defaultdict[str, list[int]] = defaultdict(list)
        for row, key in enumerate(keys):
            rows[self.client.get_node_from_key(key).name if self.is_cluster else ""].append(row)
        return rows

    def _server_of(self, key: str) -> Any:
        client = self.client
        return client.get_redis_connection(client.get_node_from_key(key)) if self.is_cluster else client

    def even_if_full(self, command: str, name: str, *args: Argument) -> Any:
        """For the small writes that an operator needs most when Redis has no memory left."""
        return self.run("home/even_if_full", [self.prefix + name, self.prefix + "nothing"], [command, *args])

    def infos(self, section: str) -> list[dict[str, Any]]:
        """Of each primary. Empty if Redis will not say, like some managed services."""
        client = self.client
        servers = map(client.get_redis_connection, client.get_primaries()) if self.is_cluster else [client]
        try:
            return [dict(server.info(section)) for server in servers]
        except redis.ResponseError:
            return []

    def memory(self) -> dict[str, Any]:
        """What INFO says of the memory of the fullest primary, since one full shard stops every worker."""

        def fullness(info: dict[str, Any]) -> tuple[float, int]:
            used, limit = info.get("used_memory", 0), info.get("maxmemory")
            return used / limit if limit else 0.0, used

        return max(self.infos("memory"), key=fullness, default={})

    def reconnect(self) -> None:
        """After a failure: the address, or a slot, may lead to another server now."""
        with suppress(*REDIS_ERRORS):
            if self.is_cluster:
                self.client.nodes_manager.initialize()
            else:
                self.client.connection_pool.disconnect()

    def close(self) -> None:
        self.client.close()


@cache
def _script(name: str) -> tuple[str, str]:
    """Its source, which begins with its folder's common.lua, and the digest by which Redis knows it."""
    folder, _, file = name.partition("/")
    path = files("rumorwatch.worker.redis") / "lua" / folder
    source = (path / "common.lua").read_text() + (path / f"{file}.lua").read_text()
    return source, sha1(source.encode(), usedforsecurity=False).hexdigest()


def _was_not_run(reply: Any) -> bool:
    """The node lacks the script, or no longer holds the slot."""
    return isinstance(reply, NoScriptError | AskError | MovedError)


def job_parts(job: Any) -> list[bytes]:
    """A script's arguments: MessagePack, in as many parts as it takes."""
    # Lua's cmsgpack wants bytes as strings, as in the old MessagePack, which msgspec cannot write.
    packed = msgpack.packb(job, use_bin_type=False)
    return [packed[at : at + _ARGUMENT_BYTES] for at in range(0, len(packed), _ARGUMENT_BYTES)]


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
