"""Builds a TPC-H warehouse: tpchgen-cli generates the rows, and PyIceberg writes them with its defaults.

Large tables are appended in parts, one snapshot each. That bounds memory, and an interrupted build goes on
from the first part that has no snapshot.
"""

import argparse
import math
import shutil
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.catalog import Catalog

from bench import generated
from harness.warehouse import open_catalog

NAMESPACE = "tpch"
ROWS_PER_PART = 6_000_000
ROWS_PER_SCALE = {
    "region": 0,
    "nation": 0,
    "supplier": 10_000,
    "customer": 150_000,
    "part": 200_000,
    "partsupp": 800_000,
    "orders": 1_500_000,
    "lineitem": 6_000_000,
}


def build(scale: float) -> Path:
    """Returns the warehouse for the scale factor, after writing whatever it lacks."""
    return generated(f"tpch-sf{scale:g}", lambda warehouse: _write_missing_parts(scale, warehouse))


def _write_missing_parts(scale: float, warehouse: Path) -> None:
    print(f"Building TPC-H at scale {scale:g} in {warehouse}", file=sys.stderr)
    staging = warehouse / "staging"
    with open_catalog(warehouse) as catalog:
        catalog.create_namespace_if_not_exists(NAMESPACE)
        for (parts, part), tables in _missing_parts(catalog, scale).items():
            _generate(scale, tables, parts, part, staging)
            for name in tables:
                rows = _read_generated(staging / name)
                catalog.create_table_if_not_exists((NAMESPACE, name), rows.schema).append(rows)
                print(f"  {name} {part}/{parts}: {rows.num_rows:,} rows", file=sys.stderr)
    shutil.rmtree(staging, ignore_errors=True)


def _missing_parts(catalog: Catalog, scale: float) -> dict[tuple[int, int], list[str]]:
    """The tables that lack each (part count, part). They share one run of the generator, which is slow to start."""
    missing: dict[tuple[int, int], list[str]] = {}
    for name, rows in ROWS_PER_SCALE.items():
        parts = max(1, math.ceil(rows * scale / ROWS_PER_PART))
        identifier = (NAMESPACE, name)
        written = len(catalog.load_table(identifier).snapshots()) if catalog.table_exists(identifier) else 0
        for part in range(written + 1, parts + 1):
            missing.setdefault((parts, part), []).append(name)
    return dict(sorted(missing.items()))


def _generate(scale: float, tables: list[str], parts: int, part: int, staging: Path) -> None:
    shutil.rmtree(staging, ignore_errors=True)
    generator = Path(sys.executable).with_name("tpchgen-cli")
    options = {
        "scale-factor": f"{scale:g}",
        "tables": ",".join(tables),
        "parts": parts,
        "part": part,
        "output-dir": staging,
        "field-ids": "false",
    }
    flags = [f"--{name}={value}" for name, value in options.items()]
    subprocess.run([str(generator), "parquet", "--quiet", *flags], check=True)


def _read_generated(folder: Path) -> pa.Table:
    (path,) = folder.glob("*.parquet")
    # The generator marks text as string views, which PyIceberg does not take.
    fields = [
        field.with_type(pa.string()) if field.type == pa.string_view() else field for field in pq.read_schema(path)
    ]
    return pq.read_table(path, schema=pa.schema(fields))


def main() -> None:
    parser = argparse.ArgumentParser(description="Build TPC-H warehouses in $SKUA_BENCH_DATA (default: bench/data).")
    parser.add_argument("scales", nargs="+", type=float, metavar="SCALE")
    for scale in parser.parse_args().scales:
        print(build(scale))


if __name__ == "__main__":
    main()
