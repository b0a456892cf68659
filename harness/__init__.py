"""What the tests, the benchmarks and the demo share: a client of `skua`, warehouses, and comparison of answers."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
