"""CPU of the word count at a small, steady part of its full rate."""

from collections.abc import Iterator

from harness.bench import Bench
from harness.process import cpu_percent
from harness.report import Row, Target
from suites.word_count import run_bora

WORDS_PER_SECOND = 1_000_000


def run(bench: Bench) -> Iterator[Row]:
    passes = bench.text.passes_for(WORDS_PER_SECOND * bench.sizes.seconds)
    runs = [run_bora(bench, passes, WORDS_PER_SECOND) for _ in bench.each_round("steady word count")]
    cpu = [cpu_percent(one.timed_samples) for one in runs]
    yield Row("CPU at a steady 1 M words/s", "% of a core", cpu, (), Target("under", 60))
    # Falling behind would save CPU.
    yield Row("  rate kept", "M words/s", [one.words_per_second / 1e6 for one in runs], (), Target("at least", 0.98))
