"""ClickHouse, in the package chdb."""

import os
import re
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from bench import data_folder
from bench.peers.opening import REQUESTS_AT_ONCE, Opened, Opening, Way, prefer_peers_packages
from bench.suite import Query
from harness.sql import quote_name, quote_text

_CACHES = "use_parquet_metadata_cache = 1, use_query_cache = 0, use_query_condition_cache = 0"
# Without these it fills in zeros where SQL has NULL, and refuses a bare UNION.
_STANDARD_SQL = """join_use_nulls = 1, group_by_use_nulls = 1, cast_keep_nullable = 1,
    joined_subquery_requires_alias = 0, union_default_mode = 'DISTINCT', intersect_default_mode = 'DISTINCT',
    except_default_mode = 'DISTINCT'"""
# Nested queries may need these too. They slow some aggregates down, so they are a mode.
_STRICT = "strict"
_STRICT_SETTINGS = ["aggregate_functions_null_for_empty", "prefer_column_name_to_alias"]
_FUNCTIONS = {"regexp_matches": "match", "median": "quantileExactInclusive(0.5)", "stddev": "stddevSamp"}


def ways(text: str, query: Query) -> list[Way]:
    text = re.sub(rf"\b({'|'.join(_FUNCTIONS)})(?=\()", lambda name: _FUNCTIONS[name[0]], text)
    text = re.sub(r"stddev_samp\((\w+)\)", r"if(count(\1) > 1, stddevSamp(\1), NULL)", text)  # not NaN
    return [Way(text), Way(text, _STRICT)] if text.upper().count("SELECT") > 1 else [Way(text)]


def _columns_with_nulls(paths: Sequence[str]) -> set[str]:
    chunks = (
        footer.row_group(group).column(column)
        for footer in map(pq.read_metadata, paths)
        for group in range(footer.num_row_groups)
        for column in range(footer.num_columns)
    )
    return {chunk.path_in_schema for chunk in chunks if not chunk.statistics or chunk.statistics.null_count != 0}


def _create_table(session: Any, name: str, paths: Sequence[str]) -> None:
    """Nullable columns are slower, so only those that hold a NULL are declared so."""
    pattern = quote_text(paths[0] if len(paths) == 1 else f"{os.path.commonpath(paths)}/{{{_relative(paths)}}}")
    described = session.query(
        f"DESCRIBE file({pattern}, Parquet) SETTINGS schema_inference_make_columns_nullable = 0", "ArrowTable"
    )
    nullable = _columns_with_nulls(paths)
    columns = [
        f"{quote_name(column['name'])} {column['type']} {'NULL' if column['name'] in nullable else 'NOT NULL'}"
        for column in described.to_pylist()
    ]
    session.query(f"CREATE TABLE {quote_name(name)} ({', '.join(columns)}) ENGINE = File(Parquet, {pattern})")


def _relative(paths: Sequence[str]) -> str:
    return ",".join(os.path.relpath(path, os.path.commonpath(paths)) for path in paths)


def _without_zones(table: pa.Table) -> pa.Table:
    """It gives every timestamp a zone."""
    fields = (
        field.with_type(pa.timestamp(field.type.unit)) if pa.types.is_timestamp(field.type) else field
        for field in table.schema
    )
    return table.cast(pa.schema(fields)) if any(map(pa.types.is_timestamp, table.schema.types)) else table


def open_peer(opening: Opening) -> Opened:
    prefer_peers_packages()
    os.environ["TZ"] = "UTC"
    from chdb.session import Session

    os.chdir(data_folder())  # it reads no local file outside its working folder
    session = Session()
    session.query(f"""SET max_threads = {opening.threads}, iceberg_manifest_decode_concurrency = {REQUESTS_AT_ONCE},
        max_memory_usage = {opening.memory_limit_bytes}, {_CACHES}, {_STANDARD_SQL}""")
    if opening.files:
        session.query(f"SET max_parsing_threads = {opening.threads}")
    for name, paths in opening.files.items():
        _create_table(session, name, paths)
    return Opened(
        session.query("SELECT version()", "ArrowTable").column(0)[0].as_py(),
        lambda sql: _without_zones(session.query(sql, "ArrowTable")),
        lambda mode: session.query("SET " + ", ".join(f"{name} = {int(mode == _STRICT)}" for name in _STRICT_SETTINGS)),
    )
