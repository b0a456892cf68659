"""Runs queries on the example warehouse, and shows each one's result, its time and what it skipped."""

import argparse
import os
import shlex
import sys
import textwrap
from pathlib import Path

from harness import ROOT, client
from scripts.demo import warehouse as example

QUERIES = {
    "Every ride, with exact decimal sums": """
        SELECT bike, count(*) AS rides, sum(fare) AS revenue, max(minutes) AS longest
        FROM rides GROUP BY bike ORDER BY revenue DESC""",
    "One week: the table's partitions rule out the other months": """
        SELECT CAST(started_at AS DATE) AS day, count(*) AS rides, sum(fare) AS revenue
        FROM rides WHERE started_at >= DATE '2025-07-07' AND started_at < DATE '2025-07-07' + INTERVAL '7' DAY
        GROUP BY day ORDER BY day""",
    "One ride: each file's bounds on ride_id rule out the other files": """
        SELECT ride_id, started_at, bike, minutes, fare FROM rides WHERE ride_id = 12345""",
    "A join: the keys of the matching stations filter the rides as they are read": """
        SELECT s.name, count(*) AS rides, sum(r.fare) AS revenue
        FROM rides r JOIN stations s USING (station_id)
        WHERE s.district = 'Harbour' AND r.started_at >= DATE '2025-10-01'
        GROUP BY s.name ORDER BY revenue DESC LIMIT 5""",
    "A correlated subquery: riders whose ride took over three times their own average": """
        SELECT bike, count(DISTINCT rider_id) AS riders
        FROM rides r
        WHERE started_at >= DATE '2025-12-24'
          AND minutes > 3 * (SELECT avg(minutes) FROM rides WHERE rider_id = r.rider_id)
        GROUP BY bike ORDER BY bike""",
}


def show(warehouse: Path, title: str, sql: str) -> None:
    done = client.run("-w", warehouse, "--timer", "-c", sql)
    print(f"\n-- {title}\n{sql};\n{done.stdout}{done.stderr}", end="")
    if done.returncode:
        sys.exit(done.returncode)
    with client.Session(warehouse) as session:
        totals = session.totals(sql)
    levels = {
        "manifests": (totals["manifests_skipped"], totals["manifests_read"]),
        "files": (totals["files_skipped"], totals["files_scanned"]),
        "row groups": (totals["row_groups_skipped"], totals["row_groups_scanned"]),
    }
    skipped = ", ".join(f"{passed} of {passed + opened} {level}" for level, (passed, opened) in levels.items())
    print(f"Skipped {skipped}; read {totals['bytes_read'] / 1e6:.2f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.demo", description=__doc__)
    parser.add_argument("--rides", type=int, default=3_000_000, help="rows of the large table (default: %(default)s)")
    parser.add_argument("--folder", type=Path, default=ROOT / "build", help="where to write the warehouse `demo`")
    arguments = parser.parse_args()
    warehouse = arguments.folder / "demo"

    print(f"Writing {arguments.rides:,} bicycle rides with PyIceberg, partitioned by month", flush=True)
    try:
        example.build(warehouse, arguments.rides)
    except FileExistsError:
        parser.error(f'"{warehouse}" exists, and the demo did not write it')
    for title, sql in QUERIES.items():
        show(warehouse, title, textwrap.dedent(sql).strip())
    shell = shlex.join([os.path.relpath(client.program()), "-w", os.path.relpath(warehouse)])
    print(f"\nTry your own queries on `rides` and `stations`:\n    {shell}")


if __name__ == "__main__":
    main()
