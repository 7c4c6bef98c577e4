"""Rounds of submit and kill. Each uploads a resource of its own, and its output is checked too."""

import random

from soaks.jobs import Copy, Count, Job, RocksDbCount, Windows
from soaks.site import Site
from testbed.cluster import CommandFailed

KINDS: list[type[Job]] = [Copy, Count, RocksDbCount, Windows]
LINES = 220
RESOURCE_BYTES = 256 << 10
NO_SUCH_TOPOLOGY = 3


class Rounds:
    def __init__(self, site: Site, seed: int) -> None:
        self._site = site
        self._seed = seed
        self.done = 0
        self.refused = 0
        self.under_elder = 0

    def play(self) -> None:
        """A fault may make a submit or a kill fail. Then the topology is removed, and the round is played again."""
        site = self._site
        while True:
            choices = random.Random(f"{self._seed} round {self.done}")
            # Some names come again, as when users deploy. The rest are new, so that what is kept by name would grow.
            name = f"round-{self.done}" if self.done % 2 else f"again-{self.done % 7}"
            job = site.make_job(choices.choice(KINDS), name, choices.randint(1, 2))
            began = site.age()
            try:
                self._submit_and_kill(job, choices)
                break
            except CommandFailed as error:
                site.pause(0)
                if not site.disturbed_since(began):
                    raise
                site.note(f"{job.name} is refused: {error}")
                self.refused += 1
                site.until(lambda: self._remove(job))
                site.remove_job(job)
                site.pause(1)
        site.remove_job(job)
        self.done += 1
        self.under_elder += site.cluster.leads(site.cluster.nimbuses[0])

    def _submit_and_kill(self, job: Job, choices: random.Random) -> None:
        site = self._site
        job.feed(LINES)
        ballast = job.input.with_name("ballast")
        ballast.write_bytes(choices.randbytes(RESOURCE_BYTES))
        site.note(f"submit {job.name}, a {type(job).__name__} on {job.workers} workers")
        site.cluster.bora("submit", "--resource", ballast, *job.submission(site.library, site.state))
        site.catch_up(job, job.fed)
        site.cluster.bora("kill", job.name, *choices.choice([(), ("-w", 0)]))
        job.collect()

    def _remove(self, job: Job) -> None:
        try:
            self._site.cluster.bora("kill", job.name, "-w", 0)
        except CommandFailed as error:
            if error.status != NO_SUCH_TOPOLOGY:
                raise
