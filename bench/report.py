"""Prints measurements as a Markdown table, a row at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import geometric_mean

from bench.machine import MEBIBYTE
from bench.measure import Outcome
from bench.ratios import FASTEST, Ratio, Times, fastest_peer, with_fastest

FLOOR = "floor"
_ABSENT = "-"
_REASON_LENGTH = 200


@dataclass
class Report:
    labels: Sequence[str]
    ratios: Sequence[Ratio]
    peers: Sequence[str] = ()  # of which the fastest is picked
    has_floor: bool = False
    counts_requests: bool = False
    name_width: int = 0
    outcomes: list[Outcome] = field(default_factory=list)

    @property
    def valid(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if not outcome.problem]

    @property
    def times(self) -> Times:
        return {outcome.query: self._seconds(outcome) for outcome in self.valid}

    def _seconds(self, outcome: Outcome) -> dict[str, float]:
        seconds = {label: measurement.seconds for label, measurement in outcome.measurements.items()}
        floor = {} if outcome.floor_seconds is None else {FLOOR: outcome.floor_seconds}
        return with_fastest(seconds, self.peers) | floor

    @property
    def _timed(self) -> list[str]:
        return [*self.labels, *([FLOOR] if self.has_floor else [])]

    @property
    def _headings(self) -> list[str]:
        memory, requests = ([f"{label} {unit}" for label in self.labels] for unit in ("MiB", "requests"))
        return [
            "query".rjust(max(10, self.name_width)),
            *(f"{label} ms" for label in self._timed),
            *(ratio.heading for ratio in self.ratios if ratio.has_column),
            *memory,
            *(requests if self.counts_requests else []),
        ]

    def print_heading(self) -> None:
        self._print_cells(self._headings)
        self._print_cells(["-" * (len(heading) - 1) + ":" for heading in self._headings])

    def add(self, outcome: Outcome) -> None:
        self.outcomes.append(outcome)
        if outcome.problem:
            self._print_cells([outcome.query, outcome.problem])
        else:
            cells = [outcome.measurements.get(label) for label in self.labels]
            memory = [f"{cell.peak_bytes / MEBIBYTE:.0f}" if cell else _ABSENT for cell in cells]
            requests = [str(cell.requests) if cell else _ABSENT for cell in cells]
            self._print_row(outcome.query, self._seconds(outcome), memory + requests)

    def print_summary(self, idle_bytes: Mapping[str, int], knows_answers: bool) -> None:
        if self.valid:
            self._print_totals()
            print()
            for ratio in self.ratios:
                self._print_ratio(ratio)
            self._print_memory(idle_bytes)
        left_out = [(label, outcome.query, why) for outcome in self.valid for label, why in outcome.left_out.items()]
        for label, query, reason in sorted(left_out, key=lambda entry: entry[0]):
            print(f"{label} is left out of query {query}: {' '.join(reason.split())[:_REASON_LENGTH]}")
        if failed := [outcome.query for outcome in self.outcomes if outcome.problem]:
            print(f"FAILED, and left out of all figures: {', '.join(failed)}")
        elif knows_answers or all(len(outcome.measurements) > 1 for outcome in self.valid):
            print("The answers agree.")
        else:
            print("With one engine, the answers are not checked.")

    def _print_totals(self) -> None:
        """Only of the engines that ran every query."""
        rows = list(self.times.values())
        columns = {label: [row[label] for row in rows] for label in rows[0] if all(label in row for row in rows)}
        self._print_row("total", {label: sum(column) for label, column in columns.items()})
        self._print_row("geomean", {label: geometric_mean(column) for label, column in columns.items() if all(column)})

    def _print_ratio(self, ratio: Ratio) -> None:
        times = self.times
        each = sorted((value, query) for query, value in ratio.each(times).items())
        if not each:
            return

        def end(value: float, query: str) -> str:
            peer = f", against {fastest_peer(times[query], self.peers)}" if ratio.denominator == FASTEST else ""
            return f"{value:.2f} (query {query}{peer})"

        share = f" over {len(each)} of {len(times)} queries" if len(each) < len(times) else ""
        print(f"{ratio.heading}: geomean {ratio.geomean(times):.2f}{share}, from {end(*each[0])} to {end(*each[-1])}")

    def _print_memory(self, idle_bytes: Mapping[str, int]) -> None:
        for label in self.labels:
            if peaks := [each.measurements[label].peak_bytes for each in self.valid if label in each.measurements]:
                idle = idle_bytes[label] / MEBIBYTE
                print(f"Peak memory of {label}: {max(peaks) / MEBIBYTE:.0f} MiB above an idle {idle:.0f} MiB")

    def _print_row(self, name: str, seconds: Mapping[str, float], costs: Sequence[str] = ()) -> None:
        times = [_milliseconds(seconds[label]) if label in seconds else _ABSENT for label in self._timed]
        values = [ratio.of(seconds) for ratio in self.ratios if ratio.has_column]
        ratios = [_ABSENT if value is None else f"{value:.2f}" for value in values]
        self._print_cells([name, *times, *ratios, *(costs or [""] * len(self._headings))])

    def _print_cells(self, cells: Sequence[str]) -> None:
        padded = (cell.rjust(len(heading)) for cell, heading in zip(cells, self._headings, strict=False))
        print("| " + " | ".join(padded) + " |", flush=True)


def _milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:.{2 if seconds < 0.01 else 1}f}"
