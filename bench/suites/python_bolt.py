from collections.abc import Iterator

from harness.bench import Bench
from harness.report import Row


def run(bench: Bench) -> Iterator[Row]:
    raise NotImplementedError
