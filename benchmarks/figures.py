"""A measured figure, and how it is printed beside its baseline and its target."""

from dataclasses import dataclass

COLUMNS = "{:<66} {:>11}  {:<28} {:<17} {}"
HEADING = COLUMNS.format("WORK", "MEASURED", "BASELINE", "TARGET", "")


class MeasurementError(Exception):
    """A measurement could not be taken. The message says why."""


@dataclass(frozen=True)
class Baseline:
    """A named value that a figure is compared with."""

    name: str
    value: float | None  # None when it could not be measured


@dataclass(frozen=True)
class Measurement:
    """One measured value, with its baseline and target.

    The target is `at_most` in the figure's own unit, or `times` its baseline. With neither, it is for information only.
    """

    label: str
    value: float
    unit: str
    baseline: Baseline | None = None
    at_most: float | None = None
    max_ratio: float | None = None

    @property
    def verdict(self) -> str:
        """Return "met", "MISSED" or "unmeasured", or "" if there is no target."""
        limit = self.at_most
        if self.max_ratio is not None:
            if self.baseline is None or self.baseline.value is None:
                return "unmeasured"
            limit = self.max_ratio * self.baseline.value
        return "" if limit is None else "met" if self.value <= limit else "MISSED"

    def __str__(self) -> str:
        baseline_text = f"{self.baseline.name} {self._format_value(self.baseline.value)}" if self.baseline else ""
        target = "" if self.at_most is None else f"≤ {self._format_value(self.at_most)}"
        if self.max_ratio is not None:
            base = self.baseline.value if self.baseline else None
            target = f"≤ {self.max_ratio:g}×" + (f", is {self.value / base:.2f}×" if base else "")
        return COLUMNS.format(self.label, self._format_value(self.value), baseline_text, target, self.verdict).rstrip()

    def _format_value(self, value: float | None) -> str:
        if value is None:
            return "unmeasured"
        return f"{value:,.0f} {self.unit}".rstrip() if value >= 100 else f"{value:.3g} {self.unit}".rstrip()
