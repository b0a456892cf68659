"""ORDER BY with LIMIT visits the best files first, stops when no other can win, and fetches only the winners."""

import io
import math
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg.types import LongType, NestedField, StringType

from harness.delete_tables import DeleteTable, Entry
from tests.integration.test_iceberg_avro_data import write as write_avro
from tests.support import StatementError
from tests.support.shortcuts import Checker, described_data, stated_bounds
from tests.support.warehouse import Warehouse

ID, NOTE = NestedField(1, "id", LongType()), NestedField(2, "note", StringType())
FILES, FILE_ROWS = 30, 100
ROWS = FILES * FILE_ROWS
LAST = ROWS - 1


@pytest.fixture(scope="module")
def events_path(tmp_path_factory):
    """Files hold runs of ids, and are listed in no order. `mixed` shuffles the ids, and `half` ties two files."""
    created = Warehouse(tmp_path_factory.mktemp("events"))
    with created.catalog:
        rows = [
            {
                "id": row,
                "part": row // FILE_ROWS * 7 % FILES,
                "half": row // (2 * FILE_ROWS),
                "mixed": mixed(row),
                "gappy": None if row in (1234, 2345) else row,
                "note": f"note {row:04}",
                "shape": {"tags": [str(row), None], "size": row},
            }
            for row in sorted(range(ROWS), key=mixed)
        ]
        created.create("events", pa.Table.from_pylist(rows), partition_by={"part": "identity"})
    return created.path


def mixed(row):
    return row * 1009 % ROWS


def column(values):
    return [(value,) for value in values]


@pytest.fixture
def events(events_path, connect):
    return Checker(connect, events_path)


@pytest.fixture
def table(tmp_path):
    return DeleteTable(tmp_path / "t", ID, NOTE, version=3)


def test_the_best_file_settles_it(events):
    one_file = {"files_scanned": 1, "files_skipped_by_threshold": FILES - 1}
    events("SELECT id FROM events ORDER BY id LIMIT 3", column([0, 1, 2]), **one_file)
    events("SELECT id FROM events ORDER BY id DESC LIMIT 2", column([LAST, LAST - 1]), **one_file)
    events("SELECT id FROM events ORDER BY note DESC LIMIT 1", column([LAST]), **one_file)
    events("SELECT id * 2 AS twice FROM events ORDER BY id LIMIT 2", column([0, 2]), **one_file)
    events("SELECT n FROM (SELECT id AS n FROM events) ORDER BY n LIMIT 100", column(range(100)), **one_file)


def test_the_offset_counts_among_the_wanted_rows(events):
    events("SELECT id FROM events ORDER BY id LIMIT 2 OFFSET 99", column([99, 100]), files_scanned=2)
    events("SELECT id, note FROM events ORDER BY id LIMIT 1 OFFSET 150", [(150, "note 0150")], files_scanned=2)
    events("SELECT id FROM events ORDER BY id LIMIT 5 OFFSET 2998", column([LAST - 1, LAST]), files_scanned=FILES)
    events("SELECT id FROM events ORDER BY id LIMIT 5 OFFSET 9000", [])


def test_nulls_win_only_where_they_come_first(events):
    select = "SELECT gappy FROM events ORDER BY gappy"
    events(f"{select} LIMIT 2", column([0, 1]), files_scanned=1)
    events(f"{select} DESC NULLS LAST LIMIT 2", column([LAST, LAST - 1]), files_scanned=1)
    events(f"{select} NULLS FIRST LIMIT 3", column([None, None, 0]), files_scanned=3)
    events(f"{select} DESC LIMIT 3", column([None, None, LAST]), files_scanned=3)
    events(f"{select} DESC LIMIT 1", column([None]), files_scanned=1)
    events("SELECT id FROM events ORDER BY gappy DESC, id LIMIT 1", column([1234]), files_scanned=2)


def test_nulls_fill_up_what_values_leave(check):
    check.skua.execute("CREATE TABLE t (n INT, id INT)")
    for rows in ["(NULL, 4), (NULL, 3)", "(7, 1), (NULL, 5)", "(NULL, 2)"]:
        check.skua.execute(f"INSERT INTO t VALUES {rows}")
    check("SELECT n FROM t ORDER BY n LIMIT 2", column([7, None]), files_scanned=1)
    check("SELECT id FROM t ORDER BY n, id LIMIT 2", column([1, 2]), files_scanned=3)


def test_ties_matter_only_if_further_keys_follow(events):
    events("SELECT half FROM events ORDER BY half LIMIT 3", column([0, 0, 0]), files_scanned=1)
    events("SELECT id FROM events ORDER BY half, id DESC LIMIT 2", column([199, 198]), files_scanned=2)
    events("SELECT id FROM events ORDER BY half, id LIMIT 2", column([0, 1]), files_scanned=2)
    events("SELECT id FROM events ORDER BY half DESC, -id LIMIT 1", column([LAST]), files_scanned=2)
    events("SELECT count(*) FROM (SELECT half FROM events ORDER BY half FETCH FIRST 1 ROW WITH TIES)", [(200,)])


def test_parameters(events):
    for session in (events.skua, events.reference):
        session.execute("PREPARE page AS SELECT id, note FROM events WHERE id >= $3 ORDER BY id LIMIT $1 OFFSET $2")
    for arguments, ids, file_count in [
        ("2, 0, 0", [0, 1], 1),
        ("2, 99, 500", [599, 600], 2),
        ("1, NULL, 2000", [2000], 1),
        ("NULL, 1, 2897", range(2898, ROWS), 2),
        (f"{2**63 - 1}, 1, 2998", [LAST], 1),
    ]:
        events(f"EXECUTE page({arguments})", [(n, f"note {n:04}") for n in ids], files_scanned=file_count)
    events("EXECUTE page(0, 0, 0)", [])
    events("EXECUTE page(0, 5, 0)", [])


def test_limit_zero_reads_nothing(events):
    events("SELECT * FROM events ORDER BY id LIMIT 0", [], files_scanned=0)


def test_only_rows_that_pass_the_filters_count(events):
    events(
        "SELECT id FROM events WHERE id % 100 = 7 ORDER BY id DESC LIMIT 3", column([2907, 2807, 2707]), files_scanned=3
    )
    events(
        "SELECT note FROM events WHERE id < 1502 ORDER BY id DESC LIMIT 3",
        column(f"note {n}" for n in (1501, 1500, 1499)),
        files_scanned=2,
    )
    events(
        "SELECT note FROM events WHERE reverse(note) = '5000 eton' ORDER BY id DESC LIMIT 3",
        [("note 0005",)],
        files_scanned=FILES,
    )
    events("SELECT note FROM events WHERE reverse(note) = 'none' ORDER BY id LIMIT 3", [])


def test_an_unsorted_key_still_thins_the_rows(events):
    ids = sorted(range(ROWS), key=mixed)[:5]
    events(
        "SELECT id FROM events ORDER BY mixed LIMIT 5",
        column(ids),
        files_scanned=range(1, FILES),
        rows_removed_by_runtime_filters=range(200, ROWS),
    )


def test_an_expression_as_the_first_key_reads_everything(events):
    events("SELECT id FROM events ORDER BY id % 1000, id LIMIT 2", column([0, 1000]), files_scanned=FILES)


def test_the_streamed_side_of_a_join_is_pruned(events):
    keys = "(VALUES (3, 'a'), (3, 'b'), (12, 'c')) AS k(wanted, label)"
    few = {"files_scanned": range(1, 4)}
    events(
        f"SELECT id, label FROM events JOIN {keys} ON half = wanted ORDER BY id, label LIMIT 3",
        [(600, "a"), (600, "b"), (601, "a")],
        **few,
    )
    events(
        f"SELECT id, label FROM events LEFT JOIN {keys} ON half = wanted ORDER BY id DESC LIMIT 1",
        [(LAST, None)],
        **few,
    )
    events("SELECT id FROM events WHERE id NOT IN (FROM range(150)) ORDER BY id LIMIT 1", [(150,)], **few)
    events("SELECT a.id, b.id FROM events a JOIN events b ON a.id = b.mixed ORDER BY b.id LIMIT 2", [(0, 0), (1009, 1)])


@pytest.mark.parametrize("kind", ["RIGHT", "FULL"])
def test_a_row_that_cannot_win_still_matches_in_an_outer_join(events, kind):
    sql = f"SELECT id, wanted FROM events {kind} JOIN (VALUES (5), (2995), (-1)) AS k(wanted) ON id = wanted"
    events(f"{sql} ORDER BY id NULLS FIRST, wanted DESC LIMIT 1", [(None, -1)])


def test_what_counts_rows_below_the_sort_sees_them_all(events):
    numbered = "SELECT id, row_number() OVER (ORDER BY id DESC) AS n FROM events"
    events(f"SELECT n FROM ({numbered}) ORDER BY id LIMIT 1", [(ROWS,)], files_scanned=FILES)
    events("SELECT half, sum(1) FROM events GROUP BY half ORDER BY half LIMIT 1", [(0, 200)])
    events(
        "SELECT id FROM (FROM events ORDER BY id LIMIT 150) ORDER BY id DESC LIMIT 2",
        column([149, 148]),
        files_scanned=2,
    )


def test_branches_of_a_union_share_the_threshold(events):
    branches = "SELECT id FROM events WHERE id < 1000 UNION ALL SELECT gappy FROM events UNION ALL VALUES (1)"
    events(f"FROM ({branches}) ORDER BY 1 LIMIT 4", column([0, 0, 1, 1]), files_scanned=2)
    events(f"FROM ({branches}) ORDER BY 1 DESC NULLS LAST LIMIT 1", [(LAST,)], files_scanned=range(1, 3))


def test_a_shared_query_is_not_pruned_for_one_of_its_readers(events):
    readers = "SELECT (SELECT id FROM e ORDER BY id LIMIT 1), (SELECT id FROM e ORDER BY id DESC LIMIT 1)"
    events(f"WITH e AS MATERIALIZED (FROM events) {readers}", [(0, LAST)], files_scanned=FILES)
    events(f"WITH e AS NOT MATERIALIZED (FROM events) {readers}", [(0, LAST)], files_scanned=2)
    top = "WITH e AS (SELECT id, note FROM events ORDER BY id DESC LIMIT 2)"
    events(f"{top} SELECT max(a.note), sum(b.id) FROM e a, e b", [("note 2999", 4 * LAST - 2)], files_scanned=1)


def test_each_round_of_a_recursion_has_its_own_winners(events):
    walk = """WITH RECURSIVE r(n) AS (SELECT 0::BIGINT UNION ALL
        (SELECT id FROM events, r WHERE id > n + 900 ORDER BY id LIMIT 1)) FROM r ORDER BY n"""
    events(walk, column([0, 901, 1802, 2703]))
    fixed = """WITH RECURSIVE r(n) AS ((SELECT id FROM events ORDER BY id DESC LIMIT 1) UNION ALL
        SELECT n - id FROM r, (SELECT id FROM events WHERE id >= 1000 ORDER BY id LIMIT 1) WHERE n > 1000)
        FROM r ORDER BY n"""
    events(fixed, column([999, 1999, LAST]), files_scanned=range(2, 5))


def test_each_outer_row_has_its_own_winners(events):
    lateral = "LATERAL (SELECT id FROM events WHERE half = k ORDER BY id DESC LIMIT 1)"
    events(f"SELECT id FROM (VALUES (0), (9)) AS v(k), {lateral} ORDER BY k", column([199, 1999]))


def test_nested_columns_of_the_winners(events):
    rows = [(n, {"tags": [str(n), None], "size": n}) for n in (LAST, LAST - 1)]
    assert events.skua.rows("SELECT id, shape FROM events ORDER BY id DESC LIMIT 2") == rows
    events("SELECT shape.tags[1] FROM events ORDER BY id DESC LIMIT 2", column(["2999", "2998"]), files_scanned=1)
    events("SELECT id FROM events ORDER BY shape.tags DESC LIMIT 1", [(999,)], files_scanned=FILES)


def test_every_mode_gives_the_winners(events_path, connect, mode):
    sql = "SELECT id, note FROM events WHERE id % 2 = 0 ORDER BY half DESC, id LIMIT 2 OFFSET 1"
    totals = Checker(connect, events_path, **mode)(sql, [(2802, "note 2802"), (2804, "note 2804")])
    is_off = "reference_mode" in mode or mode.get("disabled_passes") in ("top_n", "top_thresholds")
    assert totals["files_scanned"] == FILES if is_off else totals["files_scanned"] < FILES / 2


def test_it_can_be_turned_off(events_path, connect):
    sql = "SELECT id FROM events ORDER BY id LIMIT 1"
    Checker(connect, events_path, topn_pruning_enabled=False)(sql, [(0,)], files_scanned=FILES)
    assert "id within threshold1" in connect(events_path).explain(sql)


def test_nan_is_the_greatest(check):
    check.skua.execute("CREATE TABLE t (x DOUBLE)")
    for rows in ["(1), ('NaN')", "(8), ('Infinity')", "(4), (5)", "('NaN')", "('-0'), (0)"]:
        check.skua.execute(f"INSERT INTO t VALUES {rows}")
    check("SELECT x FROM t ORDER BY x DESC LIMIT 3", column([math.nan, math.nan, math.inf]), files_scanned=3)
    check("SELECT x FROM t ORDER BY x LIMIT 3", column([0, 0, 1]), files_scanned=2)
    check("SELECT x FROM t ORDER BY x LIMIT 2 OFFSET 6", column([math.inf, math.nan]))


def test_a_field_of_a_struct_as_the_key(check):
    check.skua.execute("CREATE TABLE t (s STRUCT(n INT))")
    for rows in ["({'n': 5}), (NULL)", "({'n': 1}), ({'n': 2})", "({'n': 8})"]:
        check.skua.execute(f"INSERT INTO t VALUES {rows}")
    check("SELECT s.n FROM t ORDER BY s.n LIMIT 2", column([1, 2]), files_scanned=1)
    check("SELECT s.n FROM t ORDER BY s.n DESC LIMIT 2", column([None, 8]), files_scanned=2)


def test_missing_and_loose_bounds_may_win(table, check):
    table.commit(
        described_data(table, {"id": [50, 60]}),
        table.data({"id": [70, 1]}),
        table.data({"id": [2, 65]}, **stated_bounds(-1000, 1000)),
        described_data(table, {"id": [10, 20]}),
    )
    check(f"SELECT id FROM {table.scan()} ORDER BY id DESC LIMIT 3", column([70, 65, 60]), files_scanned=3)
    check(f"SELECT id FROM {table.scan()} ORDER BY id LIMIT 2", column([1, 2]), files_scanned=2)


def test_text_that_is_longer_than_its_bounds(warehouse, check):
    prefix = "p" * 40
    parts = [[f"{prefix}b", f"{prefix}y"], [f"{prefix}a", f"{prefix}z{'z' * 2000}"], ["q", "r"], ["a", "b"]]
    warehouse.create("t", *(pa.table({"s": texts}) for texts in parts))
    check("SELECT s FROM t ORDER BY s LIMIT 1 OFFSET 2", [(f"{prefix}a",)], files_scanned=3)
    check("SELECT s FROM t ORDER BY s DESC LIMIT 1 OFFSET 2", [(parts[1][1],)])


def test_an_added_column_sorts_by_its_default(check):
    check.skua.execute("CREATE TABLE t TBLPROPERTIES ('format-version' = '3') AS SELECT * FROM range(100) AS r(id)")
    check.skua.execute("ALTER TABLE t ADD COLUMN n INT DEFAULT 7; INSERT INTO t VALUES (100, 6), (101, 8)")
    check("SELECT id, n, _row_id FROM t ORDER BY n DESC, id DESC LIMIT 2", [(101, 8, 101), (99, 7, 99)])
    check("SELECT id, n, _row_id FROM t ORDER BY id LIMIT 1 OFFSET 3", [(3, 7, 3)], files_scanned=1)


@pytest.mark.parametrize("kind", ["positions", "vector", "keys"])
def test_deleted_rows_do_not_count(table, check, kind):
    runs = [range(first, first + 100) for first in range(0, 500, 100)]
    data = [described_data(table, {"id": ids, "note": [f"n{n}" for n in ids]}) for ids in runs]
    table.commit(*data)
    gone = [n for n in range(397, 500) if n != 450]
    if kind == "keys":
        table.commit(table.keys({"note": [f"n{n}" for n in gone]}))
    elif kind == "vector":
        table.commit(*table.vectors(*((data[at], [n % 100 for n in gone if n // 100 == at]) for at in (3, 4))))
    else:
        table.commit(table.positions([(data[n // 100].path, n % 100) for n in gone]))
    rows = [(n, f"n{n}") for n in (450, 396, 395)]
    check(f"SELECT * FROM {table.scan()} ORDER BY id DESC LIMIT 3", rows, files_scanned=2)


def test_avro_data_files(table, check):
    for first in (6000, 0, 3000):
        rows = [{"id": first + mixed(n), "note": f"n{first + mixed(n)}"} for n in range(ROWS)]
        table.commit(write_avro(table, str(first), [ID, NOTE], rows, **stated_bounds(first, first + LAST)))
    check(
        f"SELECT * FROM {table.scan()} ORDER BY id DESC LIMIT 9",
        [(n, f"n{n}") for n in range(8999, 8990, -1)],
        files_scanned=1,
    )
    check(f"SELECT count(*), min(id), max(id) FROM {table.scan()}", [(9000, 0, 8999)], files_scanned=2)


@pytest.mark.parametrize("way", ["copy-on-write", "merge-on-read"])
def test_inside_changes(check, way):
    check.skua.execute(f"CREATE TABLE t (id INT, note TEXT) TBLPROPERTIES ('write.delete.mode' = '{way}')")
    for first in (100, 0, 200):
        check.skua.execute(f"INSERT INTO t SELECT n, 'n' || n FROM range({first}, {first + 100}) AS r(n)")
    check.skua.execute("BEGIN")
    for _ in range(2):
        check.skua.execute("DELETE FROM t WHERE note IN (SELECT note FROM t ORDER BY id DESC LIMIT 3)")
    check.skua.execute("INSERT INTO t SELECT -1, note FROM t ORDER BY t.id DESC LIMIT 1; COMMIT")
    check("SELECT * FROM t ORDER BY id LIMIT 2", [(-1, "n293"), (0, "n0")], files_scanned=2)
    check("SELECT count(*), max(id) FROM t", [(295, 293)])


@pytest.mark.parametrize("threads", [1, 4])
def test_with_little_memory_files_are_ranked_a_part_at_a_time(table, connect, threads):
    for first in range(0, 3001, 100):  # the best files are listed last
        data = described_data(table, {"id": range(first, first + 10)})
        links = [table.folder / f"{first}-{number}.parquet" for number in range(200)]
        for link in links:
            link.hardlink_to(data.path)
        table.commit(*(Entry(data.file | {"file_path": str(link)}) for link in links))
    scan = table.scan()
    roomy, tight = connect(threads=threads), connect(threads=threads, memory_limit="12MB")
    for sql in [f"SELECT id FROM {scan} ORDER BY id DESC LIMIT 1", f"SELECT max(id) FROM {scan}"]:
        assert roomy.value(sql) == tight.value(sql) == 3009
        assert roomy.totals(sql)["files_scanned"] == 1
        assert 1 < tight.totals(sql)["files_scanned"] < 100


def wide_rows(count):
    """The key lies in no order, and the text is most of the bytes."""
    chance = random.Random(1)
    return pa.table(
        {"k": chance.sample(range(count), count), "text": [chance.randbytes(50).hex() for _ in range(count)]}
    )


def best_rows(rows, count):
    return [tuple(row.values()) for row in rows.sort_by("k").slice(0, count).to_pylist()]


@pytest.mark.parametrize("threads", [1, 2, 4])
def test_other_columns_are_read_only_for_the_winners(tmp_path, connect, threads):
    rows, sql = wide_rows(100_000), "SELECT * FROM 't.parquet' ORDER BY k LIMIT 2"
    pq.write_table(rows, tmp_path / "t.parquet", row_group_size=2500, use_dictionary=False)
    size = (tmp_path / "t.parquet").stat().st_size
    Checker(connect, threads=threads)(sql, best_rows(rows, 2), bytes_read=range(size // 12))
    for count in (1000, 5000):
        Checker(connect, threads=threads)(f"SELECT * FROM 't.parquet' ORDER BY k LIMIT {count}", best_rows(rows, count))


@pytest.mark.parametrize("threads", [1, 3])
def test_the_late_fetch_answers_or_runs_out_of_memory_cleanly(tmp_path, connect, threads):
    rows, outcomes = wide_rows(100_000), set()
    pq.write_table(rows, tmp_path / "t.parquet", row_group_size=20_000)
    skua, sql = connect(threads=threads), "SELECT * FROM 't.parquet' ORDER BY k LIMIT 1 OFFSET 5999"
    for kilobytes in [*range(1024, 8192, 512), 65536]:
        skua.execute(f"SET memory_limit = '{kilobytes}KB'")
        try:
            assert skua.rows(sql) == best_rows(rows, 6000)[-1:]
            outcomes.add("answer")
        except StatementError as error:
            outcomes.add(error.sqlstate)
    assert outcomes == {"answer", "53200"}


def test_without_bounds_only_the_late_fetch_saves(tmp_path, connect):
    rows, sql = wide_rows(40_000).sort_by([("k", "descending")]), "SELECT * FROM 't.parquet' ORDER BY k LIMIT 2"
    pq.write_table(rows, tmp_path / "t.parquet", row_group_size=2000, use_dictionary=False, write_statistics=False)
    size = (tmp_path / "t.parquet").stat().st_size
    Checker(connect)(sql, best_rows(rows, 2), bytes_read=range(size // 5), rows_scanned=40_000)
    Checker(connect, late_materialization_enabled=False)(
        sql, best_rows(rows, 2), bytes_read=range(size * 9 // 10, size * 2)
    )


def test_the_best_row_group_goes_first(tmp_path, check):
    ids = [group * 100 + row for group in (3, 9, 0, 5) for row in range(100)]
    pq.write_table(pa.table({"id": ids}), tmp_path / "t.parquet", row_group_size=100)
    for order, best in [("ASC", 0), ("DESC", 999)]:
        check(f"FROM 't.parquet' ORDER BY id {order} LIMIT 1", [(best,)], row_groups_scanned=1, row_groups_skipped=3)


@pytest.fixture
def indexed(check):
    """Each of the 20 files spans nearly all values of `k`, so bounds rule out little."""
    check.skua.execute(
        """CREATE TABLE t (k INT, p INT, note TEXT) PARTITIONED BY (p)
            TBLPROPERTIES ('write.delete.mode' = 'merge-on-read');
        INSERT INTO t SELECT n, n % 20, 'n' || n FROM range(20000) AS r(n);
        ALTER TABLE t SET TBLPROPERTIES ('file-index.range-bitmap.columns' = 'k');
        CALL sys.rewrite_file_index('t')"""
    )
    return check


def test_a_range_bitmap_names_the_winners(indexed):
    for order, keys in [("k", range(40)), ("k DESC", range(19999, 19959, -1))]:
        sql = f"SELECT k, note FROM t ORDER BY {order} LIMIT 40"
        indexed(sql, [(k, f"n{k}") for k in keys], rows_scanned=40, rows_skipped_by_index=19960)
    indexed("SELECT note FROM t ORDER BY k LIMIT 1 OFFSET 2", [("n2",)], files_scanned=3, rows_scanned=3)
    indexed("SELECT k FROM t WHERE p >= 18 ORDER BY k LIMIT 3", column([18, 19, 38]), rows_scanned=3)
    indexed("SELECT k FROM t WHERE note LIKE '%77' ORDER BY k LIMIT 2", column([77, 177]))


def test_an_index_counts_no_deleted_row_and_misses_no_new_one(indexed):
    indexed.skua.execute(
        "DELETE FROM t WHERE k IN (0, 1, 3); ALTER TABLE t UNSET TBLPROPERTIES ('file-index.range-bitmap.columns')"
    )
    indexed.skua.execute("INSERT INTO t VALUES (4, 0, 'new'), (NULL, 0, 'null')")
    indexed.skua.execute("ALTER TABLE t SET TBLPROPERTIES ('file-index.range-bitmap.columns' = 'k')")
    indexed("SELECT note FROM t ORDER BY k, note LIMIT 4", column(["n2", "n4", "new", "n5"]), rows_scanned=range(20))
    indexed("SELECT note FROM t ORDER BY k DESC LIMIT 2", column(["null", "n19999"]), rows_scanned=range(20))


@pytest.mark.parametrize("threads", [1, 2, 4])
def test_on_s3_only_the_best_file_is_requested(s3_warehouse, proxy, connect_s3, threads):
    ids = range(60_000)
    rows = pa.table({"id": ids, "p": [n // 2000 for n in ids], "note": [f"n{n}" for n in ids]})
    s3_warehouse.create("t", rows, partition_by={"p": "identity"})
    skua = connect_s3(s3_warehouse.path, threads=threads)
    proxy.set_latency(0.005)
    assert skua.rows("SELECT note FROM t ORDER BY id DESC LIMIT 2") == column(["n59999", "n59998"])
    assert len(proxy.first_tries(path=r"\.parquet$")) == 1
    assert skua.rows("SELECT note FROM t WHERE reverse(note) IN ('1n', '10003n') ORDER BY id DESC LIMIT 2") == column(
        ["n30001", "n1"]
    )


@pytest.mark.parametrize("sql", ["SELECT k FROM {} ORDER BY k DESC LIMIT 1", "SELECT max(k) FROM {} WHERE k % 2 = 1"])
def test_on_s3_row_groups_that_cannot_win_are_not_fetched_ahead(bucket, proxy, connect_s3, sql):
    sink = io.BytesIO()
    pq.write_table(wide_rows(100_000).sort_by("k"), sink, row_group_size=2500)
    url = bucket.put("t.parquet", sink.getvalue())
    assert connect_s3(threads=1).value(sql.format(f"'{url}'")) == 99_999
    assert len(proxy.first_tries()) <= 3
