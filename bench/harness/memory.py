"""The targets for memory, and what "flat" means."""

from collections.abc import Sequence

from harness.process import Sample
from harness.report import Target

PEAK = Target("under", 64)
FLAT = Target("under", 2)


def growth_mb(samples: Sequence[Sample]) -> float:
    """How far resident memory rose in the second half of a run, above its most in the first."""
    half = (len(samples) + 1) // 2
    resident = [sample.resident_mb for sample in samples]
    return max(resident, default=0) - max(resident[:half], default=0)
