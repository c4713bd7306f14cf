"""What a Redis must be like for a worker to start on it. Each check raises `UserError`."""

from rumorwatch.core.errors import UserError
from rumorwatch.worker.redis.link import RedisLink


def refuse_eviction(link: RedisLink) -> str | None:
    """Returns the eviction policy, or None if Redis hides it. Of a cluster, a shard's that would evict."""
    found = None
    for memory in link.infos("memory"):
        policy = memory.get("maxmemory_policy")
        if policy not in (None, "noeviction") and memory.get("maxmemory") != 0:
            raise UserError(
                f"Redis would drop event state when full ({policy}); set maxmemory-policy noeviction"
            )
        if found in (None, "noeviction"):
            found = policy
    return found


def refuse_missing_rights(link: RedisLink) -> None:
    """A command denied in the middle of a script would leave half a batch written."""
    if failure := link.run("home/rehearse", [link.prefix + "rehearsal"]):
        command, error = (part.decode() for part in failure)
        raise UserError(f"{link.where} denied {command} ({error}); grant what docs/security.md lists")
