"""A lookup takes its few values from a large dictionary without decoding all of that."""

import random
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

ROWS = 60_000
LOOKUPS = [[0], [1], [7], [16_383], [16_384], [ROWS - 1], [20_000, 20_003], [9, 8, 7, 6], [5, 50_000], [3, 4, 5, 6, 7]]


def rows_with_large_dictionaries():
    rng = random.Random(1)

    def column(make):
        return [None if row % 7 == 0 else make(row if row % 5 else row // 2) for row in range(ROWS)]

    return pa.table(
        {
            "id": range(ROWS),
            "number": column(lambda row: row * 3),
            "noise": column(lambda _: rng.random()),
            "wide": pa.array(column(lambda row: Decimal(row) * 10**20), pa.decimal128(30, 0)),
            "shrinking": column(lambda row: f"{row}-" + "é" * ((ROWS - row) // 4000)),
            "growing": column(lambda row: f"{row}-" + "x" * (row // 2000)),
        }
    )


def write(path, table, compression):
    pq.write_table(table, path, compression=compression, dictionary_pagesize_limit=1 << 24, write_page_index=False)


@pytest.mark.parametrize("compression", ["zstd", "snappy", "none"])
def test_a_lookup_gives_the_stored_values(tmp_path, skua, compression):
    table = rows_with_large_dictionaries()
    write(tmp_path / "t.parquet", table, compression)
    for ids in LOOKUPS:
        found = skua.rows(f"SELECT * FROM 't.parquet' WHERE id IN ({', '.join(map(str, ids))}) ORDER BY id")
        assert found == [tuple(row.values()) for row in table.take(sorted(ids)).to_pylist()]


def test_an_early_row_needs_only_the_start_of_the_dictionary(tmp_path, skua, connect):
    path = tmp_path / "t.parquet"
    write(path, rows_with_large_dictionaries().select(["id", "number"]), "zstd")
    chunk = pq.read_metadata(path).row_group(0).column(1)
    content = bytearray(path.read_bytes())
    content[chunk.data_page_offset - 2000 : chunk.data_page_offset] = bytes(2000)
    path.write_bytes(content)
    lookup = "SELECT number FROM 't.parquet' WHERE id = {}"
    assert skua.value(lookup.format(1)) == 3
    assert "zstd data is damaged" in skua.error(lookup.format(ROWS - 1)).message
    assert "zstd data is damaged" in connect(late_materialization_enabled=False).error(lookup.format(1)).message
