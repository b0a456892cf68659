"""The cache of decoded columns saves reading and decoding, and changes no answer."""

import os
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg.types import LongType, NestedField

from harness.delete_tables import DeleteTable
from tests.support import assert_same_rows, let_files_settle

ROWS, GROUPS = 60_000, 3


@pytest.fixture
def wide_file(tmp_path):
    numbers = range(ROWS)
    table = pa.table(
        {
            "id": numbers,
            "tag": [None if n % 7 == 0 else f"a tag that is long, number {n % 5}" for n in numbers],
            "text": [f"{n * 7919 % 100_003} outgrows its dictionary" for n in numbers],
            "price": pa.array([Decimal(n % 1000) / 4 for n in numbers], pa.decimal128(20, 2)),
            "flag": [None if n % 11 == 0 else n % 3 == 0 for n in numbers],
            "point": [{"x": n % 13, "items": [n, n + 1]} for n in numbers],
        }
    )
    options = {"data_page_size": 4096, "dictionary_pagesize_limit": 8192, "write_batch_size": 700}
    pq.write_table(table, tmp_path / "f.parquet", row_group_size=ROWS // GROUPS, write_page_index=True, **options)
    let_files_settle()
    return "'f.parquet'"


def test_cached_columns_are_not_read_again(wide_file, connect):
    sql = f"SELECT count(tag), max(text), sum(point.x) FROM {wide_file}"
    skua = connect(data_cache_enabled=True)
    first, second = skua.totals(sql), skua.totals(sql)
    assert (first["data_cache_hits"], second["data_cache_hits"]) == (0, 3 * GROUPS)
    assert first["bytes_read"] > 0 == second["bytes_read"]
    assert skua.totals(f"SELECT max(text), sum(id) FROM {wide_file}")["data_cache_hits"] == GROUPS


@pytest.mark.parametrize("settings", [{}, {"data_cache_enabled": True, "reference_mode": True}])
def test_it_is_off_by_default_and_in_reference_mode(wide_file, connect, settings):
    skua = connect(**settings)
    assert [skua.totals(f"SELECT sum(id) FROM {wide_file}")["data_cache_hits"] for _ in range(2)] == [0, 0]


@pytest.mark.parametrize("settings", [{}, {"debug_batch_rows": 1000}, {"threads": 4}, {"data_cache_max_size": "300KB"}])
def test_answers_stay_the_same(wide_file, connect, settings):
    cached, plain = connect(data_cache_enabled=True, **settings), connect(reference_mode=True)
    for condition in ["id BETWEEN 21000 AND 26500", "id % 97 = 0", "tag LIKE '%3' AND flag AND price > 240"] * 2:
        sql = f"SELECT * FROM {wide_file} WHERE {condition} ORDER BY id"
        assert_same_rows(cached.rows(sql), plain.rows(sql))
    assert cached.totals(sql)["data_cache_hits"] > 0 or "data_cache_max_size" in settings


def test_it_keeps_to_its_size(wide_file, connect):
    sql = f"SELECT max(length(text)) FROM {wide_file}"
    skua = connect(data_cache_enabled=True)
    skua.execute(sql)
    skua.execute("SET data_cache_max_size = '100KB'")
    assert [skua.totals(sql)["data_cache_hits"] for _ in range(2)] == [0, 0]


def test_an_overwritten_file_is_decoded_again(tmp_path, connect):
    skua = connect(data_cache_enabled=True)
    for value in range(3):
        pq.write_table(pa.table({"a": [value]}), tmp_path / "f.parquet")
        os.utime(tmp_path / "f.parquet", ns=(0, 0))
        let_files_settle()
        assert [skua.value("SELECT a FROM 'f.parquet'") for _ in range(2)] == [value, value]


def test_later_deletes_apply_to_cached_columns(tmp_path, connect):
    table = DeleteTable(tmp_path / "t", NestedField(1, "a", LongType()))
    data = table.data({"a": range(10)})
    table.commit(data)
    let_files_settle()
    skua = connect(data_cache_enabled=True)
    assert skua.value(f"SELECT sum(a) FROM {table.scan()}") == 45
    table.commit(table.positions([(data.path, 9)]), table.keys({"a": [8]}))
    assert skua.value(f"SELECT sum(a) FROM {table.scan()}") == 28
    assert skua.totals(f"SELECT sum(a) FROM {table.scan()}")["data_cache_hits"] == 1


def test_a_widened_column_is_decoded_as_its_new_type(warehouse, connect):
    table = warehouse.create("t", pa.table({"a": pa.array([1, -2], pa.int32())}))
    let_files_settle()
    skua = connect(warehouse.path, data_cache_enabled=True)
    assert skua.rows("SELECT a FROM t") == [(1,), (-2,)]
    with table.update_schema() as update:
        update.update_column("a", LongType())
    assert skua.rows("SELECT a FROM t") == [(1,), (-2,)]


def test_a_bad_value_in_a_filtered_row_raises_no_error(tmp_path, connect):
    text = pa.array([b"fine", b"\xff is not UTF-8"]).view(pa.string())
    pq.write_table(pa.table({"id": [1, 2], "s": text}), tmp_path / "f.parquet", use_dictionary=False)
    let_files_settle()
    skua = connect(data_cache_enabled=True)
    for _ in range(2):
        assert skua.rows("SELECT s FROM 'f.parquet' WHERE id = 1") == [("fine",)]
        assert "UTF-8" in skua.error("SELECT s FROM 'f.parquet'").message
