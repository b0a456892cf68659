"""Many small local manifests are cached as a few, and give what they would one by one."""

import shutil

import pytest

from tests.support import assert_same_rows, let_files_settle

COMMITS = 90
QUERIES = [
    "SELECT id, name, part FROM t",
    "SELECT id FROM t WHERE id BETWEEN 30 AND 75",
    "SELECT id FROM t WHERE name = 'a name that is long 7' OR name IS NULL",
    "SELECT id FROM t WHERE part = 'a partition with a long name 1'",
    "SELECT part, count(*), count(name), min(id), max(id) FROM t GROUP BY part",
    "SELECT id FROM t ORDER BY id DESC LIMIT 3",
]


def fill(skua, first):
    skua.execute(
        "CREATE TABLE t (id BIGINT, name STRING, part STRING) PARTITIONED BY (part) TBLPROPERTIES ("
        "'commit.manifest-merge.enabled' = 'false', 'write.delete.mode' = 'merge-on-read',"
        "'write.metadata.metrics.default' = 'full')"
    )
    for commit in range(COMMITS):
        name = f"'a name that is long {commit}'" if commit % 10 else "NULL"
        skua.execute(f"INSERT INTO t VALUES ({first + commit}, {name}, 'a partition with a long name {commit % 2}')")
        if commit == 70:
            skua.execute("ALTER TABLE t SET PARTITIONED BY (part, bucket(2, id))")


@pytest.fixture
def folder(tmp_path, connect):
    fill(connect(tmp_path / "lake"), 0)
    let_files_settle()
    return tmp_path / "lake"


def test_bundles_answer_and_skip_as_their_manifests_do(folder, connect):
    skua, plain = connect(folder), connect(folder, metadata_cache_enabled=False)
    for change in ["SELECT 1", "INSERT INTO t VALUES (100, 'a', 'b'), (101, 'c', 'b')", "DELETE FROM t WHERE id = 101"]:
        skua.execute(change)
        let_files_settle()
        for query in QUERIES * 2:
            assert_same_rows(skua.rows(query), plain.rows(query))
        for query in QUERIES[:4]:
            bundled, single = skua.totals(query), plain.totals(query)
            for counter in ["manifests_read", "manifests_skipped", "files_scanned", "files_skipped"]:
                assert bundled[counter] == single[counter]


def test_a_warm_query_looks_at_the_manifest_list_alone(folder, connect):
    skua = connect(folder)
    total = skua.value("SELECT sum(id) FROM t")
    for (path,) in skua.rows('SELECT path FROM "t$manifests"'):
        (folder / path.removeprefix("file://")).unlink()
    assert skua.value("SELECT sum(id) FROM t") == total
    assert "does not exist" in connect(folder).error("SELECT sum(id) FROM t").message


def test_a_table_that_is_made_again_is_read_anew(folder, connect):
    skua = connect(folder)
    assert skua.value("SELECT min(id + 0) FROM t") == 0
    shutil.rmtree(folder)
    fill(connect(folder), 1000)
    let_files_settle()
    assert skua.value("SELECT min(id + 0) FROM t") == 1000
