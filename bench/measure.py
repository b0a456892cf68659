"""Times one query on every engine, and checks each answer."""

import statistics
import subprocess
import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from bench.engines import Answer, Engine, QueryError, peak_memory_bytes, reset_peak_memory
from bench.suite import Query
from harness.answers import difference

STARTUP_RUNS = 200


@dataclass
class Measurement:
    times: list[float] = field(default_factory=list)
    peak_bytes: int = 0  # above the engine's idle size

    @property
    def seconds(self) -> float:
        return statistics.median(self.times)


@dataclass
class Outcome:
    """One query's measurements by engine. They count only if there is no `problem`."""

    query: str
    measurements: dict[str, Measurement]
    problem: str = ""


class Contest:
    """Engines by label. The last one's first answer to each query is what all others must match."""

    def __init__(self, engines: Mapping[str, Engine], unchecked: Collection[str] = ()) -> None:
        self.engines = engines
        self.unchecked = unchecked
        self.idle_bytes = {}
        for label, engine in engines.items():
            reset_peak_memory(engine.pid)
            self.idle_bytes[label] = peak_memory_bytes(engine.pid)

    def measure(self, query: Query, repeats: int) -> Outcome:
        """One untimed round, then `repeats` timed ones. Engines take turns, so a slow spell costs them alike."""
        outcome = Outcome(query.name, {label: Measurement() for label in self.engines})
        expected: Answer | None = None
        for round_number in range(1 + repeats):
            for label in reversed(list(self.engines)):
                try:
                    answer = self._run(label, query, outcome.measurements[label])
                except QueryError as error:
                    outcome.problem = f"{label} failed: {error}"
                    return outcome
                if label not in self.unchecked:
                    expected = expected or answer
                    if problem := difference(answer.rows, expected.rows, query.order(expected.names)):
                        outcome.problem = f"{label} disagrees: {problem}"
                        return outcome
                if round_number:
                    outcome.measurements[label].times.append(answer.seconds)
        return outcome

    def _run(self, label: str, query: Query, measurement: Measurement) -> Answer:
        engine = self.engines[label]
        reset_peak_memory(engine.pid)
        answer = engine.run(query)
        measurement.peak_bytes = max(measurement.peak_bytes, peak_memory_bytes(engine.pid) - self.idle_bytes[label])
        return answer


def process_seconds(command: Sequence[str | Path]) -> float:
    """The median time of a whole process, from before its launch until it has been waited for."""
    times = []
    for _ in range(STARTUP_RUNS):
        start = time.perf_counter()
        subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, check=True)
        times.append(time.perf_counter() - start)
    return statistics.median(times)
