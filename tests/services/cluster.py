"""A Redis Cluster of local processes: three primaries, and replicas of some."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from redis import Redis

from tests.services.redis import RedisServer, local_redis
from tests.services.server import HOST, free_port

SLOTS = [(0, 5460), (5461, 10922), (10923, 16383)]


class Cluster(NamedTuple):
    primaries: list[RedisServer]  # as they were at the start, in the order of their slots
    replicas: list[RedisServer]

    @property
    def nodes(self) -> str:
        return ",".join(server.address for server in self.primaries)

    @property
    def url(self) -> str:
        return f"redis+cluster://{self.nodes}"


def plain_client(server: RedisServer) -> Redis:
    return Redis(HOST, server.port, decode_responses=True)


def until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "Redis did not form its group"
        time.sleep(0.1)


@contextmanager
def redis_cluster(
    replicated: Sequence[int] = (), config: str = "", connect: Callable[[RedisServer], Redis] = plain_client
) -> Iterator[Cluster]:
    """`replicated` are the numbers of the primaries that get a replica. `config` is for every redis.conf."""
    with ExitStack() as stack:
        config += '\nsave ""\nrepl-diskless-sync-delay 0\ncluster-enabled yes\ncluster-node-timeout 3000'
        bus_ports, servers = [], []
        for _ in range(len(SLOTS) + len(replicated)):
            bus_ports.append(free_port())
            servers.append(stack.enter_context(local_redis(f"{config}\ncluster-port {bus_ports[-1]}")))
        clients = [stack.enter_context(connect(server)) for server in servers]
        for epoch, (client, slots) in enumerate(zip(clients, SLOTS, strict=False), 1):
            client.execute_command("CLUSTER", "ADDSLOTSRANGE", *slots)
            client.execute_command("CLUSTER", "SET-CONFIG-EPOCH", epoch)
        for client in clients[1:]:
            client.execute_command("CLUSTER", "MEET", HOST, servers[0].port, bus_ports[0])
        until(lambda: all("cluster_state:ok" in each.execute_command("CLUSTER", "INFO") for each in clients))
        replicas = clients[len(SLOTS) :]
        for replica, number in zip(replicas, replicated, strict=True):
            replica.execute_command(
                "CLUSTER", "REPLICATE", clients[number].execute_command("CLUSTER", "MYID")
            )
        until(lambda: all(each.info().get("master_link_status") == "up" for each in replicas))
        until(
            lambda: all(
                each.execute_command("CLUSTER", "NODES").count("slave") == len(replicas) for each in clients
            )
        )
        yield Cluster(servers[: len(SLOTS)], servers[len(SLOTS) :])
