"""The verdict on leaks: whether a series, with one measure for each lap, stays flat."""

from dataclasses import dataclass, field
from statistics import median

LAPS = 12
EARLY = slice(3, 6)  # the laps before these fill pools, caches and ten minutes of charts
LATE = slice(9, 12)


@dataclass(frozen=True)
class Quantity:
    name: str
    allowance: float  # of growth
    from_start: bool = False  # the allowance is for the whole run, as that of a cache is


@dataclass
class Series:
    owner: str
    quantity: Quantity
    values: list[float] = field(default_factory=list)

    def early(self) -> float:
        return self.values[0] if self.quantity.from_start else median(self.values[EARLY])

    def late(self) -> float:
        return median(self.values[LATE])

    def is_flat(self) -> bool:
        return self.late() - self.early() <= self.quantity.allowance
