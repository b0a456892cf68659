"""Paimon tables that Paimon's Java library wrote: types, partitions, buckets, deletes, history and metadata tables."""

import json
import shutil

import fastavro
import pytest

from tests.support import let_files_settle, quote_text
from tests.support.paimon_values import TYPES, assert_holds, literal

ID = {"id": "INT"}


def ids(*numbers):
    return [[number] for number in numbers]


def ids_in(session, source):
    return [row[0] for row in session.rows(f"SELECT id FROM {source} ORDER BY id")]


@pytest.mark.parametrize("file_format", ["parquet", "avro"])
def test_every_scalar_type(paimon, skua, file_format):
    kinds = [kind for kind in TYPES if file_format == "parquet" or kind != "TIMESTAMP(9)"]
    pools = [[*TYPES[kind][1], None] for kind in kinds]
    rows = [[pool[row % len(pool)] for pool in pools] for row in range(max(map(len, pools)))]
    columns = {f"c{index}": kind for index, kind in enumerate(kinds)}
    table = paimon.create("t", columns, rows, options={"file.format": file_format})
    assert skua.execute(f"SELECT * FROM {table}").types == [TYPES[kind][0] for kind in kinds]
    assert_holds(skua, table, rows)


@pytest.mark.parametrize("legacy", ["true", "false"])
def test_the_folder_of_a_partition_of_every_type_is_found(paimon, skua, legacy):
    for index, (kind, (sql_type, values)) in enumerate(TYPES.items()):
        if kind == "BYTES":  # its folder is named after an address in the writer's memory
            continue
        rows = [[str(number), value] for number, value in enumerate([*values, None])]
        options = {"partition.legacy-name": legacy}
        table = paimon.create(f"t{index}", ID | {"k": kind}, rows, partition=["k"], options=options)
        assert_holds(skua, table, rows)
        totals = skua.totals(f"SELECT id FROM {table} WHERE k = {literal(sql_type, values[1])}")
        assert (totals["files_scanned"], totals["files_skipped"]) == (1, len(values)), kind


def test_partitions_skip_manifests_and_give_groups(paimon, skua):
    options = {"partition.default-name": "none", "data-file.path-directory": "rows"}
    batches = [[[1, "a"], [2, "a"]], [[3, "b"]], [[4, None]]]
    table = paimon.create("t", ID | {"k": "STRING"}, *batches, partition=["k"], options=options)
    for condition, expected in [("k = 'b'", [3]), ("k IS NULL", [4]), ("k < 'b'", [1, 2])]:
        assert ids_in(skua, f"{table} WHERE {condition}") == expected
        totals = skua.totals(f"SELECT id FROM {table} WHERE {condition}")
        assert (totals["manifests_read"], totals["manifests_skipped"], totals["files_scanned"]) == (1, 2, 1)
    grouped = f"SELECT k, count(*), min(id), max(id) FROM {table} GROUP BY k ORDER BY k"
    assert skua.rows(grouped) == [("a", 2, 1, 2), ("b", 1, 3, 3), (None, 1, 4, 4)]
    assert skua.totals(grouped)["files_scanned"] == 0


@pytest.mark.parametrize(("function", "unpruned"), [("default", ()), ("hive", ("DECIMAL", "TIME"))])
def test_a_bucket_key_of_every_type_leaves_one_bucket(paimon, skua, function, unpruned):
    options = {"bucket": "7", "bucket-key": "k", "bucket-function.type": function, "metadata.stats-mode": "none"}
    for index, (kind, (sql_type, values)) in enumerate(TYPES.items()):
        if function == "hive" and kind.startswith("TIMESTAMP"):  # Paimon cannot write it
            continue
        table = paimon.create(f"t{index}", ID | {"k": kind}, [*enumerate([*values, None])], options=options)
        for number, value in enumerate(values):
            query = f"SELECT id FROM {table} WHERE k = {literal(sql_type, value)}"
            assert (number,) in skua.rows(query), (kind, value)
            most = 2 if sql_type.endswith("_NS") else 1  # pypaimon hashes no nanoseconds
            if not kind.startswith(("BOOLEAN", "FLOAT", "DOUBLE", *unpruned)):
                assert skua.totals(query)["files_scanned"] <= most, (kind, value)


@pytest.mark.parametrize(
    ("options", "condition", "expected", "most_files"),
    [
        ({"bucket-key": "s,id"}, "id = 5 AND s = 'a longer text 5'", [5], 1),
        ({"bucket-key": "s,id"}, "id IN (5, 6) AND s = 'a longer text 5'", [5], 2),
        ({"bucket-key": "s,id", "bucket-function.type": "hive"}, "id = 5 AND s = 'a longer text 5'", [5], 1),
        ({"bucket-key": "s,id"}, "id = 5", [5], 16),
        ({"bucket-key": "id"}, "id = 5 OR id = -7", [-7, 5], 2),
        ({"bucket-key": "id"}, "id = 5 OR s = 'a longer text 6'", [5, 6], 16),
        ({"bucket-key": "id"}, "id IN (SELECT n FROM generate_series(8, 9) AS g(n))", [8, 9], 2),
        ({"bucket-key": "id", "bucket-function.type": "mod"}, "id IN (-7, 9, 25)", [-7, 9, 25], 1),
        ({"bucket-key": "id", "bucket-function.type": "hive"}, "id = -5", [-5], 1),
    ],
)
def test_buckets(paimon, skua, options, condition, expected, most_files):
    rows = [[number, f"a longer text {number}"] for number in range(-200, 200)]
    options = {"bucket": "16", "metadata.stats-mode": "none"} | options
    source = f"{paimon.create('t', ID | {'s': 'STRING'}, rows, options=options)} WHERE {condition}"
    assert ids_in(skua, source) == expected
    scanned = skua.totals(f"SELECT id FROM {source}")["files_scanned"]
    assert scanned == 16 if most_files == 16 else scanned <= most_files


def test_statistics_skip_files_and_give_answers(paimon, skua):
    batches = [[[start + step, "x" * 20 + str(start), None] for step in range(3)] for start in (10, 20, 30)]
    options = {"fields.n.stats-mode": "none"}
    table = paimon.create("t", {"n": "INT", "id": "INT", "s": "STRING", "gap": "INT"}, options=options)
    table.write(*[[[1, *row] for row in batch] for batch in batches])
    for query, rows, files in [
        ("SELECT id FROM {} WHERE id = 21", [(21,)], 1),
        ("SELECT count(*), count(gap), min(id), max(id) FROM {}", [(9, 0, 10, 32)], 0),
        ("SELECT count(*) FROM {} WHERE id > 20", [(5,)], 1),
        ("SELECT id FROM {} ORDER BY id DESC LIMIT 2", [(32,), (31,)], 1),
        ("SELECT max(s) FROM {}", [("x" * 20 + "30",)], 3),
        ("SELECT count(n) FROM {}", [(9,)], 3),
    ]:
        assert skua.rows(query.format(table)) == rows
        assert skua.totals(query.format(table))["files_scanned"] == files, query
    plan = skua.explain(f"SELECT * FROM {table} WHERE id = 21", "VERBOSE")
    assert (plan.count("scans file"), plan.count("(by file bounds)")) == (1, 2)


def test_the_optimizer_gets_estimates(paimon, skua):
    table = paimon.create("t", ID | {"k": "INT"}, [[number, number % 4] for number in range(1000)], partition=["k"])
    for condition, least, most in [("id < 100", 90, 110), ("k = 1", 240, 260)]:
        plan = json.loads(skua.explain(f"SELECT * FROM {table} WHERE {condition}", "FORMAT JSON"))["plan"]
        assert least <= plan["estimate"] <= most


def test_an_overwrite_removes_files(paimon, skua):
    table = paimon.create("t", ID | {"k": "INT"}, [[1, 1], [2, 2]], [[3, 1]], partition=["k"])
    table.write([[4, 1]], overwrite=True)
    assert ids_in(skua, table) == [2, 4]
    assert ids_in(skua, f"{table} WHERE k = 1") == [4]
    assert skua.value(f"SELECT count(*) FROM {table}") == 2


@pytest.mark.parametrize("beside_data", ["false", "true"])
@pytest.mark.parametrize("is_64_bit", ["false", "true"])
def test_deletion_vectors(paimon, connect, is_64_bit, beside_data):
    options = {
        "deletion-vectors.enabled": "true",
        "deletion-vectors.bitmap64": is_64_bit,
        "index-file-in-data-file-dir": beside_data,
    }
    table = paimon.create("t", ID, ids(*range(70_000)), ids(-3, -2, -1), options=options)
    table.do("delete", positions=[0, *range(1000, 66_000)])
    table.do("delete", positions=[69_999])
    left = [-2, -1, *range(1, 1000), *range(66_000, 69_999)]
    for session in connect(reference_mode=True), (skua := connect()):
        assert ids_in(session, table) == left
        assert session.rows(f"SELECT count(*), min(id), max(id) FROM {table}") == [(len(left), -2, 69_998)]
    totals = skua.totals(f"SELECT count(*) FROM {table}")
    assert (totals["files_scanned"], totals["delete_files_scanned"]) == (0, 2)
    assert skua.value(f"SELECT count(*) FROM {table} FOR VERSION AS OF 2") == 70_003


@pytest.mark.parametrize("bits", [32, 64])
def test_the_public_deletion_vectors_in_a_file_too_large_to_read_whole(paimon, corpus, uncached, bits):
    options = {"deletion-vectors.enabled": "true", "deletion-vectors.bitmap64": str(bits == 64).lower()}
    table = paimon.create("t", ID, ids(*range(5)), options=options | {"manifest.compression": "null"})
    table.do("delete", positions=[0])
    [vectors], [manifest] = table.files("index/index-*"), table.files("manifest/index-manifest-*")
    public, filling = (corpus / "paimon-index" / f"dvindex-{bits}").read_bytes(), 9 << 20
    vectors.write_bytes(bytes(filling) + public)
    with manifest.open("rb") as file:
        reader = fastavro.reader(file)
        schema, [entry] = reader.writer_schema, reader
    entry["_FILE_SIZE"] = filling + len(public)
    places = {32: [(1, 24), (33, 22)], 64: [(1, 44), (45, 42)]}[bits]
    for (offset, length), left in zip(places, [[0, 1, 4], [0, 2, 3, 4]], strict=True):
        entry["_DELETIONS_VECTORS_RANGES"][0] |= {"f1": filling + offset, "f2": length}
        with manifest.open("wb") as file:
            fastavro.writer(file, schema, [entry])
        assert ids_in(uncached, table) == left
        assert uncached.totals(f"SELECT id FROM {table}")["bytes_read"] < 100_000


def test_files_outside_the_folder(paimon, skua, tmp_path):
    options = {
        "data-file.external-paths": f"file://{tmp_path}/outside",
        "data-file.external-paths.strategy": "round-robin",
        "file-index.bloom-filter.columns": "id",
    }
    table = paimon.create("t", ID, ids(1, 3), options=options)
    assert (ids_in(skua, table), table.files("bucket-0/*")) == ([1, 3], [])
    assert skua.totals(f"SELECT id FROM {table} WHERE id = 2")["files_skipped_by_index"] == 1


def test_a_missing_data_file_is_named(paimon, skua):
    table = paimon.create("t", ID | {"day": "DATE"}, [[1, "1970-01-03"]], partition=["day"])
    [path] = table.files("day=2/*/*.parquet")
    path.unlink()
    assert str(path) in skua.error(f"SELECT id FROM {table}").message


def test_a_multiset_is_a_map_of_counts(paimon, skua):
    table = paimon.create("t", {"m": {"type": "MULTISET", "element": "STRING"}}, [[[["a", 2], ["b", 1]]]])
    assert skua.rows(f"SELECT m['a'], cardinality(m) FROM {table}") == [(2, 2)]


@pytest.fixture
def history(paimon, skua):
    """Three snapshots, the tags "first" and "1", which is of the second, a later column, and a branch."""
    table = paimon.create("t", ID, ids(1))
    table.do("tag", name="first")
    table.write(ids(2))
    table.do("tag", name="1")
    table.branch("side", "first").write(ids(9))
    table.alter("add", "later", type="INT")
    table.write([[3, 3]])
    skua.execute(f"{paimon.attach()}; USE p.default")
    return table


def test_time_travel(history, skua):
    second = skua.value('SELECT commit_time FROM "t$snapshots" WHERE snapshot_id = 2')
    for source, expected, width in [
        ("t", [1, 2, 3], 2),
        ("t FOR VERSION AS OF 1", [1], 1),
        ("t FOR VERSION AS OF '1'", [1, 2], 1),
        ("t FOR VERSION AS OF '3'", [1, 2, 3], 2),
        ("t FOR VERSION AS OF 'first'", [1], 1),
        ("t FOR VERSION AS OF 'side'", [1, 9], 1),
        ("t FOR VERSION AS OF 'main'", [1, 2, 3], 2),
        (f"t FOR TIMESTAMP AS OF '{second}'", [1, 2], 1),
        (f"t FOR TIMESTAMP AS OF TIMESTAMPTZ '{second}' - INTERVAL '1 millisecond'", [1], 1),
        ('"t$branch_side"', [1, 9], 1),
        ('"T$branch_side" FOR VERSION AS OF 1', [1], 1),
        (history.scan("tag => '1'"), [1, 2], 1),
        (history.scan("snapshot_id => '1'"), [1], 1),
        (history.scan("branch => 'side'", "snapshot_id => 2"), [1, 9], 1),
    ]:
        assert (ids_in(skua, source), len(skua.execute(f"SELECT * FROM {source}").names)) == (expected, width), source
    for source, message in [
        ("t FOR VERSION AS OF 7", "snapshot 7 does not exist"),
        ("t FOR VERSION AS OF 'nope'", 'branch or tag "nope" does not exist'),
        ("t FOR VERSION AS OF '../t'", 'branch or tag "../t" does not exist'),
        ("nope FOR VERSION AS OF 7", 'table "nope" does not exist'),
        ("t FOR TIMESTAMP AS OF '2001-01-01'", "no snapshot as old as 2001-01-01"),
        ('"t$branch_nope"', 'branch "nope" does not exist'),
        ('"t$history"', 'metadata table "history" does not exist'),
        (history.scan("tag => 'side'"), 'tag "side" does not exist'),
        (history.scan("tag => 'a'", "snapshot_id => 1"), "both choose a snapshot"),
        (history.scan("colour => 1"), 'paimon_scan has no option "colour"'),
        ("paimon_scan('nowhere')", 'there is no Paimon table in "nowhere"'),
        ("paimon_scan(1)", "paimon_scan takes one path"),
    ]:
        assert message in skua.error(f"SELECT * FROM {source}").message


def test_snapshots_and_tags_are_listed(history, skua):
    columns = "snapshot_id, schema_id, commit_kind, total_record_count, delta_record_count"
    expected = [(1, 0, "APPEND", 1, 1), (2, 0, "APPEND", 2, 1), (3, 1, "APPEND", 3, 1)]
    assert skua.rows(f'SELECT {columns} FROM "t$snapshots"') == expected
    assert skua.rows('SELECT tag_name, snapshot_id FROM "t$tags" ORDER BY 2') == [("first", 1), ("1", 2)]
    assert skua.value('SELECT sum(record_count) FROM "t$branch_side$files"') == 2
    assert skua.value('SELECT count(*) FROM "t$files" FOR VERSION AS OF 2') == 2


def test_files_are_listed_as_paimon_lists_them(paimon, skua):
    columns = {"id": "INT", "day": "DATE", "b": "STRING", "at": "TIMESTAMP(3)"}
    rows = [[1, "2025-03-01", "x", "2025-03-01 10:00:00"], [2, "2025-03-01", None, None], [3, None, "y", None]]
    table = paimon.create("t", columns, rows, partition=["day"])
    table.alter("add", "a", type="DOUBLE")
    table.write([[4, "2025-03-02", "z", None, "1.0E10"]])
    own = table.part("files")
    result = skua.execute(f'{paimon.attach()}; SELECT * FROM p.default."t$files"')
    shown = [[None if value is None else str(value) for value in row] for row in result.rows]
    for ours, theirs in zip(sorted(shown), sorted(own.do("read")), strict=True):
        assert ours[:15] + ours[16:] == theirs[:15] + theirs[16:]
    assert len(shown) == 3


@pytest.mark.parametrize("hint", [None, "1", "99", "x"])
def test_a_wrong_hint_is_passed_over(paimon, skua, hint):
    table = paimon.create("t", ID, ids(1), ids(2), ids(3))
    (table.path / "snapshot" / "LATEST").unlink()
    if hint:
        (table.path / "snapshot" / "LATEST").write_text(hint)
    assert ids_in(skua, table) == [1, 2, 3]


def test_metadata_is_cached_and_never_stale(paimon, skua):
    table = paimon.create("t", ID)
    assert skua.value(f"SELECT count(*) FROM {table}") == 0
    table.write(ids(1, 2))
    let_files_settle()
    assert skua.totals(f"SELECT count(*) FROM {table}")["bytes_read"] > 0
    assert skua.totals(f"SELECT count(*) FROM {table}")["bytes_read"] == 0
    shutil.rmtree(table.path)
    paimon.create("t", {"id": "BIGINT"}, ids(7))
    assert skua.rows(f"SELECT count(*), max(id) FROM {table}") == [(1, 7)]


@pytest.mark.parametrize("threads", [1, 4])
def test_many_manifests_are_read_by_tasks(paimon, connect_s3, bucket, proxy, threads):
    options = {"manifest.merge-min-count": "1000", "deletion-vectors.enabled": "true"}
    table = paimon.create("t", ID | {"k": "INT"}, partition=["k"], options=options)
    table.write(*[[[number, number % 5]] for number in range(40)])
    table.write([[-1, 0]], overwrite=True)
    assert sum(path.stat().st_size for path in table.files("manifest/manifest-[0-9a-f]*")) > 64 * 1024
    remote = f"paimon_scan('{bucket.put_folder('t', table.path)}')"
    proxy.set_latency(0.05)
    skua = connect_s3(threads=threads)
    for source in table, remote:
        assert ids_in(skua, source) == [-1] + [number for number in range(40) if number % 5]
        assert skua.totals(f"SELECT * FROM {source}")["manifests_read"] == 41
    proxy.clear_log()
    assert connect_s3(threads=threads).value(f"SELECT count(*) FROM {remote}") == 33
    assert proxy.peak_concurrency() > 4, "manifests are fetched side by side"
    proxy.set_latency(0)
    assert connect_s3(threads=threads, manifest_parallelism=1).value(f"SELECT count(*) FROM {remote}") == 33
    assert len(connect_s3(threads=threads).rows(f"SELECT * FROM {remote} LIMIT 1")) == 1


def test_an_attached_warehouse(paimon, connect, tmp_path):
    paimon.create("sales.Orders", {"id": "INT NOT NULL", "tags": {"type": "ARRAY", "element": "STRING"}}, [[1, ["a"]]])
    paimon.create("sales.keyed", ID | {"v": "INT"}, key=["id"], options={"bucket": "1"})
    (paimon.path / "sales.db" / "stray").mkdir()
    connect(tmp_path / "lake").execute(paimon.attach().replace("ATTACH", "ATTACH PERSISTENT"))
    skua = connect(tmp_path / "lake")
    assert skua.rows("SELECT type, kind, persistent FROM skua_catalogs() WHERE name = 'p'") == [
        ("paimon", "directory", True)
    ]
    assert [row[0] for row in skua.rows("SHOW SCHEMAS FROM p")] == ["default", "sales"]
    assert [row[0] for row in skua.rows("SHOW TABLES FROM p.sales")] == ["Orders", "keyed"]
    assert [row[:2] for row in skua.rows("DESCRIBE p.SALES.orders")] == [("id", "INT"), ("tags", "VARCHAR[]")]
    listed = "SELECT table_name, column_name, is_nullable FROM p.information_schema.columns ORDER BY 1, 2"
    assert skua.rows(listed)[:3] == [("Orders", "id", "NO"), ("Orders", "tags", "YES"), ("keyed", "id", "NO")]
    skua.execute("CREATE TABLE copied AS SELECT * FROM p.sales.orders; ANALYZE p.sales.orders")
    assert skua.rows("SELECT * FROM copied") == [(1, ["a"])]
    for folder, kind in [("sales.db", "database"), ("sales.db/Orders", "table")]:
        error = skua.error(f"ATTACH {quote_text(str(paimon.path / folder))} AS x (TYPE paimon)")
        assert f"is one {kind}, and no warehouse" in error.message
    assert "Paimon REST catalogs are not" in skua.error("ATTACH 'http://127.0.0.1:1' AS x (TYPE paimon)").message


def test_on_object_storage(paimon, bucket, proxy, connect_s3):
    options = {"deletion-vectors.enabled": "true", "file-index.bloom-filter.columns": "id"}
    table = paimon.create("t", ID, ids(1, 5, 9), ids(2, 6, 8), options=options)
    table.do("delete", positions=[0])
    paimon.create("parts", ID | {"k": "STRING"}, [[1, "a:b c"]], partition=["k"])
    skua = connect_s3()
    skua.execute(f"ATTACH '{bucket.put_folder('w', paimon.path)}' AS p (TYPE paimon); USE p")
    assert [row[0] for row in skua.rows("SHOW TABLES")] == ["parts", "t"]
    assert skua.rows("SELECT * FROM parts") == [(1, "a:b c")]
    proxy.clear_log()
    assert ids_in(skua, "t WHERE id = 6") == [6]
    assert len(proxy.first_tries("GET", r"\.parquet$")) == 1
    assert len(proxy.first_tries("GET", r"\.index$")) == 4
    assert ids_in(skua, "t") == [5, 6, 8, 9]
    proxy.clear_log()
    assert skua.value("SELECT count(*) FROM t WHERE id = 7") == 0
    assert len(proxy.first_tries("GET")) == 2, "only the listings of snapshots and schemas"
    assert skua.value('SELECT count(*) FROM "t$file_indexes"') == 2
    assert "(by file index)" in connect_s3().explain(
        f"FROM paimon_scan('{bucket.url('w/default.db/t')}') WHERE id = 6", "VERBOSE"
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"key": ["id"], "options": {"bucket": "1"}}, "Paimon primary-key tables are not supported"),
        ({"options": {"file.format": "orc"}}, "ORC data files are not supported"),
        (
            {"options": {"file.format": "csv", "file.compression": "none"}},
            'data files of format "csv" are not supported',
        ),
        (
            {"options": {"row-tracking.enabled": "true", "data-evolution.enabled": "true"}},
            "Paimon tables with data evolution are not supported",
        ),
    ],
)
def test_what_cannot_be_read_is_refused_by_name(paimon, skua, arguments, message):
    table = paimon.create("t", ID | {"v": "INT"}, [[1, 1]], **arguments)
    for query in ["SELECT * FROM {}", "SELECT count(*) FROM {}", "EXPLAIN (VERBOSE) SELECT * FROM {}"]:
        error = skua.error(query.format(table))
        assert (error.sqlstate, message in error.message) == ("0A000", True), error.message


def test_a_column_of_an_unknown_type_spares_the_others(paimon, skua):
    table = paimon.create("t", ID | {"v": "VARIANT"}, [[1, None]])
    assert ids_in(skua, table) == [1]
    assert 'column "v" has type VARIANT, which is not supported' in skua.error(f"SELECT v FROM {table}").message


def test_every_write_is_refused(paimon, skua):
    table = paimon.create("t", ID, ids(1))
    before = table.files("**/*")
    skua.execute(f"{paimon.attach()}; USE p")
    for statement in [
        "INSERT INTO t VALUES (2)",
        "INSERT OVERWRITE t VALUES (2)",
        "UPDATE t SET id = 2",
        "DELETE FROM t",
        "TRUNCATE t",
        "MERGE INTO t USING (SELECT 1 AS id) AS s ON t.id = s.id WHEN MATCHED THEN DELETE",
        "COPY t FROM 'x.csv'",
        "CREATE TABLE u (id INT)",
        "CREATE TABLE u AS SELECT 1 AS id",
        "CREATE OR REPLACE TABLE t (id INT)",
        "ALTER TABLE t ADD COLUMN v INT",
        "ALTER TABLE t SET ('file-index.bitmap.columns' = 'id')",
        "ALTER TABLE t RENAME TO u",
        "DROP TABLE t",
        "CREATE SCHEMA s",
        "VACUUM t",
        "CALL sys.compact('t')",
        "CALL sys.expire_snapshots('t')",
        "CALL sys.remove_orphan_files('t')",
        "CALL sys.rewrite_manifests('t')",
    ]:
        error = skua.error(statement)
        assert (error.sqlstate, "writing to Paimon tables is not supported" in error.message) == ("0A000", True), (
            statement
        )
    assert table.files("**/*") == before
