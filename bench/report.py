"""Prints measurements as a Markdown table, a row at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import geometric_mean

from bench.measure import Outcome

MEBIBYTE = 1 << 20


@dataclass(frozen=True)
class Ratio:
    """One engine's time over another's."""

    heading: str
    numerator: str
    denominator: str

    def of(self, seconds: Mapping[str, float]) -> float:
        return seconds[self.numerator] / seconds[self.denominator]


def seconds_by_engine(outcome: Outcome) -> dict[str, float]:
    return {label: measurement.seconds for label, measurement in outcome.measurements.items()}


@dataclass
class Report:
    labels: Sequence[str]
    ratios: Sequence[Ratio]
    counts_requests: bool = False
    outcomes: list[Outcome] = field(default_factory=list)

    @property
    def valid(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if not outcome.problem]

    @property
    def _headings(self) -> list[str]:
        times, memory, requests = ([f"{label} {unit}" for label in self.labels] for unit in ("ms", "MiB", "requests"))
        ratios = [ratio.heading for ratio in self.ratios]
        return ["query".rjust(10), *times, *ratios, *memory, *(requests if self.counts_requests else [])]

    def print_heading(self) -> None:
        self._print_cells(self._headings)
        self._print_cells(["-" * (len(heading) - 1) + ":" for heading in self._headings])

    def add(self, outcome: Outcome) -> None:
        self.outcomes.append(outcome)
        if outcome.problem:
            self._print_cells([outcome.query, outcome.problem])
        else:
            cells = [outcome.measurements[label] for label in self.labels]
            costs = [f"{cell.peak_bytes / MEBIBYTE:.0f}" for cell in cells] + [str(cell.requests) for cell in cells]
            self._print_row(outcome.query, seconds_by_engine(outcome), costs)

    def print_summary(self, idle_bytes: Mapping[str, int], knows_answers: bool) -> None:
        if self.valid:
            self._print_totals(idle_bytes)
        if failed := [outcome.query for outcome in self.outcomes if outcome.problem]:
            print(f"FAILED, and left out of all figures: {', '.join(failed)}")
        elif knows_answers or len(self.labels) > 1:
            print("The answers agree.")
        else:
            print("With one engine, the answers are not checked.")

    def _print_totals(self, idle_bytes: Mapping[str, int]) -> None:
        columns = {label: [outcome.measurements[label] for outcome in self.valid] for label in self.labels}
        peaks = {label: max(cell.peak_bytes for cell in cells) for label, cells in columns.items()}
        self._print_row("total", {label: sum(cell.seconds for cell in cells) for label, cells in columns.items()})
        means = {label: geometric_mean(cell.seconds for cell in cells) for label, cells in columns.items()}
        self._print_row("geomean", means)
        print()
        for ratio in self.ratios:
            each = sorted((ratio.of(seconds_by_engine(outcome)), outcome.query) for outcome in self.valid)
            ends = (f"{value:.2f} (query {query})" for value, query in (each[0], each[-1]))
            print(f"{ratio.heading}: geomean {ratio.of(means):.2f}, from {' to '.join(ends)}")
        for label in self.labels:
            idle = idle_bytes[label] / MEBIBYTE
            print(f"Peak memory of {label}: {peaks[label] / MEBIBYTE:.0f} MiB above an idle {idle:.0f} MiB")

    def _print_row(self, name: str, seconds: Mapping[str, float], costs: Sequence[str] = ()) -> None:
        times = [f"{seconds[label] * 1000:.{2 if seconds[label] < 0.01 else 1}f}" for label in self.labels]
        ratios = [f"{ratio.of(seconds):.2f}" for ratio in self.ratios]
        self._print_cells([name, *times, *ratios, *(costs or [""] * len(self._headings))])

    def _print_cells(self, cells: Sequence[str]) -> None:
        padded = (cell.rjust(len(heading)) for cell, heading in zip(cells, self._headings, strict=False))
        print("| " + " | ".join(padded) + " |", flush=True)
