"""Queries whose state outgrows the memory limit."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from bench import generated
from bench.engines import SKUA
from bench.lineup import Entrant, Lineup
from bench.ratios import over
from bench.suite import Query, Suite
from bench.tpch import suite as tpch
from harness import duck
from harness.sql import quote_text

ROWS = 100_000_000
LIMIT_BYTES = 2_000_000_000
PAGED_ROWS = 2_000_000
TPCH_LIMIT_BYTES = 512_000_000
UNLIMITED = "unlimited"
_PRIME = 2_654_435_761  # multiples of it visit every remainder of a smaller number once


def _events(row_count: int) -> str:
    """`id` and `parent` each hold every row's number once, and each `account` has two rows, far apart."""

    def write(folder: Path) -> None:
        with duck.connect() as connection:
            connection.execute(f"""
                COPY (SELECT n AS id, n * {_PRIME} % {row_count} AS parent,
                          (hash(n * {_PRIME} % {row_count // 2}) >> 1)::BIGINT AS account,
                          (hash(n) % 1000000)::BIGINT AS amount
                      FROM range({row_count}) AS numbers(n))
                TO {quote_text(str(folder / "events.parquet"))} (COMPRESSION zstd)""")

    return f"read_parquet({quote_text(str(generated(f'events-{row_count}', write) / 'events.parquet'))})"


def load(scale: float, seed: int) -> Suite:
    """`scale` multiplies the rows and the limit. Results are small, so that printing them does not count."""
    rows, paged_rows = (round(count * scale / 2) * 2 for count in (ROWS, PAGED_ROWS))
    events, few_events = _events(rows), _events(paged_rows)
    totals = "SELECT account, count(*) AS events, sum(amount) AS total FROM {} GROUP BY account"
    texts = {
        "aggregate": f"SELECT count(*), sum(events * total), max(total), min(account) FROM ({totals.format(events)})",
        "join": f"""SELECT count(*), sum(child.amount * parent.amount), max(child.account - parent.account)
            FROM {events} AS child JOIN {events} AS parent ON child.parent = parent.id""",
        "sort": f"SELECT account, id, amount FROM {events} ORDER BY account, id OFFSET {rows - 100}",
        "window": f"""SELECT count(*), sum(running) FROM
            (SELECT sum(amount) OVER (PARTITION BY account ORDER BY id) AS running FROM {events})""",
        "last-page": f"""{totals.format(few_events)}
            ORDER BY total DESC, account LIMIT 100 OFFSET {paged_rows // 2 - 100}""",
    }
    sorted_by = {"sort": (0, 1), "last-page": (2, 0)}
    queries = [Query(name, text, text, sorted_by.get(name, ())) for name, text in texts.items()]
    limit_bytes = round(LIMIT_BYTES * scale)
    title = f"{rows:,} rows in {limit_bytes / 1e6:,.0f} MB"
    return Suite(title, None, None, {}, queries, memory_limit_bytes=limit_bytes)


@contextmanager
def stage_tpch(scale: float, seed: int) -> Iterator[Lineup]:
    """Skua with little memory, against Skua with the default."""
    suite = tpch.load(scale, seed)
    limited = replace(suite, title=f"{suite.title} in 512 MB", memory_limit_bytes=TPCH_LIMIT_BYTES)
    yield Lineup({SKUA: Entrant(SKUA, limited), UNLIMITED: Entrant(SKUA, suite)}, [over(SKUA, UNLIMITED)])
