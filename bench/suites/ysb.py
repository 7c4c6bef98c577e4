"""The Yahoo streaming benchmark: a filter, a lookup and a keyed window of event time."""

from collections.abc import Iterator

from harness.process import megabytes
from harness.report import Row, Target
from harness.turns import FLINK, Runs, Trial, measure, millions_a_second
from harness.windows import run_checked

PEER = Trial("YSB", FLINK, lambda bench: bench.run_flink("ysb", bench.sizes.events))


def laid_out(layout: str) -> Trial:
    return Trial("YSB", f"Bora, {layout}", lambda bench: run_checked(bench, "ysb", bench.sizes.events, layout))


def beside_flink(name: str, bora: Runs, flink: Runs, target: Target | None = None) -> Row:
    return Row(name, "M events/s", millions_a_second(bora), millions_a_second(flink), target)


@measure(laid_out("stream"), PEER)
def in_streams(bora: Runs, flink: Runs) -> Iterator[Row]:
    yield beside_flink("YSB in the stream API", bora, flink, Target("at least", 6, of_peer=True))


@measure(*map(laid_out, ["chained", "acked", "staged", "stream-of-spout"]), PEER)
def other_layouts(chained: Runs, acked: Runs, staged: Runs, of_spout: Runs, flink: Runs) -> Iterator[Row]:
    yield beside_flink("YSB in spouts and bolts", chained, flink, Target("at least", 2, of_peer=True))
    yield beside_flink("  with acking on", acked, flink)
    yield beside_flink("  with the filter and lookup in a bolt", staged, flink)
    yield beside_flink("YSB in the stream API, each event a spout's tuple", of_spout, flink)
    ours, theirs = ([megabytes(one["peak_rss_kb"]) for one in runs] for runs in (chained, flink))
    yield Row("Peak memory, YSB", "MB", ours, theirs)
