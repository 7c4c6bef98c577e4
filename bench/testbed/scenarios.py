"""Rows of faults. Each row runs on a cluster of its own, and no line may be lost in it."""

import random
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from testbed import faults
from testbed.cluster import Shape, Timeouts, running_cluster
from testbed.faults import Trial
from testbed.flow import Flow

Fault = Callable[[Trial], float]


@dataclass(frozen=True)
class Form:
    timeouts: Timeouts
    outage_seconds: int
    mixed_faults: int
    lines: int  # enough to outlast the faults, at about a thousand a second


FULL = Form(Timeouts(), outage_seconds=60, mixed_faults=12, lines=600_000)
SHORT = Form(Timeouts(session=2, orphan=3), outage_seconds=4, mixed_faults=4, lines=150_000)


@dataclass(frozen=True)
class Scenario:
    shape: Shape
    faults: Sequence[Fault]
    mixed: bool = False  # a random choice of them, in a random order


WORKERS = [faults.kill_worker, faults.kill_spout_worker]
DAEMONS = [faults.kill_supervisor, faults.kill_nimbus, faults.kill_zookeeper_node, faults.stop_zookeeper]
MACHINES = [faults.lose_machine, faults.freeze_machine, faults.cut_off_machine, faults.cut_link]
REBALANCES = [faults.rebalance, faults.rebalance, faults.rebalance_and_kill_nimbus]

SCENARIOS = {
    "workers": Scenario(Shape(), WORKERS),
    "daemons": Scenario(Shape(zookeepers=3, nimbuses=2), DAEMONS),
    "machines": Scenario(Shape(namespaces=True), MACHINES),
    "rebalance": Scenario(Shape(nimbuses=2, machines=5), REBALANCES),
    "mix": Scenario(
        Shape(zookeepers=3, nimbuses=2, machines=5), [*WORKERS, *DAEMONS, *REBALANCES, faults.freeze_machine], True
    ),
    "network_mix": Scenario(
        Shape(zookeepers=3, nimbuses=2, machines=5, namespaces=True), [*WORKERS, *DAEMONS, *REBALANCES, *MACHINES], True
    ),
}


def run_scenario(name: str, program: Path, topology: Path, form: Form, seed: int) -> list[tuple[Fault, float]]:
    """Each fault that was applied, with its time. Raises `NotPermitted` before it starts anything."""
    scenario = SCENARIOS[name]
    choices = random.Random(seed)
    planned = scenario.faults
    outage = form.outage_seconds
    if scenario.mixed:
        planned = choices.choices(planned, k=form.mixed_faults)
        outage = min(outage, 2 * form.timeouts.session)

    times = []
    with running_cluster(program, replace(scenario.shape, timeouts=form.timeouts)) as cluster:
        flow = Flow(cluster, topology, form.lines)
        trial = Trial(flow, choices, outage)
        flow.await_lines()
        for fault in planned:
            print(f"  {name}, seed {seed}: {fault.__name__} ... ", end="", file=sys.stderr, flush=True)
            times.append((fault, fault(trial)))
            print(f"{times[-1][1]:.2f} s", file=sys.stderr)
            cluster.check_daemons()
        flow.finish()
        print(f"  {name}: {form.lines} lines, none lost, {flow.duplicates()} duplicates", file=sys.stderr)
    return times
