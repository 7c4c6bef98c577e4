"""A Kafka on loopback: librdkafka's mock cluster, which creates each topic that is written to."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import CDLL, c_char_p, c_void_p, create_string_buffer

from workspace import PATIENCE_SECONDS

PRODUCER = 0


@contextmanager
def mock_brokers() -> Iterator[str]:
    """Gives their address."""
    kafka = CDLL("librdkafka.so.1")
    kafka.rd_kafka_new.restype = kafka.rd_kafka_mock_cluster_new.restype = c_void_p
    kafka.rd_kafka_mock_cluster_bootstraps.restype = c_char_p
    error = create_string_buffer(512)
    host = c_void_p(kafka.rd_kafka_new(PRODUCER, None, error, len(error)))
    assert host, error.value
    cluster = c_void_p(kafka.rd_kafka_mock_cluster_new(host, 1))
    assert cluster, "the mock cluster has not started"
    try:
        yield kafka.rd_kafka_mock_cluster_bootstraps(cluster).decode()
    finally:
        kafka.rd_kafka_mock_cluster_destroy(cluster)
        kafka.rd_kafka_destroy(host)


def produce(brokers: str, topic: str, partition: int, numbers: range) -> None:
    subprocess.run(["kcat", "-P", "-b", brokers, "-t", topic, "-p", str(partition)], check=True, text=True,
                   input="".join(f"{number}\n" for number in numbers), timeout=PATIENCE_SECONDS)
