"""A large column of a local file is read a page at a time."""

import os
import random
import subprocess

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness import client

ROWS = 20_000


def sample():
    rng = random.Random(2)
    return pa.table(
        {
            "id": range(ROWS),
            "noise": [rng.random() if row % 9 else None for row in range(ROWS)],
            "nothing": pa.array([rng.random() if row > ROWS // 2 else None for row in range(ROWS)]),
            "long_bounds": [("z" * 3000 if row % 500 == 0 else "") + f"{rng.random()}" for row in range(ROWS)],
            "items": [[f"item number {rng.random()}"] * (row % 3) for row in range(ROWS)],
        }
    )


@pytest.mark.parametrize("compression", ["zstd", "none"])
@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize("page_rows", [20, 3000])
def test_pages_of_every_shape_give_the_stored_rows(tmp_path, skua, compression, version, page_rows):
    table = sample()
    options = {"data_page_size": 1, "write_batch_size": page_rows, "dictionary_pagesize_limit": 20_000}
    pq.write_table(table, tmp_path / "t.parquet", compression=compression, data_page_version=version, **options)
    rows = [tuple(row.values()) for row in table.to_pylist()]
    for step in [1, 4999]:
        assert skua.rows(f"SELECT * FROM 't.parquet' WHERE id % {step} = 0 ORDER BY id") == rows[::step]


def test_a_page_without_a_wanted_row_costs_only_its_header(tmp_path, uncached):
    path = tmp_path / "t.parquet"
    rng = random.Random(3)
    table = pa.table({"noise": [rng.random() for _ in range(20 * ROWS)], "id": range(20 * ROWS)})
    pq.write_table(table, path, use_dictionary=False, data_page_size=1, write_batch_size=ROWS)
    uncached.execute("SET threads = 1")
    sql = "SELECT {} FROM 't.parquet' WHERE id % 300000 = 299999"
    with_noise, without = (uncached.totals(sql.format(column))["bytes_read"] for column in ["noise", "id"])
    assert ROWS * 7 < with_noise - without < ROWS * 10


def test_a_file_that_is_not_in_memory_is_read_whole(tmp_path, skua):
    table = sample()
    with (tmp_path / "t.parquet").open("wb") as file:
        pq.write_table(table, file, data_page_size=10_000)
        file.flush()
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    assert skua.rows("SELECT * FROM 't.parquet' ORDER BY id") == [tuple(row.values()) for row in table.to_pylist()]


@pytest.mark.parametrize(("keeps_size", "message"), [(True, "changed while it was read"), (False, "was cut short")])
def test_a_file_that_changes_between_pages_is_an_error(tmp_path, keeps_size, message):
    path = tmp_path / "t.parquet"
    pq.write_table(pa.table({"id": range(1_000_000)}), path, compression="none", use_dictionary=False)
    os.utime(path, (0, 0))
    command = [client.program(), "--format", "csv", "-c", f"SET threads = 1; SELECT id FROM '{path}'"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=client.environment(), cwd=tmp_path, **pipes) as skua:
        skua.stdout.read(100)  # the full pipe then holds the query
        with path.open("r+b") as file:
            file.write(b"PAR1") if keeps_size else file.truncate(100)
        _, errors = skua.communicate(timeout=60)
    assert skua.returncode == 1
    assert message in errors.decode()
