"""Real Kafka and Redis on loopback, for tests and benchmarks.

They run in containers where a local Docker engine answers, and otherwise as processes installed from
conda-forge. `TEST_SERVICES=local` chooses the processes even where Docker runs. First use downloads them,
so a test should start a server of its own in a fixture, where the time limit on tests does not apply.
"""

from tests.services.kafka import kafka_server
from tests.services.redis import RedisServer, redis_server
from tests.services.server import Server, ServiceError

__all__ = ["RedisServer", "Server", "ServiceError", "kafka_server", "redis_server"]
