"""Apache Kafka, from Maven Central: one plain listener, and one with mutual TLS and SASL."""

import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

import trustme
from kafka import KafkaConsumer, TopicPartition

from moodtide.stream.kafka import ranges
from moodtide.stream.kafka.cluster import Cluster
from tests.services.process import Missing, Process, free_port

POM = Path(__file__).with_name("pom.xml")
JARS = Path(__file__).parents[2] / "build/kafka"
USER, PASSWORD = "analyst", "pa55-w0rd"
_JAVA = "java", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", JARS / "*"
_LOGIN = "org.apache.kafka.common.security.{}LoginModule required {};"


class Broker:
    def __init__(self):
        if not (shutil.which("java") and shutil.which("mvn")):
            raise Missing("Kafka needs Java 17 and Maven; on Debian: apt-get install maven")
        if not (JARS / "complete").exists():
            fetch = "dependency:copy-dependencies", f"-DoutputDirectory={JARS}"
            subprocess.run(["mvn", "-q", "-B", "-f", POM, *fetch], check=True)
            (JARS / "complete").touch()
        self.folder = Path(tempfile.mkdtemp())
        self.address, self.secure_address, self._controller = (
            f"127.0.0.1:{free_port()}" for _ in range(3)
        )
        self.cluster = Cluster(self.address)

    def __enter__(self):
        authority, file = trustme.CA(), self.folder / "server.properties"
        authority.cert_pem.write_to_path(self.folder / "ca.pem")
        for name in "broker", "client":
            issued = authority.issue_cert("127.0.0.1")
            # Java reads only PKCS #8 keys.
            key = subprocess.check_output(["openssl", "pkey"], input=issued.private_key_pem.bytes())
            (self.folder / f"{name}.pem").write_bytes(key + issued.cert_chain_pems[0].bytes())
        file.write_text("".join(f"{key}={value}\n" for key, value in self._settings().items()))
        scram = f"SCRAM-SHA-512=[name={USER},password={PASSWORD}]"
        options = "-t", "bW9vZHRpZGUtYnJva2VycQ", "-c", file, "--add-scram", scram
        subprocess.check_output(
            [*_JAVA, "kafka.tools.StorageTool", "format", *options], stderr=subprocess.STDOUT
        )
        self.process = Process(*_JAVA, "kafka.Kafka", file).wait_for("Kafka Server started")
        return self

    def __exit__(self, *_):
        self.process.__exit__(None)
        shutil.rmtree(self.folder)

    def start(self):
        self.process.start()
        self.process.wait_for("Kafka Server started")

    def kill(self):
        self.process.kill()

    def topic(self, partitions=None, **configs):
        """A new name. The topic is made only if `partitions` is given."""
        name = f"t{uuid.uuid4().hex[:12]}"
        if partitions:
            configs = {key.replace("_", "."): str(value) for key, value in configs.items()}
            wanted = {"num_partitions": partitions, "replication_factor": 1, "configs": configs}
            with self.cluster.admin() as admin:
                admin.create_topics({name: wanted}, wait_for_metadata=True)
        return name

    def records(self, topic):
        with self.cluster.consumer() as consumer:
            batches = ranges.read(consumer, topic, ranges.extent(consumer, topic), 1000)
            return [record for batch, _ in batches for record in batch]

    def in_transaction(self, topic):
        with self.cluster.consumer() as one, KafkaConsumer(bootstrap_servers=self.address) as other:
            return ranges.extent(one, topic) != ranges.extent(other, topic)

    def committed(self, topic, group):
        with self.cluster.consumer(group) as consumer:
            numbers = consumer.partitions_for_topic(topic)
            return {each: consumer.committed(TopicPartition(topic, each)) for each in numbers}

    def _settings(self):
        listeners = f"PLAINTEXT://{self.address},SASL_SSL://{self.secure_address}"
        secure = "listener.name.sasl_ssl"
        return {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@{self._controller}",
            "controller.listener.names": "CONTROLLER",
            "listeners": f"{listeners},CONTROLLER://{self._controller}",
            "advertised.listeners": listeners,
            "listener.security.protocol.map": (
                "PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT"
            ),
            "log.dirs": self.folder / "data",
            "auto.create.topics.enable": "false",
            "broker.heartbeat.interval.ms": 500,
            "broker.session.timeout.ms": 4000,
            "group.initial.rebalance.delay.ms": 0,
            "log.cleaner.backoff.ms": 500,
            "log.cleaner.dedupe.buffer.size": 2**22,
            "offsets.topic.num.partitions": 1,
            "offsets.topic.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "transaction.state.log.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512",
            f"{secure}.plain.sasl.jaas.config": _LOGIN.format(
                "plain.Plain", f'user_{USER}="{PASSWORD}"'
            ),
            f"{secure}.scram-sha-512.sasl.jaas.config": _LOGIN.format("scram.Scram", ""),
            f"{secure}.ssl.client.auth": "required",
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": self.folder / "broker.pem",
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": self.folder / "ca.pem",
        }
