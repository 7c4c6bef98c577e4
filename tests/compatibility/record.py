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
    for name, write in samples.WRITERS.items():
        archive = HERE / release / "stored" / f"{name}.tar.xz"
        if not archive.exists():
            write(release, archive)
    Record("frozen").add(frozen_files())

    with workspace(release) as space:
        facts = {*interface.command_facts(space), *interface.key_facts(space)}
        cluster = interface.Cluster(space)
        cluster.look()
        time.sleep(10)  # for the figures
        # Only what is there every time can be relied on.
        Record("interface").add(facts | (cluster.look() & cluster.look() & cluster.look()) | cluster.act())

    record, toolchain = Record(f"abi-{abi.version()}"), f"toolchain {abi.toolchain()}"
    assert toolchain in record.facts or not record.facts, f"{record.path.name} is not of the {toolchain}"
    record.add({toolchain, *abi.facts()})
    Record("names").add(abi.names())


if __name__ == "__main__":
    main()
