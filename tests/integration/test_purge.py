"""Which files DROP TABLE PURGE deletes."""

from tests.support.attaching import ids
from tests.support.iceberg_files import data_files, local, manifests
from tests.support.maintenance import plant, snapshot_ids, stored_files

PURGE = "DROP TABLE t PURGE"


def test_all_that_the_metadata_reaches_and_nothing_else(warehouse, skua):
    """The first data file is known only as one that was removed, and the first metadata files only to older logs."""
    table = warehouse.create("t", ids(1), properties={"write.metadata.previous-versions-max": "1"})
    first = table.current_snapshot()
    left = {local(first.manifest_list), *manifests(table), plant(local(table.location()) / "data" / "stranger")}
    table.overwrite(ids(2, 3))
    table.maintenance.expire_snapshots().by_id(snapshot_ids(table)[0]).commit()
    skua.execute("ALTER TABLE t SET ('write.delete.mode' = 'merge-on-read'); DELETE FROM t WHERE id = 2")
    skua.execute(PURGE)
    assert stored_files(table) == left


def test_a_missing_file_is_no_error(warehouse, skua):
    table = warehouse.create("t", ids(1), ids(2))
    lost, unknown = data_files(table)[0], data_files(table)[1]
    lost.unlink()
    manifests(table)[1].unlink()
    skua.execute(PURGE)
    assert stored_files(table) == {unknown}


def test_a_damaged_manifest_is_named_after_the_rest_has_gone(warehouse, skua):
    table = warehouse.create("t", ids(1), ids(2))
    unknown, damaged = data_files(table)[0], manifests(table)[0]
    damaged.write_bytes(b"damaged")
    assert damaged.name in skua.error(PURGE).message
    assert stored_files(table) == {unknown}


def test_on_s3(s3_warehouse, bucket, connect_s3):
    s3_warehouse.create("t2", ids(1))
    before = bucket.keys()
    s3_warehouse.create("t", ids(1), ids(2)).delete("id = 1")
    connect_s3(s3_warehouse.path).execute(PURGE)
    assert bucket.keys() == before
