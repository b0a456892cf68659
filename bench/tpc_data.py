"""Builds the warehouse of a TPC benchmark: tpcgen-cli generates the rows, and PyIceberg writes them with its defaults.

Large tables are appended in parts, one snapshot each. That bounds memory, and an interrupted build goes on
from the first part that has no snapshot.
"""

import math
import shutil
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.catalog import Catalog

from bench import generated
from harness.warehouse import open_catalog

ROWS_PER_PART = 6_000_000


@dataclass(frozen=True)
class Dataset:
    namespace: str  # also the generator's name for the benchmark
    rows_per_scale: Mapping[str, int]  # 0 for a table that is never large enough to be cut into parts

    def build(self, scale: float) -> Path:
        """Returns the warehouse for the scale factor, after writing whatever it lacks."""
        return generated(f"{self.namespace}-sf{scale:g}", lambda folder: self._write_missing_parts(scale, folder))

    def _write_missing_parts(self, scale: float, warehouse: Path) -> None:
        print(f"Building {self.namespace} at scale {scale:g} in {warehouse}", file=sys.stderr)
        staging = warehouse / "staging"
        with open_catalog(warehouse) as catalog:
            catalog.create_namespace_if_not_exists(self.namespace)
            for (parts, part), tables in self._missing_parts(catalog, scale).items():
                self._generate(scale, tables, parts, part, staging)
                for name in tables:
                    if part > 1 and not any(staging.glob(f"{name}/*.parquet")):
                        continue  # the generator puts all of a table that it finds small into the first part
                    rows = _read_generated(staging / name)
                    catalog.create_table_if_not_exists((self.namespace, name), rows.schema).append(rows)
                    print(f"  {name} {part}/{parts}: {rows.num_rows:,} rows", file=sys.stderr)
        shutil.rmtree(staging, ignore_errors=True)

    def _missing_parts(self, catalog: Catalog, scale: float) -> dict[tuple[int, int], list[str]]:
        """The tables that lack each (part count, part). They share one run of the generator, which is slow to start."""
        missing: dict[tuple[int, int], list[str]] = {}
        for name, rows in self.rows_per_scale.items():
            parts = max(1, math.ceil(rows * scale / ROWS_PER_PART))
            identifier = (self.namespace, name)
            written = len(catalog.load_table(identifier).snapshots()) if catalog.table_exists(identifier) else 0
            for part in range(written + 1, parts + 1):
                missing.setdefault((parts, part), []).append(name)
        return dict(sorted(missing.items()))

    def _generate(self, scale: float, tables: list[str], parts: int, part: int, staging: Path) -> None:
        shutil.rmtree(staging, ignore_errors=True)
        generator = Path(sys.executable).with_name("tpcgen-cli")
        options = {
            "scale-factor": f"{scale:g}",
            "tables": ",".join(tables),
            "parts": parts,
            "part": part,
            "output-dir": staging,
            "field-ids": "false",
        }
        flags = [f"--{name}={value}" for name, value in options.items()]
        subprocess.run([str(generator), self.namespace, "parquet", "--quiet", *flags], check=True)


def _read_generated(folder: Path) -> pa.Table:
    (path,) = folder.glob("*.parquet")
    # The generator marks text as string views, which PyIceberg does not take.
    fields = [
        field.with_type(pa.string()) if field.type == pa.string_view() else field for field in pq.read_schema(path)
    ]
    return pq.read_table(path, schema=pa.schema(fields))


TPCH = Dataset(
    "tpch",
    {
        "region": 0,
        "nation": 0,
        "supplier": 10_000,
        "customer": 150_000,
        "part": 200_000,
        "partsupp": 800_000,
        "orders": 1_500_000,
        "lineitem": 6_000_000,
    },
)
_TPCDS_DIMENSIONS = """call_center catalog_page customer customer_address customer_demographics date_dim
    household_demographics income_band item promotion reason ship_mode store time_dim warehouse web_page web_site"""
TPCDS = Dataset(
    "tpcds",
    {
        **dict.fromkeys(_TPCDS_DIMENSIONS.split(), 0),
        "catalog_returns": 144_000,
        "catalog_sales": 1_440_000,
        "inventory": 11_745_000,
        "store_returns": 288_000,
        "store_sales": 2_880_000,
        "web_returns": 72_000,
        "web_sales": 720_000,
    },
)
