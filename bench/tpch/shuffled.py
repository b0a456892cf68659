"""TPC-H in which neither order nor density helps: rows are shuffled, and keys are spread over all 64 bits."""

import math
from collections.abc import Sequence
from dataclasses import replace

import pyarrow.parquet as pq

from bench.sql_data import build_warehouse, draw
from bench.suite import Suite
from bench.tpc_data import ROWS_PER_PART, TPCH
from bench.tpch import suite as tpch
from harness.warehouse import data_files

_KEYS = ["regionkey", "nationkey", "suppkey", "custkey", "partkey", "orderkey"]
_ROW_NUMBERS = {
    "region": "r_regionkey",
    "nation": "n_nationkey",
    "supplier": "s_suppkey",
    "customer": "c_custkey",
    "part": "p_partkey",
    "partsupp": f"ps_partkey * {2**24} + ps_suppkey",
    "orders": "o_orderkey",
    "lineitem": "l_orderkey * 8 + l_linenumber",
}


def _column(name: str) -> str:
    """DuckDB's hash of a 64-bit integer is one to one. Two rounds keep the keys unrelated to its own tables."""
    kind = name.partition("_")[2]
    if kind not in _KEYS:
        return name
    mixed = f"hash(hash({name}::BIGINT + {(1 + _KEYS.index(kind)) << 56}))"
    return f"(({mixed} >> 1)::BIGINT - {2**62}) * 2 + ({mixed} & 1)::BIGINT AS {name}"


def _parts(table: str, paths: Sequence[str], scale: float) -> list[str]:
    """Each row draws its part and its place there, so that the whole table is shuffled with one part in memory."""
    count = max(1, math.ceil(TPCH.rows_per_scale[table] * scale / ROWS_PER_PART))
    names = pq.read_schema(paths[0]).names
    number = _ROW_NUMBERS[table]
    return [
        f"""SELECT {", ".join(map(_column, names))}
            FROM (SELECT *, {number} AS number FROM {table}) WHERE {draw("number", 1, count)} = {part}
            ORDER BY {draw("number", 2, 2**63)}, number"""
        for part in range(count)
    ]


def load(scale: float, seed: int) -> Suite:
    """No query names a key's value, so the texts are those of the plain suite."""
    plain = tpch.load(scale, seed)
    parts = {table: _parts(table, paths, scale) for table, paths in plain.files.items()}
    warehouse = build_warehouse(f"tpch-shuffled-sf{scale:g}", TPCH.namespace, parts, plain.files)
    files = data_files(warehouse, TPCH.namespace)
    return replace(plain, title=f"{plain.title}, shuffled", warehouse=warehouse, files=files)
