"""Failures that void a measurement."""

import signal
import sys
from collections.abc import Callable


class BenchError(Exception):
    """The message is one sentence that names the cause."""


class NotPermitted(BenchError):
    """This user cannot make namespaces, or lacks the tools."""


def expect_equal(what: str, values: dict[str, int]) -> None:
    """Fails unless everyone, by name, got the same value."""
    if len(set(values.values())) > 1:
        found = ", ".join(f"{who} has {value}" for who, value in values.items())
        raise BenchError(f"{what} differs: {found}")


def exit_status_of(name: str, work: Callable[[], object]) -> int:
    """Runs the whole of a command's work. CTest takes 77 for a skip."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, signal.default_int_handler)  # unwinding ends the children
    try:
        work()
    except NotPermitted as error:
        print(f"{name}: skipped, since {error}", file=sys.stderr)
        return 77
    except BenchError as error:
        print(f"{name}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
