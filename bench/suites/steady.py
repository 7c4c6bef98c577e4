"""CPU of the word count at a small, steady part of its full rate."""

from collections.abc import Iterator

from harness.bench import Bench
from harness.process import cpu_percent
from harness.report import Row, Target
from harness.turns import millions_a_second
from harness.word_counts import WordCount

WORDS_PER_SECOND = 1_000_000


def run(bench: Bench) -> Iterator[Row]:
    count = WordCount(bench, bench.text, WORDS_PER_SECOND * bench.sizes.seconds)
    runs = [count.in_bolts(words_per_second=WORDS_PER_SECOND) for _ in bench.each_round("steady word count")]
    timed = [[sample for sample in one["samples"] if one["halfway"] <= sample.seconds <= one["end"]] for one in runs]
    cpu = [cpu_percent(samples) for samples in timed]
    yield Row("CPU at a steady 1 M words/s", "% of a core", cpu, (), Target("under", 60))
    # Falling behind would save CPU.
    yield Row("  rate kept", "M words/s", millions_a_second(runs), (), Target("at least", 0.98))
