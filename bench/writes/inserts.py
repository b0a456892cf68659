"""Commits one row at a time, to see whether a table's history slows its next commit."""

from collections.abc import Callable, Sequence
from statistics import mean, median

from bench.engines import SKUA
from bench.writes.case import Conditions, Figure, scratch_folder
from bench.writes.checks import TABLE, check_table, checksum

INSERTS = 1000
EARLY = 10
EARLY_WINDOW = range(6, 16)
LATE_WINDOW_SIZE = 100  # by default manifests are merged once in so many commits, and the mean must hold that
TIME_TARGET = 3.0


def _insert_milliseconds(conditions: Conditions) -> dict[int, float]:
    """By the insert's number, from 1."""
    numbers = range(1, INSERTS + 1)
    with scratch_folder() as warehouse:
        with conditions.start_skua(warehouse) as skua:
            skua.execute(f"CREATE TABLE {TABLE} (id BIGINT, note TEXT)")
            times = {n: skua.execute(f"INSERT INTO {TABLE} VALUES ({n}, 'row {n}')").seconds * 1000 for n in numbers}
        check_table(SKUA, warehouse, checksum(f"(SELECT n, 'row ' || n FROM generate_series(1, {INSERTS}) AS t(n))"))
    return times


def measure(conditions: Conditions) -> list[Figure]:
    runs = [_insert_milliseconds(conditions) for _ in range(conditions.repeats)]

    def typical(summarize: Callable[[list[float]], float], numbers: Sequence[int]) -> float:
        return median(summarize([times[number] for number in numbers]) for times in runs)

    late_window = range(1, INSERTS + 1)[-LATE_WINDOW_SIZE:]
    late, early = (f"inserts {window[0]}-{window[-1]}" for window in (late_window, EARLY_WINDOW))
    return [
        Figure(
            f"ms of insert {INSERTS}", typical(sum, [INSERTS]), f"insert {EARLY}", typical(sum, [EARLY]), TIME_TARGET
        ),
        Figure(f"median ms of {late}", typical(median, late_window), early, typical(median, EARLY_WINDOW), TIME_TARGET),
        Figure(f"mean ms of {late}", typical(mean, late_window), early, typical(mean, EARLY_WINDOW), TIME_TARGET),
    ]
