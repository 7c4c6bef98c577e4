"""Waiting for conditions."""

import time
from collections.abc import Callable
from typing import TypeVar

from harness.errors import BenchError

PATIENCE_SECONDS = 60.0  # it only has to tell a hang from a busy machine

Result = TypeVar("Result")


def wait_for(what: str, condition: Callable[[], Result | None], pause: float = 0.05) -> Result:
    """The first result that is true."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise BenchError(f"waited {PATIENCE_SECONDS:.0f} s in vain for {what}")
        time.sleep(pause)
    return result
