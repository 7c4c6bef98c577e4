"""A Kafka spout, with acking on and its default settings, against a bare librdkafka consumer of the same mock cluster.

With a queue of the spout's size, a bare consumer of librdkafka 2.0 rests for up to a second whenever the queue is
full. The spout avoids that, so the bare consumer gets the spout's settings and a queue that is never full.
"""

from collections.abc import Iterator

from harness.bench import Bench
from harness.errors import BenchError
from harness.process import Process, Record
from harness.report import Row, Target

TOPIC = "records"
RECORD_BYTES = 100
RECORDS_PER_PARTITION = 40_000  # the mock keeps 5 MiB of each

SPOUT_SETTINGS = [
    "auto.offset.reset=error",
    "enable.auto.commit=false",
    "enable.auto.offset.store=false",
    "enable.partition.eof=true",
    "fetch.wait.max.ms=100",
    "fetch.max.bytes=8388608",
]
ENDLESS_QUEUE = ["queued.min.messages=10000000", "queued.max.messages.kbytes=2097151"]


def checked(process: Process, records: int) -> Record:
    with process:
        result = process.finish()[-1]
    if (result["records"], result["sum"]) != (records, records * (records - 1) // 2):
        raise BenchError(f"{process.label} did not read each of the {records} records once: {result}")
    return result


def run(bench: Bench) -> Iterator[Row]:
    records = bench.sizes.rows
    data: list[object] = [TOPIC, records // RECORDS_PER_PARTITION, records]
    peer = bench.built("bench/kafka_peer")
    spout: list[Record] = []
    bare: list[Record] = []
    with Process("the mock cluster", [peer, "serve", *data, RECORD_BYTES]) as mock:
        mock.await_record()
        brokers = mock.records()[0]["brokers"]
        for _ in bench.each_round("Kafka"):
            spout.append(checked(bench.start_bora("kafka_read", brokers, TOPIC, records), records))
            command = [peer, "read", *data, brokers, *SPOUT_SETTINGS, *ENDLESS_QUEUE]
            bare.append(checked(Process("the bare consumer", command), records))

    def costs(measure: str, results: list[Record]) -> Iterator[Row]:
        yield Row(measure, "M records/s", [records / one["seconds"] / 1e6 for one in results])
        yield Row("  CPU for a record", "ns", [1e9 * one["cpu_seconds"] / records for one in results])

    yield from costs("Kafka spout, acking on", spout)
    yield from costs("A bare librdkafka consumer", bare)
    shares = [100 * other["seconds"] / own["seconds"] for own, other in zip(spout, bare)]
    yield Row("The spout's speed against it", "%", shares, (), Target("at least", 70))
