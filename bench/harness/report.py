"""Measures, their targets, and the table that shows them."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import Literal

COMPARISONS = {"under": operator.lt, "at most": operator.le, "at least": operator.ge}


@dataclass(frozen=True)
class Target:
    comparison: Literal["under", "at most", "at least"]
    bound: float
    of_peer: bool = False  # the bound is on the ratio of Bora's figure to the peer's

    def is_met_by(self, figure: float) -> bool:
        return bool(COMPARISONS[self.comparison](figure, self.bound))


@dataclass(frozen=True)
class Row:
    measure: str
    unit: str
    bora: Sequence[float]  # one figure for each round
    peer: Sequence[float] = ()
    target: Target | None = None

    def ratios(self) -> list[float]:
        """One for each round, since the machine changes less within a round than between two."""
        return [ours / theirs for ours, theirs in zip(self.bora, self.peer) if theirs > 0]

    def ratio(self) -> float | None:
        return median(ratios) if (ratios := self.ratios()) else None

    def verdict(self) -> str:
        if self.target is None:
            return ""
        figure = self.ratio() if self.target.of_peer else median(self.bora)
        if figure is None:
            return "no peer"
        return "met" if self.target.is_met_by(figure) else "MISSED"

    def cells(self) -> list[str]:
        ratio, ratios = self.ratio(), self.ratios()
        return [
            self.measure,
            self._figure(self.bora),
            self._figure(self.peer),
            "" if ratio is None else f"{ratio:.3g}x",
            f"{min(ratios):.3g} to {max(ratios):.3g}" if len(ratios) > 1 else "",
            self._target(),
            self.verdict(),
        ]

    def _figure(self, values: Sequence[float]) -> str:
        if not values:
            return ""
        value = median(values)
        return f"{value:.0f} {self.unit}" if abs(value) >= 100 else f"{value:.3g} {self.unit}"

    def _target(self) -> str:
        if self.target is None:
            return ""
        unit = "x Flink" if self.target.of_peer else f" {self.unit}"
        return f"{self.target.comparison} {self.target.bound:g}{unit}"


def format_table(rows: Sequence[Row]) -> str:
    """Leaves out the columns that no row fills."""
    heading = ["Measure", "Bora", "Flink", "Ratio", "Its range", "Target", "Result"]
    columns = zip(heading, *(row.cells() for row in rows))
    return format_cells(list(zip(*(column for column in columns if any(column[1:])))))


def format_cells(lines: Sequence[Sequence[str]]) -> str:
    """Aligned for a terminal, and valid Markdown. The first line is the heading."""
    widths = [max(len(cell) for cell in column) for column in zip(*lines)]
    lines = [lines[0], ["-" * width for width in widths], *lines[1:]]
    return "\n".join(f"| {' | '.join(cell.ljust(width) for cell, width in zip(line, widths))} |" for line in lines)
