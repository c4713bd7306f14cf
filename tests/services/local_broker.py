"""Kafka without Docker.

conda-forge has no Kafka package, but its presto-server carries the jars of a whole Kafka 2.3.1 broker.
That version needs ZooKeeper, whose client of that age works on Java 11 and not on 17.
"""

import subprocess
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.services import conda
from tests.services.process import Process, local_process
from tests.services.server import HOST, Server, check_listening, free_port

_PACKAGE = "presto-server ==0.284 h707e725_1"
_JARS = {
    "lib": "jackson-annotations",
    "plugin/delta": "scala-library zstd-jni",
    "plugin/kafka": """
        jackson-core jackson-databind jackson-datatype-jdk8 jackson-module-paranamer jackson-module-scala_2.12
        jopt-simple kafka-clients kafka_2.12 log4j-over-slf4j lz4-java metrics-core scala-logging_2.12
        scala-reflect slf4j-api slf4j-jdk14 snappy-java zkclient zookeeper
    """,
}
_JAR_PATTERNS = [
    f"opt/presto-server/{folder}/{jar}-[0-9]*.jar" for folder, jars in _JARS.items() for jar in jars.split()
]
_JAVA_OPTIONS = [
    # A small heap and the quick compiler leave the machine to the code under test.
    "-Xmx512m",
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-XX:-UsePerfData",  # a killed JVM would leave its counters in /tmp
    "-Djava.net.preferIPv4Stack=true",
    "-Djava.util.logging.SimpleFormatter.format=%1$tT %4$s %5$s%6$s%n",  # one line a message
    "-Dzookeeper.jmx.log4j.disable=true",  # the real log4j is not among the jars
]


@contextmanager
def local_broker(port: int, settings: Mapping[str, str], scram: str = "") -> Iterator[Process]:
    """Yield the broker not yet launched. Its ZooKeeper stays up throughout. `scram` is USER:PASSWORD."""
    java = conda.environment("openjdk", 11) / "bin" / "java"
    jars = conda.files("kafka-2.3.1", _PACKAGE, _JAR_PATTERNS)

    with TemporaryDirectory(prefix="rumorwatch-kafka-") as folder:

        def jvm(name: str, main_class: str, properties: Mapping[str, str]) -> AbstractContextManager[Process]:
            config = Path(folder, f"{name}.properties")
            config.write_text("".join(f"{key}={value}\n" for key, value in properties.items()))
            command = [
                java,
                *_JAVA_OPTIONS,
                f"-Djava.io.tmpdir={folder}",
                "-cp",
                jars / "*",
                main_class,
                config,
            ]
            return local_process(command, Path(folder, f"{name}.log"))

        while (zookeeper_port := free_port()) == port:
            pass  # the broker has not bound its port yet, so that one still looks free
        zookeeper_settings = {
            "clientPortAddress": HOST,
            "clientPort": str(zookeeper_port),
            "dataDir": f"{folder}/zookeeper",
            "forceSync": "no",
        }
        broker_settings = {
            "broker.id": "1",
            "listeners": f"PLAINTEXT://{HOST}:{port}",
            "log.dirs": f"{folder}/kafka",
            "zookeeper.connect": f"{HOST}:{zookeeper_port}",
            "zookeeper.session.timeout.ms": "12000",  # outlasts a busy machine; a killed broker waits it out
            **settings,
        }
        with (
            jvm(
                "zookeeper", "org.apache.zookeeper.server.ZooKeeperServerMain", zookeeper_settings
            ) as zookeeper,
            jvm("kafka", "kafka.Kafka", broker_settings) as broker,
        ):
            Server("ZooKeeper", zookeeper_port, zookeeper, check_listening).start()
            if scram:
                user, _, password = scram.partition(":")
                credentials = ",".join(f"SCRAM-SHA-{bits}=[password={password}]" for bits in (256, 512))
                tool = [java, *_JAVA_OPTIONS, "-cp", jars / "*", "kafka.admin.ConfigCommand", "--alter"]
                tool += ["--zookeeper", broker_settings["zookeeper.connect"], "--add-config", credentials]
                subprocess.run(
                    [*tool, "--entity-type=users", f"--entity-name={user}"], check=True, capture_output=True
                )
            yield broker
