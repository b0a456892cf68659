"""File indexes are built by writes and by sys.rewrite_file_index."""

import shutil

import pytest

from tests.support.attaching import attach
from tests.support.indexes import (
    BITMAP,
    BLOOM,
    IN_FILES,
    REWRITE,
    arrow_keys,
    contents,
    create,
    files_opened,
    fill,
    index_folder,
    insert,
    key_of,
    listed,
    lookup,
    packs,
    select_keys,
    unindexed,
)
from tests.support.writable import KINDS as CATALOGS
from tests.support.writable import open_writable

APPENDS = [arrow_keys(range(start, start + 1000)) for start in range(0, 4000, 1000)]
WITH_BLOOM = "options => map('file-index.bloom-filter.columns', 'key')"


# ---- On write ----


@pytest.mark.parametrize("catalog", CATALOGS)
def test_every_write_indexes_its_files(request, catalog, tmp_path):
    skua = open_writable(request, catalog).connect()
    (tmp_path / "more.csv").write_text(f"id,key\n9000,{key_of(9000)}\n")
    for statement in (
        f"CREATE TABLE t TBLPROPERTIES ({listed(BLOOM | BITMAP)}) AS {select_keys(0, 1000)}",
        insert(1000),
        "COPY t FROM 'more.csv' (HEADER true)",
        "UPDATE t SET key = 'other' WHERE id = 1",
        "DELETE FROM t WHERE id = 1001",
        f"MERGE INTO t USING ({select_keys(1990, 1000)}) AS s ON t.id = s.id "
        "WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (s.id, s.key)",
        "CALL sys.compact('t')",
        f"INSERT OVERWRITE t {select_keys(0, 1000)}",
        f"BEGIN; {insert(5000)}; {insert(6000)}; COMMIT",
    ):
        skua.execute(statement)
        assert skua.value('SELECT count(*) FROM "t$file_indexes"') == 2 * skua.value('SELECT count(*) FROM "t$files"')
        assert files_opened(skua, 5) == 1


def test_a_branch_is_indexed(warehouse, skua):
    fill(skua, BLOOM, files=2)
    skua.execute(f"ALTER TABLE t CREATE BRANCH b; INSERT INTO t FOR VERSION AS OF 'b' {select_keys(7000, 1000)}")
    assert files_opened(skua, 5, "t FOR VERSION AS OF 'b'") == 1
    assert skua.value("SELECT count(*) FROM \"t$file_indexes\" FOR VERSION AS OF 'b'") == 3
    assert skua.value('SELECT count(*) FROM "t$file_indexes"') == 2


def test_a_transaction_indexes_by_the_definition_that_it_commits(warehouse, skua):
    skua.execute(f"BEGIN; {create({'a': 'b'})}; {insert(0)}; {insert(1000)}; ALTER TABLE t RENAME COLUMN key TO code")
    skua.execute("ALTER TABLE t ADD COLUMN late INT, SET ('file-index.bitmap.columns' = 'code,late')")
    skua.execute(f"CREATE TABLE u TBLPROPERTIES ({listed(BLOOM)}) AS {select_keys(0, 10)}")
    assert not list(warehouse.path.rglob("_skua"))
    skua.execute("COMMIT")
    assert (files_opened(skua, 5, column="code"), unindexed(skua, "u")) == (1, 0)
    assert skua.value("SELECT count(id) FROM t WHERE late IS NULL") == 2000


def test_nothing_is_built_for_what_is_rolled_back(warehouse, skua):
    fill(skua, BLOOM, files=1)
    before = contents(index_folder(warehouse.path))
    skua.execute(f"BEGIN; {insert(1000)}; ROLLBACK")
    skua.execute(f"BEGIN; SAVEPOINT s; {insert(1000)}; ROLLBACK TO s; COMMIT")
    skua.error("INSERT INTO t SELECT 1 / (n - 5000), 'x' FROM range(10000) AS r(n)")
    assert contents(index_folder(warehouse.path)) == before


def test_a_commit_that_lost_a_race_is_indexed(warehouse, connect, skua):
    fill(skua, {"a": "b"}, files=0)
    skua.execute(f"BEGIN; {insert(0)}")
    connect(warehouse.path).execute(f"ALTER TABLE t SET ({listed(BLOOM)}); {insert(1000)}")
    skua.execute("COMMIT")
    assert (files_opened(skua, 5), unindexed(skua)) == (1, 0)


def test_a_write_reads_only_its_own_files(s3_warehouse, connect_s3, proxy):
    s3_warehouse.create("t", *APPENDS)
    skua = connect_s3(s3_warehouse.path, metadata_cache_enabled=False)

    def read_by(sql):
        proxy.clear_log()
        skua.execute(sql)
        return [request.path.rpartition(".")[2] for request in proxy.requests("GET")]

    plain = read_by(insert(4000))
    assert not proxy.requests(path="_skua")
    skua.execute(f"ALTER TABLE t SET ({listed(BLOOM)})")
    indexed = read_by(insert(5000))
    assert indexed.count("avro") == plain.count("avro")
    assert len({request.path for request in proxy.requests("GET", r"\.parquet")}) == 1
    assert unindexed(skua) == 5


def test_many_appends_leave_few_packs(warehouse, skua):
    fill(skua, BLOOM | {"file-index.range-bitmap.columns": "id"}, files=200, rows=300)
    counts = skua.rows('SELECT count(*), count(DISTINCT index_file_path) FROM "t$file_indexes" GROUP BY index_type')
    assert [(files, stored <= 6) for files, stored in counts] == [(200, True)] * 2
    assert len(list(index_folder(warehouse.path).iterdir())) <= 25
    assert sum(files_opened(skua, number) for number in range(0, 60000, 2999)) <= 21 + 4


@pytest.mark.slow
def test_a_full_pack_of_small_files_does_not_keep_larger_packs_from_merging(warehouse, skua):
    skua.execute(f"{create(BLOOM | IN_FILES, 'PARTITIONED BY (id)')}; {insert(0, 4096)}")
    skua.execute("ALTER TABLE t DROP PARTITION FIELD id")
    for file in range(1, 13):
        skua.execute(insert(file * 100000, 90000))
    stored = skua.value('SELECT count(DISTINCT index_file_path) FROM "t$file_indexes" WHERE record_count > 1')
    assert (stored <= 4, unindexed(skua)) == (True, 0), stored
    assert skua.rows(lookup(700005)) == [(700005,)]


def test_embedded_indexes_move_out_once_they_are_many(warehouse, skua):
    skua.execute(create(BLOOM | {"file-index.in-manifest-threshold": "4 KB"}, "PARTITIONED BY (truncate(1000, id))"))
    storage = 'SELECT DISTINCT storage_type FROM "t$file_indexes"'
    assert skua.rows(f"{insert(0, 60000)}; {storage}") == [("EMBEDDED",)]
    assert skua.rows(f"{insert(60000, 60000)}; {storage}") == [("FILE",)]
    assert skua.totals(lookup(5))["files_skipped_by_index"] >= 118


def test_a_write_outlives_a_folder_that_cannot_be_written(warehouse, skua, run_skua):
    table = warehouse.create("t", *APPENDS, properties=BLOOM)
    blocker = warehouse.path / table.location().partition(f"{warehouse.path}/")[2] / "_skua"
    blocker.write_bytes(b"")
    for script in (insert(4000), f"BEGIN; {insert(5000)}; COMMIT"):
        done = run_skua("-w", warehouse.path, "-c", f"{script}; SELECT 1")
        assert (done.returncode, done.stderr.count("sys.rewrite_file_index")) == (0, 1)
    error = skua.error(REWRITE)
    assert "cannot change the indexes in" in error.message
    assert "index_location" in error.hint
    assert files_opened(skua, 5005) == 6
    blocker.unlink()
    assert (skua.rows(REWRITE)[0][0], files_opened(skua, 5005)) == (6, 1)


def test_options_that_another_engine_has_left(warehouse, skua, run_skua):
    unknown = {"file-index.bsi.columns": "id", "file-index.bitmap.gone.version": "x"}
    table = warehouse.create("t", APPENDS[0], properties=BLOOM | unknown)
    assert run_skua("-w", warehouse.path, "-c", f"{insert(1000)}; {REWRITE}").stderr == ""
    with table.refresh().transaction() as transaction:
        transaction.set_properties({"file-index.bloom-filter.columns": "gone,key"})
    skua.execute("ALTER TABLE t ADD COLUMN c INT, SET ('a' = 'b'); ALTER TABLE t DROP COLUMN c")
    skua.execute("ALTER TABLE t RENAME COLUMN key TO code")
    done = run_skua("-w", warehouse.path, "-c", insert(2000))
    assert done.returncode == 0
    assert "sys.rewrite_file_index" in done.stderr
    assert 'column "gone" does not exist' in done.stderr
    assert files_opened(skua, 2005, column="code") == 1
    assert "ALTER TABLE" in skua.error(REWRITE).hint
    assert skua.error("ALTER TABLE t SET ('file-index.bloom-filter.columns' = 'gone,code')").sqlstate == "42703"


# ---- The procedure ----


def test_existing_files_are_indexed_and_not_rewritten(warehouse, skua):
    table = warehouse.create("t", *APPENDS, properties=BLOOM | BITMAP)
    before = contents(warehouse.path / "default")
    assert files_opened(skua, 5) == 4
    result = skua.execute(REWRITE)
    size = skua.value('SELECT sum(index_size_in_bytes) FROM "t$file_indexes"')
    assert result.names == [
        "indexed_data_files_count",
        "added_indexes_count",
        "added_bytes_count",
        "damaged_packs_count",
    ]
    assert (result.rows, files_opened(skua, 5)) == ([(4, 8, size, 0)], 1)
    after = contents(warehouse.path / "default")
    assert before
    assert {path: data for path, data in after.items() if path.parent.name != "_skua"} == before
    assert skua.rows(REWRITE) == [(0, 0, 0, 0)]
    assert contents(warehouse.path / "default") == after
    table.append(arrow_keys(range(4000, 5000)))
    assert (files_opened(skua, 5), files_opened(skua, 4005), unindexed(skua)) == (2, 1, 1)
    assert skua.rows(REWRITE)[0][:2] == (1, 2)


def test_some_partitions(warehouse, skua):
    skua.execute("CREATE TABLE t PARTITIONED BY (p) AS SELECT n % 5 AS p, md5(n::TEXT) AS key FROM range(5000) AS r(n)")
    skua.execute(f"ALTER TABLE t SET ({listed(BLOOM)})")
    indexed = 'SELECT "partition".p FROM "t$files" JOIN "t$file_indexes" USING (file_path) ORDER BY 1'
    assert skua.rows(f"CALL sys.rewrite_file_index('t', where => 'p > 3'); {indexed}") == [(4,)]
    assert skua.rows(f"CALL sys.rewrite_file_index('t', partitions => 'p=0;p=2'); {indexed}") == [(0,), (2,), (4,)]
    assert skua.rows("CALL sys.rewrite_file_index('t', where => 'p = 9')") == [(0, 0, 0, 0)]
    assert skua.error("CALL sys.rewrite_file_index('t', where => 'q = 1')").sqlstate == "42703"
    assert skua.rows(REWRITE)[0][0] == 2


def test_another_rate_rebuilds_the_chosen_files(warehouse, skua):
    fill(skua, BLOOM)
    sizes = 'SELECT index_size_in_bytes FROM "t$file_indexes"'
    before = skua.rows(sizes)
    skua.execute("ALTER TABLE t SET ('file-index.bloom-filter.key.fpp' = '0.01')")
    assert skua.rows("CALL sys.rewrite_file_index('t', where => 'id < 2000')")[0][0] == 2
    assert [now < then for now, then in zip(skua.rows(sizes), before, strict=True)] == [True, True, False, False]


def test_refusals(warehouse, skua):
    warehouse.create("t", *APPENDS)
    undefined = skua.error(REWRITE)
    assert (undefined.sqlstate, undefined.message) == ("55000", "no file index is defined for this table")
    assert "file-index.bloom-filter.columns" in undefined.hint
    assert "index_location" in skua.error(f"CALL sys.rewrite_file_index('t', {WITH_BLOOM})").hint
    assert skua.error("CALL sys.rewrite_file_index('\"t$files\"')").sqlstate == "42809"
    assert skua.error("CREATE TEMP TABLE u (a INT); CALL sys.rewrite_file_index('u')").sqlstate == "0A000"
    skua.execute("SET index_location = 'indexes'")
    for name, value, sqlstate in [
        ("file-index.bitmap.columns", "nothing", "42703"),
        ("file-index.read.enabled", "false", "0A000"),
        ("rewrite-all", "true", "0A000"),
    ]:
        assert skua.error(f"CALL sys.rewrite_file_index('t', options => map('{name}', '{value}'))").sqlstate == sqlstate
    assert skua.error(f"BEGIN; {REWRITE}").sqlstate == "25001"
    assert not list(warehouse.path.parent.rglob("_skua*"))


def test_a_table_that_can_only_be_read(warehouse, connect, tmp_path):
    table = warehouse.create("t", *APPENDS)
    before = contents(warehouse.path / "default")
    skua = connect(index_location=tmp_path / "indexes")
    skua.execute(f"{attach(warehouse.path)}; USE prod.default")
    assert skua.rows(f"CALL sys.rewrite_file_index('t', {WITH_BLOOM})")[0][:2] == (4, 4)
    assert contents(warehouse.path / "default") == before
    assert files_opened(skua, 5) == 1
    assert files_opened(skua, 5, f"iceberg_scan('{table.metadata_location}')") == 1
    assert files_opened(connect(warehouse.path), 5) == 4
    (path,) = packs(tmp_path / "indexes")
    assert skua.rows('SELECT DISTINCT index_file_path FROM "t$file_indexes"') == [(str(path),)]

    table.append(arrow_keys(range(4000, 5000)))
    assert skua.rows(REWRITE)[0][:2] == (1, 1)
    assert skua.rows("CALL sys.rewrite_file_index('t', options => map('file-index.bitmap.columns', 'id'))")[0][1] == 5
    assert skua.value('SELECT count(*) FROM "t$file_indexes"') == 10
    with table.update_schema() as schema:
        schema.rename_column("key", "code")
    assert files_opened(skua, 5, column="code") == 1
    assert "An earlier call gave it" in skua.error(REWRITE).hint
    skua.execute("CALL sys.rewrite_file_index('t', options => map('file-index.bloom-filter.columns', NULL))")
    assert skua.rows('SELECT DISTINCT column_name FROM "t$file_indexes"') == [("id",)]


def test_a_paimon_table(paimon, connect, tmp_path):
    """Its own options are for Paimon's indexes, and one of them is unknown here."""
    batches = [[(number, key_of(number)) for number in range(start, start + 300)] for start in (0, 300, 600)]
    table = paimon.create("t", {"id": "BIGINT", "key": "STRING"}, *batches, options={"file-index.bsi.columns": "id"})
    before = contents(table.path)
    skua = connect()
    skua.execute(f"{paimon.attach()}; USE p.default")
    assert "index_location" in skua.error(REWRITE).hint
    skua.execute(f"SET index_location = '{tmp_path}/indexes'")
    assert skua.error(REWRITE).message == "no file index is defined for this table"
    both = "options => map('file-index.bloom-filter.columns', 'key', 'file-index.range-bitmap.columns', 'key')"
    assert skua.rows(f"CALL sys.rewrite_file_index('t', where => 'id < 300', {both})")[0][:2] == (1, 2)
    assert skua.rows(REWRITE)[0][:2] == (2, 4)
    assert (files_opened(skua, 5), files_opened(skua, 605, table.scan()), contents(table.path)) == (1, 1, before)
    size = sum(path.stat().st_size for path in packs(tmp_path / "indexes"))
    table.write(batches[0], overwrite=True)
    assert (skua.rows(REWRITE)[0][:2], files_opened(skua, 5)) == ((1, 2), 1)
    assert sum(path.stat().st_size for path in packs(tmp_path / "indexes")) < size / 2


def test_the_branches_of_a_paimon_table_keep_their_indexes_apart(paimon, connect, tmp_path):
    table = paimon.create("t", {"id": "BIGINT"}, [[1]])
    table.do("tag", name="start")
    table.branch("fix", "start").write([[2]])
    table.write([[3]], [[4]])
    skua = connect(index_location=tmp_path / "indexes")
    skua.execute(f"{paimon.attach()}; USE p.default")
    for name in ("t", "t$branch_fix"):
        skua.execute(f"CALL sys.rewrite_file_index('{name}', options => map('file-index.bitmap.columns', 'id'))")
    shown = [table.scan("metadata_table => 'file_indexes'", *branch) for branch in ([], ["branch => 'fix'"])]
    assert [skua.value(f"SELECT count(*) FROM {source}") for source in shown] == [3, 2]


def test_both_places_serve_one_scan(warehouse, connect, skua, tmp_path):
    fill(skua, BLOOM, files=2)
    outsider = connect(warehouse.path, index_location=tmp_path / "indexes")
    outsider.execute(f"{insert(2000)}; {insert(3000)}")
    assert (files_opened(outsider, 5), unindexed(outsider)) == (1, 0)
    assert (files_opened(skua, 5), unindexed(skua)) == (3, 2)
    assert outsider.value(f'{REWRITE}; SELECT count(*) FROM "t$file_indexes"') == 4


def test_a_moved_table_keeps_its_indexes(warehouse, skua, tmp_path):
    fill(skua, BLOOM)
    shutil.move(index_folder(warehouse.path).parent, tmp_path / "moved")
    assert files_opened(skua, 5, "iceberg_scan('moved', allow_moved_paths => true)") == 1
    shown = "iceberg_scan('moved', allow_moved_paths => true, metadata_table => '{}')"
    paths = [sorted(skua.rows(f"SELECT file_path FROM {shown.format(name)}")) for name in ("files", "file_indexes")]
    assert paths[0] == paths[1]


def test_a_table_made_again_in_the_same_place(warehouse, skua, tmp_path):
    definition = create(BLOOM | IN_FILES, f"LOCATION '{tmp_path}/place'")
    skua.execute(f"{definition}; {insert(0)}; {insert(1000)}")
    old = packs(tmp_path / "place")
    assert files_opened(skua, 5) == 1
    skua.execute("DROP TABLE t")
    shutil.rmtree(tmp_path / "place/metadata")
    skua.execute(definition)
    assert skua.rows('SELECT * FROM "t$file_indexes"') == []
    skua.execute(f"{insert(5000)}; {insert(6000)}")
    assert (files_opened(skua, 5005), skua.rows(lookup(5))) == (1, [])
    assert not any(path.exists() for path in old)


# ---- Memory ----


def test_building_and_looking_up_under_a_tight_limit(warehouse, connect, skua):
    """The values of one file do not fit, and neither do their hashes or their bitmap."""
    skua.execute("CREATE TABLE t AS SELECT n AS id, n * 7919 % 1000003 AS v FROM range(3000000) AS r(n)")
    skua.execute("INSERT INTO t VALUES (-1, -1), (9000000, 9000000)")
    skua.execute("ALTER TABLE t SET ('file-index.bloom-filter.columns' = 'id', 'file-index.bitmap.columns' = 'v')")
    tight = connect(warehouse.path, memory_limit="64MB", threads=2)
    assert tight.rows(REWRITE)[0][1] == 2 * skua.value('SELECT count(*) FROM "t$files"')
    assert tight.totals("SELECT v FROM t WHERE id = 77")["files_skipped_by_index"] == 1
    assert tight.totals("SELECT id FROM t WHERE v = 77")["rows_skipped_by_index"] > 0
    tighter = connect(warehouse.path, memory_limit="16MB", threads=1)
    reference = connect(warehouse.path, reference_mode=True)
    for condition in ("v = 77", "v < 30000", "v < 900000"):
        sql = f"SELECT count(*), sum(id) FROM t WHERE {condition}"
        assert tighter.rows(sql) == reference.rows(sql)


def test_bitmaps_that_are_far_larger_than_expected(warehouse, connect, skua):
    """Long texts make the files that are indexed together take more than the limit."""
    rows = f"SELECT id, repeat(key, 7) AS key FROM ({select_keys(0, 400000)})"
    skua.execute(f"CREATE TABLE t PARTITIONED BY (truncate(4000, id)) AS {rows}; ALTER TABLE t SET ({listed(BITMAP)})")
    tight = connect(warehouse.path, memory_limit="64MB", threads=2)
    file_count = skua.value('SELECT count(*) FROM "t$files"')  # a partition that two workers met may have two
    assert tight.rows(REWRITE)[0][0] == file_count >= 100
    for number in (5, 222222, 399999):
        sql = f"SELECT id FROM t WHERE key = repeat(md5('{number}'), 7)"
        assert (tight.rows(sql), tight.totals(sql)["files_scanned"]) == ([(number,)], 1)
