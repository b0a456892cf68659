"""What the tests and the benchmarks share: a client of `skua`, warehouses, and comparison of answers."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
