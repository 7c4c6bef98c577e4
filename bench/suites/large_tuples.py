"""Acked tuples with a payload of 1 KB, over one keyed hop to a running count."""

from collections.abc import Iterator

from harness.bench import Bench
from harness.errors import expect_equal
from harness.process import Record
from harness.report import Row, Target
from harness.turns import FLINK, Runs, Trial, measure, millions_a_second

KEYS = 1000
PAYLOAD_BYTES = 1024


def tuples_of_key(bench: Bench) -> int:
    return bench.sizes.words // 10 // KEYS


def checksum(each: int) -> int:
    """The sum of each running count and the byte of its key's payload that it points to."""
    laps, rest = divmod(each, PAYLOAD_BYTES)
    total = 0
    for key in range(KEYS):
        payload = [(31 * key + 7 * place) % 127 for place in range(PAYLOAD_BYTES)]
        total += each * (each + 1) // 2 + laps * sum(payload) + sum(payload[1:][:rest])
    return total


def run_bora(bench: Bench) -> Record:
    with bench.start_bora("large_tuples", KEYS * tuples_of_key(bench)) as process:
        record = process.finish()[-1]
    checksums = {"Bora": record["checksum"], "the payloads": checksum(tuples_of_key(bench))}
    expect_equal("the checksum of 1 KB tuples", checksums)
    return record


def run_flink(bench: Bench) -> Record:
    return bench.run_flink("large", KEYS * tuples_of_key(bench))


@measure(Trial("1 KB tuples", "Bora", run_bora), Trial("1 KB tuples", FLINK, run_flink))
def kilobyte(bora: Runs, flink: Runs) -> Iterator[Row]:
    target = Target("at least", 2, of_peer=True)
    yield Row("1 KB tuples, acked", "M tuples/s", millions_a_second(bora), millions_a_second(flink), target)
