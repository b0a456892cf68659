"""A LIMIT leaves manifests and files unread, and still finds rows that lie far into the table."""

import pytest

MANIFESTS, ROWS_IN_EACH = 40, 10


@pytest.fixture(params=["local", "s3"])
def reader(request, skua, tmp_path, connect, warehouse):
    """A session that has read nothing of the table `t`."""
    writer, location = skua, ""
    if request.param == "s3":
        connect = request.getfixturevalue("connect_s3")
        writer, location = connect(warehouse.path), f"LOCATION '{request.getfixturevalue('bucket').url('t')}'"
    writer.execute(f"CREATE TABLE t (id BIGINT) {location} TBLPROPERTIES ('commit.manifest-merge.enabled' = 'false')")
    for first in range(0, MANIFESTS * ROWS_IN_EACH, ROWS_IN_EACH):
        writer.execute(f"INSERT INTO t SELECT * FROM range({first}, {first + ROWS_IN_EACH})")
    return connect(warehouse.path, metadata_cache_enabled=False)


def test_a_limit_reads_only_the_manifests_that_it_needs(reader):
    for clauses, row_count, manifests, files in [
        ("LIMIT 5", 5, 1, 1),
        ("LIMIT 15 OFFSET 10", 15, 3 * 8, 6),  # reading ahead may begin a second wave
        ("WHERE id % 2 = 0 LIMIT 5", 5, 4, 1),
        ("WHERE id % 40 = 7 LIMIT 2", 2, 4 * 8, 4),
        ("WHERE id % 400 IN (0, 399) LIMIT 3", 2, MANIFESTS, 2),
    ]:
        sql = f"SELECT id FROM t {clauses}"
        assert len(reader.rows(sql)) == row_count, clauses
        totals = reader.totals(sql)
        assert totals["manifests_read"] <= manifests, clauses
        assert totals["files_scanned"] <= files, clauses
