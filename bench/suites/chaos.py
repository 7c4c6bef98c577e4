"""How soon tuples flow again after each fault. A lost line, or a restart that was not due, fails the run."""

import sys
from collections import defaultdict
from collections.abc import Iterator

from harness.bench import QUICK, Bench
from harness.errors import NotPermitted
from harness.report import Row, Target
from testbed import faults
from testbed.flow import PAUSE_SECONDS
from testbed.scenarios import FULL, SCENARIOS, SHORT, Fault, Form, run_scenario


def measures(form: Form) -> dict[Fault, tuple[str, float | None]]:
    """The name of each fault's row, and its target in seconds."""
    return {
        faults.kill_worker: ("Flow again after kill -9 of a worker", 2),
        faults.kill_spout_worker: ("  of the spout's worker", 2),
        faults.kill_supervisor: ("Longest gap after kill -9 of a supervisor", PAUSE_SECONDS),
        faults.kill_nimbus: ("  of the leading Nimbus", PAUSE_SECONDS),
        faults.kill_zookeeper_node: ("  of one ZooKeeper in three", PAUSE_SECONDS),
        faults.stop_zookeeper: (f"  of all ZooKeepers, for {form.outage_seconds} s", PAUSE_SECONDS),
        faults.lose_machine: ("Flow again after a machine is lost", 15),
        faults.freeze_machine: ("  frozen", 15),
        faults.cut_off_machine: ("  cut off", 15),
        faults.cut_link: (f"Flow again after a cut of {form.outage_seconds} s between workers heals", None),
        faults.rebalance: ("Flow again after a rebalance", 2),
        faults.rebalance_and_kill_nimbus: ("  with Nimbus killed halfway", None),
    }


def run(bench: Bench) -> Iterator[Row]:
    form = SHORT if bench.sizes == QUICK else FULL
    program, topology = bench.built("bin/bora"), bench.built("bench/numbered_lines.so")
    times: defaultdict[Fault, list[float]] = defaultdict(list)
    mixed: list[float] = []
    for index in bench.each_round("chaos"):
        for name in ("workers", "daemons", "machines", "rebalance", "network_mix"):
            try:
                results = run_scenario(name, program, topology, form, seed=index + 1)
            except NotPermitted as error:
                print(f"  {name}: skipped, since {error}", file=sys.stderr)
                results = run_scenario("mix", program, topology, form, seed=index + 1) if SCENARIOS[name].mixed else []
            if SCENARIOS[name].mixed:
                mixed.append(max(seconds for _, seconds in results))
                continue
            for fault, seconds in results:
                times[fault].append(seconds)

    for fault, (measure, bound) in measures(form).items():
        if times[fault]:
            yield Row(measure, "s", times[fault], (), None if bound is None else Target("under", bound))
    yield Row(f"Slowest recovery in a random mix of {form.mixed_faults} faults", "s", mixed, (), Target("under", 15))
