"""File indexes give the answers of `reference_mode`, and the counters show that they were used."""

import json
import random
import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support.indexes import (
    BLOOM,
    IN_FILES,
    KINDS,
    REWRITE,
    arrow_keys,
    checked_totals,
    create,
    files_opened,
    fill,
    insert,
    key_of,
    listed,
    lookup,
    select_keys,
    unindexed,
)

# Without metrics only an index can skip a file.
NO_BOUNDS = {"write.metadata.metrics.default": "none"}
LONG = "x" * 254

# Each list ascends.
VALUES = {
    "BOOLEAN": ["false", "true"],
    "INT": ["-2147483648", "-257", "-256", "-1", "0", "1", "255", "256", "2147483647"],
    "BIGINT": ["-9223372036854775808", "-4294967296", "-1", "0", "128", "4294967296", "9223372036854775807"],
    "REAL": ["-Infinity", "-1.5", "-0", "0", "1e-45", "0.1", "3e38", "Infinity", "NaN"],
    "DOUBLE": ["-Infinity", "-1e308", "-5e-324", "-0", "0", "5e-324", "0.1", "Infinity", "NaN"],
    "DECIMAL(9, 2)": ["-9999999.99", "-0.01", "0", "0.01", "2.56", "9999999.99"],
    "DECIMAL(38, 0)": ["-" + "9" * 38, "-18446744073709551616", "-1", "0", "9223372036854775808", "9" * 38],
    "DATE": ["0001-01-01", "1969-12-31", "1970-01-01", "2026-03-01", "9999-12-31"],
    "TIME": ["00:00:00", "00:00:00.000001", "12:00:00", "23:59:59.999999"],
    "TIMESTAMP": ["0001-01-01", "1969-12-31 23:59:59.999999", "1970-01-01", "9999-12-31 23:59:59.999999"],
    "TIMESTAMPTZ": ["1969-12-31 23:59:59+00", "1970-01-01 00:00:00+00", "2026-03-01 12:00:00+02"],
    "TIMESTAMP_NS": ["1969-12-31 23:59:59.999999999", "1970-01-01", "1970-01-01 00:00:00.000000001"],
    "TEXT": ["", " ", "a", "ab", LONG, LONG + "x", LONG + "xa", LONG + "xb" * 5000, LONG + "y", "é", "😀"],
    "BYTEA": ["", "\\x00", "\\x0000", "\\x7f", "\\x80", "\\xff", "\\x" + "ff" * 300],
    "UUID": [
        f"{first}000000-0000-0000-0000-0000000000{last}" for first in ("00", "7f", "80", "ff") for last in ("00", "ff")
    ],
}


@pytest.fixture
def reference(connect, warehouse):
    return connect(warehouse.path, reference_mode=True)


def fill_with(skua, type_name, properties):
    """Three files that each lack some of the values. Only the last has NULLs."""
    values = [f"'{text}'::{type_name}" for text in VALUES[type_name]]
    skua.execute(f"CREATE TABLE t (id INT, v {type_name}) TBLPROPERTIES ('format-version' = '3', {listed(properties)})")
    for file, own in enumerate([values[::2], values[1::2], [values[0], "NULL"]]):
        rows = own * 3
        random.Random(file).shuffle(rows)
        skua.execute("INSERT INTO t VALUES " + ", ".join(f"({file * 100 + at}, {row})" for at, row in enumerate(rows)))
    return values


@pytest.mark.parametrize("type_name", VALUES)
@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_on_every_type(warehouse, skua, reference, kind, type_name):
    storage = IN_FILES if kind == "range-bitmap" else {}
    values = fill_with(skua, type_name, NO_BOUNDS | storage | {f"file-index.{kind}.columns": "v"})
    for value in values:
        totals = checked_totals(skua, reference, f"SELECT id FROM t WHERE v = {value}")
        # A bitmap cannot tell the longest texts apart, and `v = false` becomes `NOT v`, which is no equality.
        is_findable = "false" not in value if kind == "bloom-filter" else len(value) <= len(LONG) + 10
        assert totals["files_skipped_by_index"] >= is_findable, value
        for test in ("<>", "<", "<=", ">", ">="):
            checked_totals(skua, reference, f"SELECT id FROM t WHERE v {test} {value}")
    for condition in (
        f"v IN ({values[1]}, {values[-1]}, NULL)",
        f"v NOT IN ({values[0]}, {values[-1]})",
        f"v BETWEEN {values[1]} AND {values[-2]}",
        f"v = {values[1]} OR v IS NULL",
        f"v IS DISTINCT FROM {values[0]}",
        "v IS NOT NULL",
    ):
        checked_totals(skua, reference, f"SELECT id FROM t WHERE {condition}")
    for order in ("v", "v DESC", "v NULLS FIRST", "v DESC NULLS LAST"):
        checked_totals(skua, reference, f"SELECT id FROM t ORDER BY {order}, id LIMIT 4", ordered=True)
    nulls = checked_totals(skua, reference, "SELECT id FROM t WHERE v IS NULL")
    assert nulls["files_skipped_by_index"] == (0 if kind == "bloom-filter" else 2)
    if kind != "bloom-filter":
        above = checked_totals(skua, reference, f"SELECT id FROM t WHERE v > {values[0]}")
        assert above["files_skipped_by_index"] >= 1


OTHER_CONSTANTS = {
    "INT": ["1.0", "0.5", "255::BIGINT", "5000000000", "256::DOUBLE", "'NaN'::DOUBLE"],
    "BIGINT": ["128::INT", "9223372036854775807::DOUBLE", "9223372036854775808"],
    "REAL": ["0.1", "0.1::DOUBLE", "-1.5::DOUBLE", "0", "1e300::DOUBLE"],
    "DECIMAL(9, 2)": ["2.560", "2.565", "0", "0.1", "0.01::DOUBLE", "1" + "0" * 30],
    "DATE": ["TIMESTAMP '2026-03-01 00:00:00'", "TIMESTAMP '1970-01-01 00:00:01'"],
    "TIMESTAMP": ["DATE '1970-01-01'", "TIMESTAMPTZ '1970-01-01 00:00:00+00'", "'1970-01-01'::TIMESTAMP_NS"],
    "TIMESTAMP_NS": ["TIMESTAMP '1970-01-01'", "DATE '1970-01-01'"],
}


@pytest.mark.parametrize("type_name", OTHER_CONSTANTS)
@pytest.mark.parametrize("kind", ["bloom-filter", "range-bitmap"])
def test_constants_of_other_types(warehouse, skua, reference, kind, type_name):
    fill_with(skua, type_name, NO_BOUNDS | {f"file-index.{kind}.columns": "v"})
    assert unindexed(skua) == 0
    for constant in OTHER_CONSTANTS[type_name]:
        for condition in (f"v = {constant}", f"v IN ({constant}, NULL)", f"v < {constant}", f"v >= {constant}"):
            checked_totals(skua, reference, f"SELECT id FROM t WHERE {condition}")


@pytest.mark.parametrize("kind", KINDS)
def test_fields_of_structs(warehouse, skua, reference, kind):
    properties = listed(NO_BOUNDS | {f"file-index.{kind}.columns": "s.inner_part.n"})
    skua.execute(f"CREATE TABLE t (id INT, s STRUCT(n INT, inner_part STRUCT(n INT))) TBLPROPERTIES ({properties})")
    skua.execute("INSERT INTO t VALUES (1, {'n': 7, 'inner_part': {'n': 1}}), (2, NULL)")
    skua.execute("INSERT INTO t VALUES (3, {'n': 1, 'inner_part': {'n': 7}}), (4, {'n': 1, 'inner_part': NULL})")
    assert skua.rows("SELECT id FROM t WHERE s.inner_part.n = 7") == [(3,)]
    assert skua.totals("SELECT id FROM t WHERE s.inner_part.n = 7")["files_skipped_by_index"] == 1
    assert checked_totals(skua, reference, "SELECT id FROM t WHERE s.n = 7")["files_skipped_by_index"] == 0
    assert sorted(skua.rows("SELECT id FROM t WHERE s.inner_part.n IS NULL")) == [(2,), (4,)]
    assert skua.rows('SELECT DISTINCT column_name FROM "t$file_indexes"') == [("s.inner_part.n",)]


@pytest.mark.parametrize("kind", ["bitmap", "range-bitmap"])
def test_bitmaps_choose_rows_across_row_groups(warehouse, connect, reference, mode, kind):
    """The values are dense, sparse and consecutive in turn, and a file has more rows than one entry spans."""
    writer, usual = connect(warehouse.path, **mode), connect(warehouse.path)
    properties = {f"file-index.{kind}.columns": "v", "write.parquet.row-group-size-bytes": "100000"}
    writer.execute(
        f"CREATE TABLE t TBLPROPERTIES ({listed(properties)}) AS SELECT n AS id, "
        "CASE WHEN n % 3 = 0 THEN -1 WHEN n BETWEEN 65000 AND 66000 THEN -2 ELSE n * 7919 % 5003 END AS v "
        "FROM range(150000) AS r(n)"
    )
    for condition in ("v = -1", "v = -2", "v = 77", "v BETWEEN 10 AND 12", "v IN (5, 4000) AND id % 2 = 0"):
        sql = f"SELECT count(*), sum(id) FROM t WHERE {condition}"
        assert writer.rows(sql) == reference.rows(sql)
        assert usual.totals(sql)["rows_skipped_by_index"] > 0


@pytest.mark.parametrize("deletes", ["copy-on-write:2", "merge-on-read:2", "merge-on-read:3"])
@pytest.mark.parametrize("kind", KINDS)
def test_deletes_time_travel_and_rollback(warehouse, skua, reference, kind, deletes):
    how, version = deletes.split(":")
    modes = {"write.delete.mode": how, "write.update.mode": how, "format-version": version}
    fill(skua, {f"file-index.{kind}.columns": "key"} | modes)
    before = skua.value('SELECT snapshot_id FROM "t$refs"')
    greatest = max(range(4000), key=key_of)
    skua.execute(f"DELETE FROM t WHERE id IN (5, 2500, {greatest}); UPDATE t SET key = md5('9999') WHERE id = 6")
    assert [skua.rows(lookup(number)) for number in (5, 6, 9999)] == [[], [], [(6,)]]
    assert (files_opened(skua, 7), unindexed(skua)) == (1, 0)
    checked_totals(skua, reference, "SELECT id FROM t ORDER BY key DESC LIMIT 1")
    assert files_opened(skua, 5, f"t FOR VERSION AS OF {before}") == 1
    assert skua.value(f'SELECT count(*) FROM "t$file_indexes" FOR VERSION AS OF {before}') == 4
    skua.execute(f"CALL sys.rollback_to_snapshot('t', {before})")
    assert (files_opened(skua, 5), skua.rows(lookup(9999))) == (1, [])


@pytest.mark.parametrize(
    ("narrow", "wide", "beyond"),
    [("INT", "BIGINT", "5000000000"), ("REAL", "DOUBLE", "0.1"), ("DECIMAL(9, 2)", "DECIMAL(30, 2)", "1" + "0" * 25)],
)
@pytest.mark.parametrize("kind", KINDS)
def test_a_widened_column_keeps_its_indexes(warehouse, skua, reference, kind, narrow, wide, beyond):
    values = fill_with(skua, narrow, NO_BOUNDS | {f"file-index.{kind}.columns": "v"})
    skua.execute(f"ALTER TABLE t ALTER COLUMN v TYPE {wide}; INSERT INTO t VALUES (1000, '{beyond}'::{wide})")
    assert skua.rows(REWRITE) == [(0, 0, 0, 0)]
    for value in values[:-1]:
        totals = checked_totals(skua, reference, f"SELECT id FROM t WHERE v = {value}::{wide}")
        assert totals["files_skipped_by_index"] >= 2
    assert checked_totals(skua, reference, f"SELECT id FROM t WHERE v = '{beyond}'::{wide}")["files_scanned"] == 1


@pytest.mark.parametrize("kind", KINDS)
def test_indexes_belong_to_field_ids(warehouse, skua, kind):
    option = {f"file-index.{kind}.columns": "key"}
    fill(skua, option)
    skua.execute("ALTER TABLE t RENAME COLUMN key TO code; ALTER TABLE t ADD COLUMN key TEXT")
    assert (files_opened(skua, 5, column="code"), skua.rows(lookup(5))) == (1, [])
    assert skua.rows('SELECT DISTINCT column_name FROM "t$file_indexes"') == [("code",)]
    skua.execute(f"ALTER TABLE t DROP COLUMN code; ALTER TABLE t SET ({listed(option)}); {insert(9000)}")
    assert skua.value("SELECT count(id) FROM t WHERE key IS NULL") == 4000
    assert (skua.rows(lookup(5)), unindexed(skua)) == ([], 4)
    assert skua.rows(REWRITE)[0][:2] == (4, 4)
    assert (files_opened(skua, 9005), skua.value("SELECT count(id) FROM t WHERE key IS NULL")) == (1, 4000)


@pytest.mark.parametrize("kind", KINDS)
def test_old_files_are_indexed_by_a_new_columns_default(warehouse, skua, kind):
    fill(skua, NO_BOUNDS | {"format-version": "3"}, files=2)
    skua.execute(f"ALTER TABLE t ADD COLUMN c INT DEFAULT 7, SET ('file-index.{kind}.columns' = 'c'); {REWRITE}")
    assert skua.value("SELECT count(id) FROM t WHERE c = 7") == 2000
    assert skua.totals("SELECT id FROM t WHERE c = 8")["files_skipped_by_index"] == 2


def add_files_without_ids(warehouse, tmp_path, kind):
    table = warehouse.create("t", arrow_keys([]), properties=NO_BOUNDS | {f"file-index.{kind}.columns": "key"})
    paths = [tmp_path / f"{file}.parquet" for file in range(3)]
    for file, path in enumerate(paths):
        pq.write_table(arrow_keys(range(file * 1000, file * 1000 + 1000)), path)
    table.add_files([str(path) for path in paths])


@pytest.mark.parametrize("kind", KINDS)
def test_files_without_ids_keep_their_indexes_through_a_rename(warehouse, skua, tmp_path, kind):
    add_files_without_ids(warehouse, tmp_path, kind)
    skua.execute(f"{REWRITE}; ALTER TABLE t RENAME COLUMN key TO code")
    assert files_opened(skua, 1005, column="code") == 1


@pytest.mark.parametrize("first_names", [["other"], ["other", "key"]])
def test_a_changed_name_mapping_outdates_indexes(warehouse, skua, reference, tmp_path, first_names):
    """A name that is added gives the files a column that they lacked, and one that goes takes it away."""

    def map_key(names):
        mapping = json.dumps([{"field-id": 1, "names": ["id"]}, {"field-id": 2, "names": names}])
        skua.execute(f"ALTER TABLE t SET ('schema.name-mapping.default' = '{mapping}')")

    add_files_without_ids(warehouse, tmp_path, "bitmap")
    map_key(first_names)
    assert skua.rows(REWRITE)[0][0] == 3
    map_key(["other", "key"] if first_names == ["other"] else ["other"])
    assert len(skua.rows(lookup(1005))) == (first_names == ["other"])
    checked_totals(skua, reference, "SELECT count(id) FROM t WHERE key IS NULL")
    assert (unindexed(skua), skua.rows(REWRITE)[0][0], unindexed(skua)) == (3, 3, 0)
    assert checked_totals(skua, reference, lookup(1005))["files_skipped_by_index"] >= 2


@pytest.mark.parametrize(
    ("option", "rate", "values"), [({}, 0.0001, 200), ({"file-index.bloom-filter.v.fpp": "0.01"}, 0.01, 2)]
)
def test_the_rate_of_false_positives(warehouse, skua, option, rate, values):
    files, queries = 100, 50
    skua.execute(
        f"CREATE TABLE t PARTITIONED BY (p) TBLPROPERTIES ({listed(NO_BOUNDS | option)}, "
        f"'file-index.bloom-filter.columns' = 'v') AS SELECT n % {files} AS p, n * 2 AS v FROM range(300000) AS r(n)"
    )
    opened = 0
    for query in range(queries):
        absent = ", ".join(str(2 * (query * values + at) + 1) for at in range(values))
        opened += files - skua.totals(f"SELECT p FROM t WHERE v IN ({absent})")["files_skipped_by_index"]
    assert rate / 10 < opened / (files * queries * values) < rate * 1.25


def test_filters_of_very_different_sizes_share_a_pack(warehouse, skua):
    sizes = [1, 300000, 7, 2000, 50, 40000, 1]
    starts = [sum(sizes[:file]) for file in range(len(sizes))]
    skua.execute(create(NO_BOUNDS))
    for start, size in zip(starts, sizes, strict=True):
        skua.execute(insert(start, size))
    skua.execute(f"ALTER TABLE t SET ({listed(BLOOM | IN_FILES)}); {REWRITE}")
    ((paths, needed, stored),) = skua.rows(
        "SELECT count(DISTINCT index_file_path), sum(index_size_in_bytes), max(index_container_size_in_bytes) "
        'FROM "t$file_indexes"'
    )
    assert paths == 1
    assert needed <= stored <= needed * 5 / 4
    for start, size in zip(starts, sizes, strict=True):
        for number in {start, start + size // 2, start + size - 1}:
            assert files_opened(skua, number) == 1


@pytest.mark.slow
def test_more_files_than_a_pack_takes(warehouse, skua):
    both = BLOOM | {"file-index.bitmap.columns": "id"}
    skua.execute(
        f"{create(NO_BOUNDS | both, 'PARTITIONED BY (truncate(2, id))')}; {insert(0, 9000)}; {insert(9000, 2)}"
    )
    shown = 'SELECT count(*), count(DISTINCT storage_type) FROM "t$file_indexes" GROUP BY index_type'
    assert skua.rows(shown) == [(4501, 2)] * 2
    assert [files_opened(skua, number) for number in (0, 8999, 9001)] == [1, 1, 1]
    skua.execute("DELETE FROM t WHERE id >= 4000; CALL sys.expire_snapshots('t', now() + INTERVAL '1' DAY)")
    assert (skua.rows(REWRITE), unindexed(skua), files_opened(skua, 5)) == ([(0, 0, 0, 0)], 0, 1)


def test_a_head_too_large_for_the_manifest(warehouse, skua):
    """A head has the first key of each page, and these keys are long."""
    skua.execute(create({"file-index.bitmap.columns": "key"}))
    for start in (0, 20000):
        skua.execute(f"INSERT INTO t SELECT id, repeat(key, 7) FROM ({select_keys(start, 20000)})")
    assert skua.value('SELECT count(DISTINCT index_file_path) FROM "t$file_indexes"') == 1
    assert max(path.stat().st_size for path in warehouse.path.rglob("*.manifest")) < 160 * 1024
    sql = "SELECT id FROM t WHERE key = repeat(md5('5'), 7)"
    totals = skua.totals(sql)
    assert (skua.rows(sql), totals["files_skipped_by_index"], totals["rows_skipped_by_index"]) == ([(5,)], 1, 19999)


@pytest.mark.parametrize("kind", KINDS)
def test_small_indexes_are_embedded(warehouse, skua, kind):
    skua.execute(f"{create(NO_BOUNDS | {f'file-index.{kind}.columns': 'key'})}; {insert(0, 5)}; {insert(1000)}")
    skua.execute(f"ALTER TABLE t SET ('file-index.in-manifest-threshold' = '1 MB'); {insert(2000)}")
    shown = skua.rows(
        "SELECT record_count, column_name, index_type, storage_type, index_file_path IS NULL, "
        'index_size_in_bytes BETWEEN 1 AND index_container_size_in_bytes * 2 FROM "t$file_indexes"'
    )
    assert shown == [
        (5, "key", kind, "EMBEDDED", True, True),
        (1000, "key", kind, "FILE", False, True),
        (1000, "key", kind, "EMBEDDED", True, True),
    ]
    assert [files_opened(skua, number) for number in (3, 1003, 2003)] == [1, 1, 1]
    same = "USING (file_path, file_size_in_bytes, record_count)"
    assert skua.value(f'SELECT count(*) FROM "t$file_indexes" JOIN "t$files" {same}') == 3


def test_reading_can_be_turned_off(warehouse, connect, skua):
    fill(skua, BLOOM)
    assert files_opened(connect(warehouse.path, file_index_enabled=False), 5) == 4
    skua.execute(f"ALTER TABLE t SET ('file-index.read.enabled' = 'false'); {insert(4000)}")
    assert (files_opened(skua, 5), unindexed(skua)) == (5, 0)
    skua.execute("ALTER TABLE t UNSET TBLPROPERTIES ('file-index.read.enabled')")
    assert files_opened(skua, 5) == 1


def test_a_join_probes_indexes(warehouse, skua, reference):
    fill(skua, BLOOM, files=8)
    warehouse.create("wanted", pa.table({"key": [key_of(5), key_of(7005)]}))
    totals = checked_totals(skua, reference, "SELECT id FROM t JOIN wanted USING (key)")
    assert totals["files_skipped_by_index"] == 6


@pytest.mark.parametrize(("column", "other"), [("c", 8), ("c", None), ("s.c", 8)])
def test_another_default_under_the_same_field_id_outdates_indexes(warehouse, skua, tmp_path, column, other):
    """Copies of a table, and the branches of a catalog, share its identity and may each add a column."""
    skua.execute(
        "CREATE TABLE t (s STRUCT(a INT)) TBLPROPERTIES ('format-version' = '3'); INSERT INTO t VALUES ({a: 1});"
        f"ALTER TABLE t ADD COLUMN {column} INT DEFAULT 7, SET ('file-index.bitmap.columns' = '{column}'); {REWRITE};"
        f"ALTER TABLE t ALTER COLUMN {column} TYPE BIGINT"
    )
    assert unindexed(skua) == 0
    text = max(warehouse.path.rglob("*.metadata.json")).read_text()
    text, count = re.subn(r'"initial-default": ?7', f'"initial-default": {json.dumps(other)}', text)
    assert count > 0
    (copy := tmp_path / "copy.metadata.json").write_text(text)
    query = f"SELECT s.a FROM iceberg_scan('{copy}') WHERE {column} IS DISTINCT FROM 7"
    assert skua.rows(query) == [(1,)]
