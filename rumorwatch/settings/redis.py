"""How to reach Redis."""

from rumorwatch.settings.declaring import option
from rumorwatch.settings.topics import NamespaceSettings
from rumorwatch.settings.values import redis_url


class RedisSettings(NamespaceSettings):
    redis: str = option("URL", redis_url, "where event state is kept", "redis://127.0.0.1:6379", secret=True)
