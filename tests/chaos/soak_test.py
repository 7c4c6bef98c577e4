"""That the soak test's verdicts can fail. No cluster runs here."""

import os
import time
import unittest
from pathlib import Path
from tempfile import TemporaryDirectory

from harness.errors import BenchError
from soaks import leftovers
from soaks.flatness import LAPS, Quantity, Series
from soaks.jobs import Copy, Count, Windows


class Output(unittest.TestCase):
    def setUp(self) -> None:
        self.home = Path(self.enterContext(TemporaryDirectory(prefix="bora-soak-")))
        self.output = self.home / "output"

    def commit(self, *lines: str, name: str = "part") -> None:
        (self.output / name).write_text("".join(f"{line}\n" for line in lines))

    def counting(self) -> tuple[Count, list[str]]:
        job = Count("counts", self.home, self.output, 1)
        job.feed(204)
        return job, [f'{{"number":{number},"count":{1 if number < 200 else 2}}}' for number in range(204)]

    def test_exact_output_passes_in_any_order(self) -> None:
        job, lines = self.counting()
        self.commit(*reversed(lines))
        self.assertIsNone(job.debt(job.fed))
        self.assertEqual(job.ledger.lines, 204)

    def test_a_lost_line_is_named(self) -> None:
        job, lines = self.counting()
        self.commit(*lines[:7], *lines[8:])
        self.commit(lines[7], name=".uncommitted")
        self.assertEqual(job.debt(job.fed), f"counts lacks 1 lines, first of all {lines[7]!r}")
        self.assertIsNone(job.debt(7))

    def test_a_doubled_line_fails_though_the_first_was_taken_away(self) -> None:
        job, lines = self.counting()
        self.commit(*lines)
        job.collect()
        self.commit(lines[3])
        self.assertRaisesRegex(BenchError, "twice", job.collect)

    def test_a_count_from_lost_state_fails(self) -> None:
        job, _ = self.counting()
        self.commit('{"number":200,"count":1}')
        self.assertRaisesRegex(BenchError, "does not follow from its input", job.collect)

    def test_a_torn_file_fails(self) -> None:
        job, lines = self.counting()
        (self.output / "part").write_text(lines[0])
        self.assertRaisesRegex(BenchError, "whole line", job.collect)

    def test_at_least_once_may_repeat_but_not_lose(self) -> None:
        job = Copy("copy", self.home, self.output, 1)
        job.feed(4)
        self.commit(*(f"{number:15}" for number in (0, 1, 1, 3)), name=Copy.FILE)
        self.assertEqual(job.debt(job.fed), "copy lacks 1 lines, first of all '2'")
        self.assertEqual(job.ledger.repeats, 1)

    def test_a_window_is_due_only_once_it_has_ended(self) -> None:
        job = Windows("windows", self.home, self.output, 1)
        job.feed(100)
        self.assertIsNone(job.debt(job.fed))
        job.feed(4)
        self.commit('{"least_number":0,"numbers":20,"total":950}')
        self.assertIn("lacks 4 lines", str(job.debt(job.fed)))


class Flatness(unittest.TestCase):
    def is_flat(self, *values: float) -> bool:
        self.assertEqual(len(values), LAPS)
        return Series("a daemon", Quantity("descriptors", 3), list(values)).is_flat()

    def test_a_growing_series_fails(self) -> None:
        self.assertFalse(self.is_flat(*range(40, 52)))

    def test_a_step_that_stays_fails(self) -> None:
        self.assertFalse(self.is_flat(*[40] * 8, *[44] * 4))

    def test_warming_up_noise_and_a_spike_pass(self) -> None:
        self.assertTrue(self.is_flat(10, 30, 40, 41, 39, 42, 40, 41, 40, 43, 90, 41))

    def test_a_cache_may_fill_only_once(self) -> None:
        with_cache = Quantity("MB of memory", 8, from_start=True)
        self.assertTrue(Series("a worker", with_cache, [min(lap, 8) for lap in range(LAPS)]).is_flat())
        self.assertFalse(Series("a worker", with_cache, list(range(LAPS))).is_flat())


class Leftovers(unittest.TestCase):
    def setUp(self) -> None:
        self.data = Path(self.enterContext(TemporaryDirectory(prefix="bora-soak-")))

    def make(self, *names: str) -> list[Path]:
        paths = [self.data / name for name in names]
        for path in paths:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
        return paths

    def test_a_supervisor_keeps_only_slots_and_logs(self) -> None:
        self.make("supervisor/id", "supervisor/slots/1/launch.json", "supervisor/logs/a/1/worker.log")
        left = self.make("supervisor/code/a", "supervisor/runs/a-b", "supervisor/slots/1/work")
        self.assertCountEqual(leftovers.of_supervisor(self.data), left)

    def test_a_nimbus_keeps_only_recent_uploads(self) -> None:
        _, old = self.make("nimbus/code/recent.bundle", "nimbus/code/old.bundle")
        os.utime(old, (0, time.time() - leftovers.UPLOAD_SECONDS - 1))
        self.assertEqual(list(leftovers.of_nimbus(self.data)), [old])


if __name__ == "__main__":
    unittest.main()
