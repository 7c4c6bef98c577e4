"""Adds today's facts to records/, and writes the samples that the latest release's folder lacks.

Nothing is ever taken out, so this cannot make a broken promise pass.
"""

import time

import abi
import interface
import samples
from records import Record, frozen_files
from workspace import HERE, RELEASES, workspace


def main() -> None:
    release = RELEASES[-1]
    for job in [*samples.JOBS, samples.FOLLOWER, "cluster"]:
        archive = HERE / release / "stored" / f"{job}.tar.xz"
        if not archive.exists():
            samples.write_cluster(release, archive) if job == "cluster" else samples.write_run(release, job, archive)
    Record("frozen").add(frozen_files())

    with workspace(release) as space:
        facts = {*interface.command_facts(space), *interface.key_facts(space)}
        cluster = interface.Cluster(space)
        cluster.look()
        time.sleep(10)  # for the figures
        # Only what is there every time can be relied on.
        Record("interface").add(facts | (cluster.look() & cluster.look() & cluster.look()) | cluster.act())

    Record(f"abi-{abi.version()}").add({f"toolchain {abi.toolchain()}", *abi.facts()})


if __name__ == "__main__":
    main()
