"""Times one query on every engine, and checks each answer."""

import statistics
import subprocess
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from bench import machine
from bench.engines import Answer, ColdEngine, Engine, PeerEngine, QueryError
from bench.peers.opening import Way
from bench.suite import Query
from harness.answers import Leeway, difference
from harness.proxy import Proxy

STARTUP_RUNS = 200
REPEATED_UP_TO_SECONDS = 10
SLOW_FACTOR = 5  # a rival that takes so many times the best peer's time is not worth many runs
PATIENCE_SECONDS = 2.0  # a further way is given up after this and twice the time of the best so far
IDLE_SHARE = 1 / 12  # of the machine's memory, which a rival may hold while others run


@dataclass
class Measurement:
    times: list[float] = field(default_factory=list)
    peak_bytes: int = 0  # above the engine's idle size
    requests: int = 0  # through the proxy, in the last run
    mode: str = ""  # of a rival's fastest way

    @property
    def seconds(self) -> float:
        return statistics.median(self.times)


@dataclass
class Outcome:
    """One query's measurements by engine. They count only if there is no `problem`."""

    query: str
    measurements: dict[str, Measurement]
    problem: str = ""
    left_out: dict[str, str] = field(default_factory=dict)  # why, for each rival that has no measurement
    floor_seconds: float | None = None


@dataclass
class _Turn:
    """An engine's part in one query. Its first run is untimed."""

    run: Callable[[], Answer]
    runs_left: int


class _Referee:
    """Holds a query's known answer, or else takes the first that it sees."""

    def __init__(self, query: Query) -> None:
        self._query = query
        self._first: Answer | None = None

    def check(self, answer: Answer, is_rival: bool) -> None:
        self._first = self._first or answer
        expected = self._first.rows if self._query.expected is None else self._query.expected
        leeway = Leeway(self._query.rounds_to, short_quotients=is_rival)
        if problem := difference(answer.rows, expected, self._query.order(self._first.names), leeway):
            raise WrongAnswerError(problem)


class WrongAnswerError(QueryError):
    pass


def _reason(error: QueryError) -> str:
    return f"{'disagrees' if isinstance(error, WrongAnswerError) else 'failed'}: {error}"


class Contest:
    """Engines by label. All must match a query's known answer, or else the first one of the last that is no rival.

    A rival is a peer that is only left out of a query in which it fails or disagrees.
    """

    def __init__(
        self,
        engines: Mapping[str, Engine],
        unchecked: Collection[str] = (),
        proxy: Proxy | None = None,
        rivals: Collection[str] = (),
    ) -> None:
        self.proxy = proxy
        self.engines = engines
        self.unchecked = unchecked
        self.rivals = {
            label: engine for label, engine in engines.items() if label in rivals and isinstance(engine, PeerEngine)
        }
        self.idle_bytes = {label: machine.resident_bytes(engine.pid) for label, engine in engines.items()}

    def measure(self, query: Query, repeats: int) -> Outcome:
        """One untimed round, then `repeats` timed ones. Engines take turns, so a slow spell costs them alike."""
        outcome = Outcome(query.name, {label: Measurement() for label in self.engines})
        referee = _Referee(query)
        turns: dict[str, _Turn] = {}
        peers_seconds: list[float] = []
        labels = [*(label for label in reversed(list(self.engines)) if label not in self.rivals), *self.rivals]
        for round_number in range(1 + repeats):
            for label in labels:
                if label in outcome.left_out:
                    continue
                measurement = outcome.measurements[label]
                try:
                    if not round_number:
                        turns[label] = self._begin(label, query, repeats, referee, measurement, peers_seconds)
                    self._take_turn(label, turns[label], referee, measurement, is_timed=round_number > 0)
                except QueryError as error:
                    if label not in self.rivals:
                        outcome.problem = f"{label} {_reason(error)}"
                        return outcome
                    outcome.left_out[label] = _reason(error)
                    del outcome.measurements[label]
                if self._holds_too_much(label):
                    self.rivals[label].restart()
        return outcome

    def _begin(
        self, label: str, query: Query, repeats: int, referee: _Referee, timed: Measurement, peers_seconds: list[float]
    ) -> _Turn:
        """The untimed run. If it is very long, that of a cold engine or a slow rival is the only one, and counts."""
        engine = self.engines[label]
        run: Callable[[], Answer] = partial(engine.run, query)
        if label in self.rivals:
            way, first = self._fastest_way(label, query, referee)
            run, timed.mode = partial(self.rivals[label].run_way, way), way.mode
        else:
            first = self._run(label, run, referee)
        timed.peak_bytes, timed.requests = first.peak_bytes, first.requests
        if isinstance(engine, PeerEngine):
            peers_seconds.append(first.seconds)
        is_slow = label in self.rivals and first.seconds > SLOW_FACTOR * min(peers_seconds)
        if (is_slow or isinstance(engine, ColdEngine)) and first.seconds > REPEATED_UP_TO_SECONDS:
            timed.times = first.times
            return _Turn(run, 0)
        return _Turn(run, 1 if is_slow else repeats)

    def _fastest_way(self, label: str, query: Query, referee: _Referee) -> tuple[Way, Measurement]:
        """Of those that give the right answer. The first to run pays for cold caches, so it gets a second try."""
        rival = self.rivals[label]
        ways = rival.ways(query)
        tried: dict[Way, Measurement] = {}
        errors: dict[Way, QueryError] = {}
        for way in [*ways, ways[0]] if len(ways) > 1 else ways:
            if way in errors or (way in tried and tried[way].seconds > REPEATED_UP_TO_SECONDS):
                continue
            patience = min((2 * each.seconds + PATIENCE_SECONDS for each in tried.values()), default=None)
            try:
                tried[way] = self._run(label, partial(rival.run_way, way, patience), referee)
            except QueryError as error:
                errors[way] = error
        if not tried:
            raise errors[ways[0]]
        return min(tried.items(), key=lambda entry: entry[1].seconds)

    def _take_turn(self, label: str, turn: _Turn, referee: _Referee, timed: Measurement, is_timed: bool) -> None:
        """A rival that holds much memory takes all of its runs at once, so that it can be restarted afterwards."""
        count = turn.runs_left if self._holds_too_much(label) else min(turn.runs_left, int(is_timed))
        for _ in range(count):
            one = self._run(label, turn.run, referee)
            timed.times += one.times
            timed.peak_bytes, timed.requests = max(timed.peak_bytes, one.peak_bytes), one.requests
        turn.runs_left -= count

    def _holds_too_much(self, label: str) -> bool:
        """So much that it might push the tables out of the page cache."""
        return (
            label in self.rivals
            and machine.resident_bytes(self.rivals[label].pid) > IDLE_SHARE * machine.memory_bytes()
        )

    def _run(self, label: str, run: Callable[[], Answer], referee: _Referee) -> Measurement:
        engine = self.engines[label]
        if isinstance(engine, ColdEngine):
            engine.renew()
        if self.proxy:
            self.proxy.clear_log()
        machine.reset_peak_memory(engine.pid)
        answer = run()
        requests = len(self.proxy.requests()) if self.proxy else 0
        peak_bytes = max(0, machine.peak_memory_bytes(engine.pid) - self.idle_bytes[label])
        if label not in self.unchecked:
            referee.check(answer, is_rival=label in self.rivals)
        return Measurement([answer.seconds], peak_bytes, requests)


def process_seconds(command: Sequence[str | Path]) -> float:
    """The median time of a whole process, from before its launch until it has been waited for."""
    times = []
    for _ in range(STARTUP_RUNS):
        start = time.perf_counter()
        subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, check=True)
        times.append(time.perf_counter() - start)
    return statistics.median(times)
