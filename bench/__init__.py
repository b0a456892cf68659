"""Benchmarks: suites (data and queries), engines (worker processes), and the driver that compares them."""

import os
from pathlib import Path


def data_folder() -> Path:
    """Where generated data is kept between runs."""
    return Path(os.environ.get("SKUA_BENCH_DATA") or Path(__file__).parent / "data").resolve()
