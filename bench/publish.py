"""Turns runs that `python -m bench --save` wrote into a Markdown table and a chart."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from bench import chart, saved
from bench.engines import SKUA
from bench.lineup import DUCKDB, SPEED_UP
from bench.machine import MEBIBYTE
from bench.ratios import FASTEST, fastest_peer, over
from bench.saved import Run

_NAMES = {SKUA: "Skua", DUCKDB: "DuckDB", "clickhouse": "ClickHouse", "polars": "Polars", "datafusion": "DataFusion"}


def _name(label: str) -> str:
    return _NAMES.get(label, label)


def _peers(runs: Sequence[Run]) -> list[str]:
    return list(dict.fromkeys(peer for run in runs for peer in run.peers))


def _geomean(run: Run, peer: str) -> str:
    ratio = over(SKUA, peer)
    count = len(ratio.each(run.times))
    if not count:
        return ""
    return f"{ratio.geomean(run.times):.2f}" + (f" ({count})" if count < len(run.valid) else "")


def _worst(run: Run) -> str:
    each = over(SKUA, FASTEST).each(run.times)
    if not each:
        return ""
    query = max(each, key=each.__getitem__)
    return f"{each[query]:.2f}: `{query}`, {_name(fastest_peer(run.times[query], run.peers) or '')}"


def _peak_mebibytes(run: Run, label: str) -> str:
    peaks = [outcome.measurements[label].peak_bytes for outcome in run.valid if label in outcome.measurements]
    return f"{max(peaks) / MEBIBYTE:,.0f}" if peaks else "-"


def _row(run: Run, peers: Sequence[str]) -> list[str]:
    failed = len(run.outcomes) - len(run.valid)
    speed_up = SPEED_UP.geomean(run.times)
    return [
        run.title,
        str(len(run.valid)) + (f", and {failed} FAILED" if failed else ""),
        *(_geomean(run, peer) for peer in [*peers, FASTEST]),
        _worst(run),
        f"{_peak_mebibytes(run, SKUA)}, {_peak_mebibytes(run, DUCKDB)}",
        f"{speed_up:.2f}" if speed_up else "",
    ]


def table(runs: Sequence[Run]) -> str:
    peers = _peers(runs)
    ends = ["Each query's fastest", "The worst query", "Peak MiB: Skua, DuckDB", "Speed-up over one thread"]
    headings = ["Skua's time over", "Queries", *map(_name, peers), *ends]
    rows = [headings, ["---", *["---:"] * (len(headings) - 1)], *(_row(run, peers) for run in runs)]
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in rows)


def conditions(runs: Sequence[Run]) -> list[str]:
    """The versions, and the hardware."""
    versions = dict.fromkeys(
        run.versions[label].replace(label, _name(label), 1)
        for run in runs
        for label in [SKUA, *run.peers]
        if label in run.versions
    )
    return [", ".join(versions), "; ".join(dict.fromkeys(run.hardware for run in runs))]


def _absences(run: Run) -> str:
    missed = {peer: [outcome.query for outcome in run.valid if peer in outcome.left_out] for peer in run.peers}
    return "; ".join(f"{_name(peer)} {', '.join(queries)}" for peer, queries in missed.items() if queries)


def markdown(runs: Sequence[Run]) -> str:
    lines = [table(runs), "", ". ".join(conditions(runs)) + "."]
    if absences := [f"- {run.title}: {absent}" for run in runs if (absent := _absences(run))]:
        lines += [
            "",
            "A count in brackets is of the queries that the peer ran. It was left out of these:",
            "",
            *absences,
        ]
    return "\n".join([*lines, "", *(f"    {command}" for command in dict.fromkeys(run.command for run in runs))])


def svg(runs: Sequence[Run]) -> str:
    groups = [
        (run.title, {_name(peer): ratio for peer in run.peers if (ratio := over(SKUA, peer).geomean(run.times))})
        for run in runs
    ]
    return chart.draw("Skua's time over each peer's (geometric mean; shorter is better)", groups, conditions(runs))


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.publish", description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="write the chart there, as SVG")
    options = parser.parse_args()
    try:
        runs = [run for path in options.files for run in saved.load(path)]
        if options.chart:
            options.chart.write_text(svg(runs), encoding="utf-8")
    except (saved.FormatError, OSError) as error:
        parser.error(str(error))
    print(markdown(runs))
    return 0


if __name__ == "__main__":
    sys.exit(main())
