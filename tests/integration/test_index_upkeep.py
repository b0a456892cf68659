"""Maintenance drops the file indexes that no longer serve, and no others."""

import pytest

from tests.support.indexes import (
    BLOOM,
    IN_FILES,
    REWRITE,
    contents,
    files_opened,
    fill,
    index_folder,
    insert,
    listed,
    packs,
    select_keys,
    unindexed,
)
from tests.support.maintenance import EVERYTHING, backdate, plant
from tests.support.writable import open_writable

EXPIRE = f"CALL sys.expire_snapshots('t', {EVERYTHING})"
ORPHANS = "CALL sys.remove_orphan_files('t')"
ALL_ORPHANS = f"CALL sys.remove_orphan_files('t', {EVERYTHING}, force => true)"
MAINTENANCE = pytest.mark.parametrize("maintenance", [EXPIRE, "VACUUM t", REWRITE, ORPHANS], ids=lambda sql: sql[:16])


def stored_bytes(root):
    return sum(path.stat().st_size for path in packs(root))


def needed_bytes(skua):
    return int(skua.value('SELECT sum(index_size_in_bytes) FROM "t$file_indexes"'))


@MAINTENANCE
def test_the_indexes_of_dead_files_go(warehouse, skua, maintenance):
    fill(skua, BLOOM, rows=5000)
    skua.execute("DELETE FROM t WHERE id >= 5000")
    table = warehouse.catalog.load_table("default.t")
    past = [snapshot.snapshot_id for snapshot in table.snapshots()[:-1]]
    table.maintenance.expire_snapshots().by_ids(past).commit()
    assert stored_bytes(warehouse.path) > 4 * needed_bytes(skua)
    skua.execute(maintenance)
    assert needed_bytes(skua) <= stored_bytes(warehouse.path) < 1.25 * needed_bytes(skua)
    assert sorted(path.suffix for path in index_folder(warehouse.path).iterdir()) == ["", ".manifest", ".pack"]


def test_a_file_of_any_kept_snapshot_keeps_its_index(warehouse, skua):
    fill(skua, BLOOM, files=2, rows=5000)
    skua.execute("ALTER TABLE t CREATE TAG old; ALTER TABLE t CREATE BRANCH b; TRUNCATE t")
    skua.execute(f"INSERT INTO t FOR VERSION AS OF 'b' {select_keys(20000, 5000)}; {insert(30000, 5000)}; TRUNCATE t")
    skua.execute(f"{REWRITE}; {ALL_ORPHANS}")
    whole = stored_bytes(warehouse.path)
    skua.execute(EXPIRE)
    assert files_opened(skua, 5, "t FOR VERSION AS OF 'old'") == 1
    assert files_opened(skua, 5, "t FOR VERSION AS OF 'b'") == 1
    assert 0.7 * whole < stored_bytes(warehouse.path) < 0.85 * whole
    skua.execute(f"ALTER TABLE t DROP TAG old, DROP BRANCH b; {EXPIRE}")
    assert packs(warehouse.path) == []


@MAINTENANCE
@pytest.mark.parametrize("change", ["DROP COLUMN key", "UNSET TBLPROPERTIES ('file-index.bloom-filter.columns')"])
def test_unwanted_indexes_go(warehouse, skua, maintenance, change):
    fill(skua, BLOOM, files=1)
    skua.execute(f"ALTER TABLE t {change}")
    assert len(packs(warehouse.path)) == 1
    skua.execute(maintenance)
    assert (packs(warehouse.path), unindexed(skua)) == ([], 1)


def test_a_column_that_another_engine_has_renamed_keeps_its_indexes(warehouse, skua):
    fill(skua, BLOOM)
    with warehouse.catalog.load_table("default.t").update_schema() as schema:
        schema.rename_column("key", "code")
    skua.execute(f"{EXPIRE}; {ALL_ORPHANS}")
    assert files_opened(skua, 5, column="code") == 1
    skua.execute("ALTER TABLE t SET ('file-index.bloom-filter.columns' = 'code')")
    assert skua.rows(REWRITE) == [(0, 0, 0, 0)]


def test_packs_are_merged(warehouse, skua):
    fill(skua, {"a": "b"}, files=6)
    skua.execute(f"ALTER TABLE t SET ({listed(BLOOM)})")
    for start in range(0, 6000, 1000):
        skua.execute(f"CALL sys.rewrite_file_index('t', where => 'id = {start}')")
    assert 1 <= len(packs(warehouse.path)) <= 2
    assert [files_opened(skua, number) for number in range(5, 6000, 1000)] == [1] * 6


@MAINTENANCE
def test_only_old_strays_are_swept(warehouse, skua, maintenance):
    fill(skua, BLOOM, files=1)
    folder = index_folder(warehouse.path)
    backdate(*folder.iterdir())
    old = [plant(folder / name) for name in ("00000000000000aa.pack", "00000000000000ab.manifest", ".skua-draft")]
    kept = [plant(folder / "00000000000000ac.pack", days=0.5), plant(folder / "notes.txt")]
    skua.execute(maintenance)
    assert [path.exists() for path in old + kept] == [False] * 3 + [True] * 2
    assert unindexed(skua) == 0


def test_a_dry_run_lists_strays_and_changes_nothing(warehouse, skua):
    fill(skua, BLOOM | {"file-index.bitmap.columns": "id"})
    skua.execute("ALTER TABLE t UNSET TBLPROPERTIES ('file-index.bitmap.columns')")
    folder = index_folder(warehouse.path)
    stray = plant(folder / "00000000000000aa.pack")
    before = contents(folder)
    shown = skua.rows(f"CALL sys.remove_orphan_files('t', {EVERYTHING}, dry_run => true)")
    assert ([path.removeprefix("file://") for (path,) in shown], contents(folder)) == ([str(stray)], before)
    assert skua.rows(ALL_ORPHANS) == shown
    assert files_opened(skua, 5) == 1


def test_indexes_under_the_tables_location_are_no_orphans(warehouse, connect, skua):
    fill(skua, BLOOM)
    folder = index_folder(warehouse.path)
    assert skua.rows(f"CALL sys.remove_orphan_files('t', {EVERYTHING}, force => true, location => '{folder}')") == []
    outsider = connect(warehouse.path, index_location=folder.parent / "data/indexes")
    outsider.execute(insert(4000))
    assert skua.rows(ALL_ORPHANS) == []
    assert (files_opened(outsider, 5), unindexed(outsider)) == (1, 0)


def test_without_gc_nothing_is_collected(warehouse, skua):
    fill(skua, BLOOM | {"gc.enabled": "false"}, rows=5000)
    skua.execute(f"{REWRITE}; DELETE FROM t WHERE id >= 5000")
    plant(index_folder(warehouse.path) / "00000000000000aa.pack")
    before = contents(index_folder(warehouse.path))
    skua.execute(f"{EXPIRE}; {REWRITE}")
    assert contents(index_folder(warehouse.path)) == before
    skua.execute(f"ALTER TABLE t SET ('gc.enabled' = 'true'); {EXPIRE}")
    assert stored_bytes(warehouse.path) < 1.25 * needed_bytes(skua)


def test_the_outside_place_is_tidied_and_purged(warehouse, connect, tmp_path):
    root = tmp_path / "indexes"
    skua = connect(warehouse.path, index_location=root)
    fill(skua, BLOOM, rows=5000)
    skua.execute(f"DELETE FROM t WHERE id >= 5000; {EXPIRE}")
    assert needed_bytes(skua) <= stored_bytes(root) < 1.25 * needed_bytes(skua)
    skua.execute("DROP TABLE t PURGE")
    assert list(root.iterdir()) == []


@pytest.mark.parametrize("catalog", ["sqlite", "folder", "sqlite-s3"])
def test_purging_removes_the_indexes(request, catalog, tmp_path):
    def stored():
        names = request.getfixturevalue("bucket").keys() if "s3" in catalog else map(str, tmp_path.rglob("*"))
        return [name for name in names if "/_skua" in name]

    skua = open_writable(request, catalog).connect()
    fill(skua, BLOOM | IN_FILES)
    skua.execute(f"DELETE FROM t WHERE id >= 1000; {EXPIRE}")
    assert len([name for name in stored() if "/_skua/" in name]) == 3
    skua.execute("DROP TABLE t PURGE")
    assert stored() == []


def test_spark_leaves_indexes_alone(warehouse, skua, spark):
    fill(skua, BLOOM | {"file-index.bitmap.columns": "id", "write.delete.mode": "merge-on-read"})
    folder = index_folder(warehouse.path)
    orphan = plant(folder.parent / "data/orphan.parquet")
    backdate(*folder.iterdir(), folder)
    before = contents(folder)
    spark.run(
        "INSERT INTO t SELECT id, md5(CAST(id AS STRING)) FROM range(4000, 5000, 1, 1)",
        "DELETE FROM t WHERE id = 6",
        "CALL default.system.remove_orphan_files(table => 'default.default.t')",
    )
    assert (orphan.exists(), contents(folder)) == (False, before)
    assert (files_opened(skua, 5), files_opened(skua, 4005), unindexed(skua)) == (2, 1, 1)
    assert skua.rows("SELECT key FROM t WHERE id = 6") == []
    named = spark.rows(
        "SELECT file_path FROM default.default.t.all_files UNION ALL SELECT path FROM default.default.t.all_manifests"
    )
    assert not any("_skua" in path for (path,) in named)
    assert not any(b"_skua" in path.read_bytes() for path in folder.parent.glob("metadata/*.json"))

    spark.run(
        "CALL default.system.rewrite_data_files(table => 'default.default.t', options => map('rewrite-all', 'true'))"
    )
    assert (files_opened(skua, 5), unindexed(skua)) == (1, 1)
    assert skua.rows(REWRITE)[0][:2] == (1, 2)
    assert spark.rows("SELECT count(*) FROM t") == [(4999,)]
