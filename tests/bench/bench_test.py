"""The harness of the speed table, and Bora's side of each of its workloads."""

import os
import random
import unittest
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from harness.bench import QUICK, Bench
from harness.errors import BenchError
from harness.process import Record
from harness.report import Row, Target
from harness.turns import FLINK, Measure, Runs, Trial, millions_a_second, take_turns
from harness.word_counts import WordCount
from suites import run_suites, suites_named
from suites.word_count import Way


class BenchCase(unittest.TestCase):
    def setUp(self) -> None:
        folder = Path(self.enterContext(TemporaryDirectory(prefix="bora-bench-")))
        self.book = folder / "book.txt"
        self.bench = Bench(
            build_dir=Path(os.environ["BORA_BUILD_DIR"]),
            scratch_dir=folder,
            text_path=self.book,
            flights_path=None,
            data_dir=folder,
            plots_dir=None,
            rounds=1,
            sizes=QUICK,
            with_flink=False,
            seed=1,
            kills=1,
        )


def compare(ours: Runs, theirs: Runs) -> Iterator[Row]:
    yield Row("", "", millions_a_second(ours), millions_a_second(theirs), Target("at least", 2, of_peer=True))


class Turns(BenchCase):
    def setUp(self) -> None:
        super().setUp()
        self.bench.with_flink = True
        self.order: list[str] = []

    def trial(self, system: str, *speeds: float, checksum: int = 7, workload: str = "first") -> Trial:
        self.bench.rounds = len(speeds)
        left = iter(speeds)

        def run(_: Bench) -> Record:
            self.order.append(system)
            return {"checksum": checksum, "events_per_second": 1e6 * next(left)}

        return Trial(workload, system, run)

    def test_measures_share_a_peer_and_take_turns_with_it(self) -> None:
        peer = self.trial(FLINK, 1, 1)
        measures = [Measure([self.trial(name, speed, speed), peer], compare) for name, speed in (("a", 3), ("b", 1))]
        self.assertEqual([row.verdict() for row in take_turns(self.bench, measures)], ["met", "MISSED"])
        self.assertEqual(self.order, ["a", FLINK, "b"] * 2)

    def test_a_ratio_is_the_median_of_those_of_the_rounds(self) -> None:
        [row] = take_turns(self.bench, [Measure([self.trial("a", 3, 4, 30), self.trial(FLINK, 1, 8, 10)], compare)])
        self.assertEqual(row.ratio(), 3)
        self.assertIn("0.5 to 3", row.cells())

    def test_without_flink_no_ratio_is_met(self) -> None:
        self.bench.with_flink = False
        [row] = take_turns(self.bench, [Measure([self.trial("a", 9), self.trial(FLINK, 1)], compare)])
        self.assertEqual((row.verdict(), self.order), ("no peer", ["a"]))

    def test_a_wrong_checksum_fails_after_the_rows_that_were_finished(self) -> None:
        good = Measure([self.trial("a", 2), self.trial(FLINK, 1)], compare)
        bad = [self.trial("a", 2, workload="second"), self.trial(FLINK, 1, checksum=8, workload="second")]
        rows = take_turns(self.bench, [good, Measure(bad, compare)])
        self.assertEqual(next(rows).ratio(), 2)
        with self.assertRaisesRegex(BenchError, "checksum of second differs: a has 7, Flink has 8"):
            next(rows)


class SpeedTable(BenchCase):
    def test_every_row_has_a_figure_from_runs_with_the_right_checksum(self) -> None:
        chance = random.Random(1)
        lines = [" ".join(f"w{chance.randrange(500)}" for _ in range(chance.randrange(12))) for _ in range(2000)]
        self.book.write_text("\n".join([*lines, "naïve\t" + "x" * 40_000]))
        names = suites_named("speed")
        rows = list(run_suites(self.bench, names))
        self.assertGreaterEqual(len([row for row in rows if row.target]), len(names))
        self.assertEqual([row.measure for row in rows if len(row.bora) != 1], [])

    def test_a_count_that_differs_from_the_text_is_void(self) -> None:
        self.book.write_text("one two\n")
        count = WordCount(self.bench, self.bench.text, 100_000)
        self.book.write_text("one one\n")
        ways: list[Way] = [WordCount.in_bolts, WordCount.in_streams, WordCount.by_hand]
        for way in ways:
            with self.subTest(way.__name__), self.assertRaisesRegex(BenchError, "checksum differs"):
                way(count)

    def test_the_text_of_many_keys_has_that_many(self) -> None:
        words = self.bench.many_keys_text.path.read_text().split()
        self.assertEqual(len(set(words)), self.bench.sizes.distinct_words)


if __name__ == "__main__":
    unittest.main()
