"""Failures that void a measurement."""


class BenchError(Exception):
    """The message is one sentence that names the cause."""


def expect_equal(what: str, values: dict[str, int]) -> None:
    """Fails unless everyone, by name, got the same value."""
    if len(set(values.values())) > 1:
        found = ", ".join(f"{who} has {value}" for who, value in values.items())
        raise BenchError(f"{what} differs: {found}")
