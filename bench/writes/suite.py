"""Runs the chosen cases, and prints their figures as a Markdown table."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from bench.writes import inserts, load, merge, partitions
from bench.writes.case import Conditions, Figure
from bench.writes.checks import WrongResultError
from harness.client import StatementError

Cases = Mapping[str, Callable[[Conditions], list[Figure]]]

CASES: Cases = {
    "load-zstd": partial(load.measure, codec="zstd"),
    "load-snappy": partial(load.measure, codec="snappy"),
    "partitions": partitions.measure,
    "merge-cow": partial(merge.measure, mode=merge.COPY_ON_WRITE),
    "merge-mor": partial(merge.measure, mode=merge.MERGE_ON_READ),
    "inserts": inserts.measure,
}
_WIDTHS = {"case": 11, "figure": 31, "skua": 11, "against": 12, "which has": 13, "ratio": 6, "target": 19}


def cases_named(name: str, known: Cases = CASES) -> list[str]:
    """`load` stands for both of its forms, and so does `merge`."""
    return [case for case in known if name in (case, case.partition("-")[0])]


def _print_cells(*cells: str) -> None:
    padded = (cell.rjust(width) for cell, width in zip([*cells, *[""] * len(_WIDTHS)], _WIDTHS.values(), strict=False))
    print("| " + " | ".join(padded) + " |", flush=True)


def _number(value: float) -> str:
    return f"{value:,}" if isinstance(value, int) else f"{value:,.3f}"


def _comparison(figure: Figure) -> list[str]:
    if figure.reference is None or figure.target is None:
        return []
    ratio = figure.value / figure.reference
    verdict = f"at most {figure.target:g}: {'met' if ratio <= figure.target else 'MISSED'}"
    return [figure.against, _number(figure.reference), f"{ratio:.3f}", verdict]


def run(conditions: Conditions, cases: Sequence[str], known: Cases = CASES) -> bool:
    """Returns whether every case wrote the right rows. A missed target is only printed."""
    _print_cells(*_WIDTHS)
    _print_cells(*("-" * (width - 1) + ":" for width in _WIDTHS.values()))
    failed = []
    for case in cases:
        try:
            for figure in known[case](conditions):
                _print_cells(case, figure.name, _number(figure.value), *_comparison(figure))
        except (WrongResultError, StatementError) as error:
            _print_cells(case, " ".join(str(error).splitlines()))
            failed.append(case)
    print(f"\nFAILED: {', '.join(failed)}" if failed else "\nThe answers agree.")
    return not failed
