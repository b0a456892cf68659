"""However a condition is spelled, a scan skips what it skips for the plain range, at every level."""

import pyarrow.parquet as pq
import pytest

ROW_COUNT = 20_000  # one every ten minutes from 20 December 2023, and so past the clock changes of March
ROWS = f"""
    SELECT n AS id, n::INT AS i, (n * 0.01)::DECIMAL(9, 2) AS price, n / 4e0 AS x, 'k' || lpad(n::TEXT, 5, '0') AS s,
        ts, ts AT TIME ZONE 'UTC' AS tz, ts::DATE AS d, CASE WHEN n >= 1000 THEN n END AS late, 10000 + n % 100 AS level
    FROM (SELECT n, TIMESTAMP '2023-12-20' + to_minutes(10 * n) AS ts FROM range({ROW_COUNT}) AS r(n))"""
SHUFFLED = f"SELECT * FROM ({ROWS}) ORDER BY id * 7919 % {ROW_COUNT}"
KEYS = """CREATE TEMPORARY TABLE keys AS
    SELECT * FROM (VALUES (7005::BIGINT, DATE '2024-03-31'), (12, DATE '2024-01-02')) AS v(k, day)"""
COUNTERS = [
    "manifests_skipped",
    "files_skipped",
    "files_answered_from_metadata",
    "files_skipped_by_index",
    "rows_skipped_by_index",
    "row_groups_skipped",
    "row_groups_answered_from_metadata",
    "row_groups_skipped_by_bloom_filter",
    "rows_skipped_by_page_index",
]


def between(column, first, end):
    return f"{column} >= '{first}' AND {column} < '{end}'"


def in_times(column):
    day, month = between(column, "2024-03-31", "2024-04-01"), between(column, "2024-03-01", "2024-04-01")
    hour = between(column, "2024-03-31 03:00", "2024-03-31 04:00")
    spellings = {
        "CAST({} AS DATE) = '2024-03-31'": day,
        "{}::DATE IN ('2024-03-31', '2024-01-02')": f"{day} OR {between(column, '2024-01-02', '2024-01-03')}",
        "{}::DATE BETWEEN '2024-03-01' AND '2024-03-31'": month,
        "{}::DATE NOT BETWEEN '2024-01-01' AND '2024-04-30'": f"NOT ({between(column, '2024-01-01', '2024-05-01')})",
        "{}::DATE + 1 = '2024-04-01'": day,
        "date_trunc('day', {}) = '2024-03-31'": day,
        "date_trunc('hour', {}) = '2024-03-31 03:00'": hour,
        "date_trunc('month', {}) = '2024-03-01'": month,
        "date_trunc('week', {}) > '2024-03-20'": f"{column} >= '2024-03-25'",
        "last_day({}) = '2024-03-31'": month,
        "extract(year FROM {}) = 2023": between(column, "2023-01-01", "2024-01-01"),
        "year({}) < 2024": f"{column} < '2024-01-01'",
        "yearweek({}) = 202413": between(column, "2024-03-25", "2024-04-01"),
        "{} + INTERVAL '1 day' >= '2024-04-01'": f"{column} >= '2024-03-31'",
        "{} - INTERVAL '90 minutes' < '2024-02-01'": f"{column} < '2024-02-01 01:30'",
        "{} + INTERVAL '1 month' >= '2024-04-15'": f"{column} >= '2024-03-15'",
        "date_add('day', -7, {}) < '2024-03-28'": f"{column} < '2024-04-04'",
        "date_diff('day', '2024-03-01', {}) = 30": day,
    }
    return [(spelling.format(column), plain) for spelling, plain in spellings.items()]


NUMBERS = [
    ("CAST(i AS BIGINT) < 3000", "i < 3000"),
    ("CAST(id AS INT) >= 17000", "id >= 17000"),
    ("TRY_CAST(id AS SMALLINT) BETWEEN 3000 AND 9000", "id BETWEEN 3000 AND 9000"),
    ("id::DOUBLE < 2999.5", "id < 3000"),
    ("price::INT = 30", "price >= 29.5 AND price < 30.5"),
    ("id + 5 < 3005", "id < 3000"),
    ("100 - id > -2900", "id < 3000"),
    ("-id > -3000", "id < 3000"),
    ("id * -3 > -9000", "id < 3000"),
    ("id / 1000 = 3", "id BETWEEN 3000 AND 3999"),
    ("(id - 5000) // 1000 = 0", "id BETWEEN 4001 AND 5999"),
    ("abs(id - 5000) < 1000", "id BETWEEN 4001 AND 5999"),
    ("price * 1.2 < 36", "price < 30"),
    ("price / 4 < 7.5", "price < 30"),
    ("round(price) = 30", "price >= 29.5 AND price < 30.5"),
    ("ceil(price) <= 30", "price <= 30"),
    ("trunc(price, -1) = 30", "price >= 30 AND price < 40"),
    ("floor(x) < 700", "x < 700"),
    ("x + 1 < 701", "x < 700"),
    ("coalesce(late, 0) < 3000", "(late < 3000) IS NOT FALSE"),
    ("late + 1 IS NULL", "late IS NULL"),
    ("greatest(id, 100) < 3000", "id < 3000"),
    ("least(id, 18000) > 17000", "id > 17000"),
    ("CASE WHEN id < 3000 THEN 'old' ELSE 'new' END = 'old'", "id < 3000"),
    ("(id + 1 > 3000) IS NOT TRUE", "id < 3000 OR id IS NULL"),
]
TEXTS = [
    ("s LIKE 'k03%'", between("s", "k03", "k04")),
    ("starts_with(s, 'k03')", between("s", "k03", "k04")),
    ("s NOT LIKE 'k0%'", "s < 'k0' OR s >= 'k1'"),
    ("left(s, 3) = 'k03'", between("s", "k03", "k04")),
    ("substr(s, 1, 3) IN ('k03', 'k15')", f"{between('s', 'k03', 'k04')} OR {between('s', 'k15', 'k16')}"),
    ("left(s, 3) > 'k16'", "s >= 'k17'"),
]
LOCAL_TIMES = [
    *in_times("ts"),
    (
        "date_bin('6 hours', ts, '2024-01-01') = '2024-02-02 06:00'",
        between("ts", "2024-02-02 06:00", "2024-02-02 12:00"),
    ),
    ("time_bucket('1 month', ts) = '2024-03-01'", between("ts", "2024-03-01", "2024-04-01")),
    ("extract(epoch FROM ts) >= 1711843200", "ts >= '2024-03-31'"),
    ("epoch_ms(ts) < 1704067200000", "ts < '2024-01-01'"),
    ("to_timestamp(id) < '1970-01-01 00:50Z'", "id < 3000"),
    ("TIMESTAMP '2024-05-01' - ts < INTERVAL '7 days'", "ts > '2024-04-24'"),
    ("ts > current_date - (current_date - DATE '2024-04-24')", "ts > '2024-04-24'"),
    ("ts < now() - INTERVAL '7 days' AND id < 3000", "id < 3000"),
    ("tz AT TIME ZONE 'America/New_York' >= '2024-03-10 03:00'", "tz >= '2024-03-10 07:00Z'"),
    ("year(d) = 2023", between("d", "2023-01-01", "2024-01-01")),
    ("d - DATE '2024-01-01' < 10", "d < '2024-01-11'"),
]
# A manifest or a row group that spans the end of a year may hold any month.
FIELDS = [
    ("year(ts) = 2024 AND month(ts) = 3", between("ts", "2024-03-01", "2024-04-01")),
    ("year(tz) = 2024 AND month(tz) = 3 AND day(tz) = 31", between("tz", "2024-03-31", "2024-04-01")),
    ("ts::DATE = '2024-03-05' AND hour(ts) >= 0", between("ts", "2024-03-05", "2024-03-06")),
    ("year(d) > 2023 AND year(d) < 2025 AND extract(doy FROM d) = 91", "d = '2024-03-31'"),
]
# Indexes cannot follow these exactly, or at all.
BY_BOUNDS = [
    ("to_char(ts, 'YYYY-MM') = '2024-03'", between("ts", "2024-03-01", "2024-04-01")),
    ("strftime(tz, '%Y%m%d') >= '20240331'", "tz >= '2024-03-31'"),
    ("CAST(ts AS VARCHAR) LIKE '2024-03%'", between("ts", "2024-03-01", "2024-04-01")),
    ("dayname(d) = 'Sunday' AND d > '2024-04-25'", "d IN ('2024-04-28', '2024-05-05')"),
    ("id + i < 6000", "id < 3000"),
    ("id < level - 7000 + 0 * id AND id < 2880", "id < 2880"),
    ("id > level + 9000 OR id >= 19000", "id >= 19000"),
]
POINTS = [
    ("CAST(i AS BIGINT) = 7005", "i = 7005"),
    ("CAST(id AS INT) IN (7005, 12)", "id IN (7005, 12)"),
    ("id + 1 = 7006", "id = 7005"),
    ("2 * id - 10 IN (14000, 14, 15)", "id IN (7005, 12)"),
    ("id = 7005.0", "id = 7005"),
    ("id = 7005e0", "id = 7005"),
    ("id = 7005 OR id = 12", "id IN (7005, 12)"),
    ("id + 1 = 7006 OR id + 1 = 13", "id IN (7005, 12)"),
    ("coalesce(id, 0) = 7005", "id = 7005"),
    ("s LIKE 'k07005'", "s = 'k07005'"),
]
PLAIN_KEYS = "i IN (7005, 12)"
JOINS = [
    ("i IN (SELECT k FROM keys)", PLAIN_KEYS),
    ("EXISTS (SELECT FROM keys WHERE k = i)", PLAIN_KEYS),
    ("i + 1 IN (SELECT k + 1 FROM keys)", PLAIN_KEYS),
    ("id IN (SELECT k::INT FROM keys)", "id IN (7005, 12)"),
    ("id IN (SELECT k::DECIMAL(20, 2) FROM keys)", "id IN (7005, 12)"),
    ("s IN (SELECT 'k' || lpad(k::TEXT, 5, '0') FROM keys)", "s IN ('k07005', 'k00012')"),
    ("id = (SELECT max(k) FROM keys)", "id = 7005"),
    ("i = (SELECT k FROM keys WHERE k > 100)", "i = 7005"),
]
SUBQUERIES = [
    ("id < (SELECT max(k) FROM keys)", "id < 7005"),
    ("(SELECT k FROM keys WHERE k > 100) <= id", "id >= 7005"),
    ("id BETWEEN (SELECT min(k) FROM keys) AND (SELECT max(k) FROM keys)", "id BETWEEN 12 AND 7005"),
    ("id < ANY (SELECT k FROM keys)", "id < 7005"),
    ("id < coalesce((SELECT max(k) FROM keys), 0)", "id < 7005"),
    ("ts > (SELECT max(day) FROM keys) - INTERVAL '1 day'", "ts > '2024-03-30'"),
    ("ts::DATE IN (SELECT day FROM keys)", "ts::DATE IN ('2024-03-31', '2024-01-02')"),
]


def by_days(skua, folder):
    skua.execute(f"CREATE TABLE t PARTITIONED BY (day(ts)) AS SELECT * FROM ({ROWS}) WHERE id < 2880")
    for first in range(2880, ROW_COUNT, 2880):
        skua.execute(f"INSERT INTO t SELECT * FROM ({ROWS}) WHERE id >= {first} AND id < {first + 2880}")
    return ["files_skipped"]


def write_parquet(skua, folder, rows, **options):
    skua.execute(f"COPY ({rows}) TO '{folder}/rows.parquet'")
    table = pq.read_table(folder / "rows.parquet")
    pq.write_table(table, folder / "t.parquet", row_group_size=2000, use_dictionary=False, **options)
    skua.execute(f"CREATE VIEW t AS SELECT * FROM '{folder}/t.parquet'")


def in_pages(skua, folder):
    write_parquet(skua, folder, ROWS, write_page_index=True, write_batch_size=100, data_page_size=1)
    return ["row_groups_skipped", "rows_skipped_by_page_index"]


def with_parquet_blooms(skua, folder):
    write_parquet(
        skua, folder, SHUFFLED, bloom_filter_options={name: {"fpp": 0.001, "ndv": 2000} for name in ("id", "i", "s")}
    )
    return ["row_groups_skipped_by_bloom_filter"]


def in_buckets(skua, folder):
    skua.execute(f"CREATE TABLE t PARTITIONED BY (bucket(8, id), bucket(8, i), bucket(8, s)) AS {SHUFFLED}")
    skua.execute("SET row_group_pruning_enabled = false")
    return ["files_skipped"]


def index(skua, kind, columns):
    skua.execute(f"CREATE TABLE t AS SELECT * FROM ({SHUFFLED}) WHERE id % 4 = 0")
    for rest in (1, 2, 3):
        skua.execute(f"INSERT INTO t SELECT * FROM ({SHUFFLED}) WHERE id % 4 = {rest}")
    skua.execute(f"ALTER TABLE t SET TBLPROPERTIES ('file-index.{kind}.columns' = '{columns}')")
    skua.execute("CALL sys.rewrite_file_index('t')")
    return ["files_skipped_by_index", "rows_skipped_by_index"]


def with_blooms(skua, folder):
    return index(skua, "bloom-filter", "id,i,s")


def with_bitmaps(skua, folder):
    return index(skua, "bitmap", "id,i,s")


def with_range_bitmaps(skua, folder):
    return index(skua, "range-bitmap", "id,i,price,x,s,ts,tz,d,late")


@pytest.fixture
def reference(warehouse, connect):
    return connect(warehouse.path, reference_mode=True)


@pytest.fixture(autouse=True)
def keys(skua, reference):
    """A temporary table adds nothing to the counters."""
    for session in (skua, reference):
        session.execute(KEYS)


def counters_of(skua, sql):
    totals = skua.totals(sql)
    return {name: totals[name] for name in COUNTERS}


def assert_alike(skua, reference, cases, expected, selected=("sum(id)", "count(*)")):
    """Counting shows where a filter is known to hold for all rows."""
    found = []
    for spelling, plain in cases:
        for what in selected:
            sql, plain_sql = (f"SELECT {what} FROM t WHERE {condition}" for condition in (spelling, plain))
            answers = [skua.value(sql), reference.value(sql), reference.value(plain_sql)]
            counters, plain_counters = counters_of(skua, sql), counters_of(skua, plain_sql)
            if len(set(answers)) > 1 or not answers[0]:
                found.append(f"{sql}: {answers}")
            if counters != plain_counters:
                found.append(f"{sql}: {counters} for {plain_counters}")
            if what == "sum(id)" and not any(counters[name] for name in expected):
                found.append(f"{sql}: skips nothing")
    assert not found, "\n".join(found)


@pytest.mark.parametrize("layout", [by_days, in_pages, with_range_bitmaps])
@pytest.mark.parametrize("zone", ["UTC", "Europe/Paris"])
def test_ranges(tmp_path, skua, reference, layout, zone):
    expected = layout(skua, tmp_path)
    for session in (skua, reference):
        session.execute(f"SET timezone = '{zone}'")
    cases = [*NUMBERS, *TEXTS, *LOCAL_TIMES, *in_times("tz"), *(BY_BOUNDS if layout is by_days else [])]
    assert_alike(skua, reference, cases, expected)


def test_fields_of_a_date(tmp_path, skua, reference):
    expected = with_range_bitmaps(skua, tmp_path)
    assert_alike(skua, reference, FIELDS, expected)
    skua.execute("DROP TABLE t")
    by_days(skua, tmp_path)
    for condition, files in [
        *zip(dict(FIELDS), [31, 1, 1, 1], strict=True),
        ("month(ts) = 2", 29),
        ("dow(ts) = 7", 20),
    ]:
        sql = f"SELECT sum(id) FROM t WHERE {condition}"
        assert (skua.value(sql), skua.totals(sql)["files_scanned"]) == (reference.value(sql), files)


@pytest.mark.parametrize("layout", [in_buckets, with_parquet_blooms, with_blooms, with_bitmaps, in_pages])
def test_points(tmp_path, skua, reference, layout):
    expected = layout(skua, tmp_path)
    assert_alike(skua, reference, POINTS, expected)
    if layout is not in_pages:
        assert_alike(skua, reference, [("id::TEXT = '7005'", "id = 7005")], expected)
    assert_alike(skua, reference, JOINS, expected, ["sum(id)"])


@pytest.mark.parametrize("layout", [by_days, in_pages, with_range_bitmaps])
def test_subqueries(tmp_path, skua, reference, layout):
    expected = layout(skua, tmp_path)
    assert_alike(skua, reference, SUBQUERIES, expected, ["sum(id)"])


@pytest.mark.parametrize("layout", [in_buckets, with_parquet_blooms, with_blooms])
def test_parameters(tmp_path, skua, layout):
    layout(skua, tmp_path)
    for number, (kind, column) in enumerate([("INT", "id"), ("BIGINT", "i"), ("DECIMAL(9, 2)", "id"), ("DOUBLE", "i")]):
        skua.execute(f"PREPARE q{number}({kind}) AS SELECT sum(id) FROM t WHERE {column} = $1")
        for key in (12, 7005):
            assert skua.value(f"EXECUTE q{number}({key})") == key
            plain = counters_of(skua, f"SELECT sum(id) FROM t WHERE {column} = {key}")
            assert counters_of(skua, f"EXECUTE q{number}({key})") == plain


def test_keys_reach_scans_through_views_and_unions(tmp_path, skua, reference):
    by_days(skua, tmp_path)
    skua.execute("CREATE VIEW both_halves AS SELECT i AS n, x FROM t UNION ALL SELECT id + 100000, x FROM t")
    sql = "SELECT sum(x) FROM both_halves JOIN keys ON n = k"
    assert skua.value(sql) == reference.value(sql) == (7005 + 12) / 4
    assert skua.totals(sql)["files_scanned"] == 2
    for setting, files in [
        ("debug_serialize_plans = true", 2),
        ("debug_force_spill = true", 2),
        ("runtime_filter_enabled = false", 2 * 139),
    ]:
        skua.execute(f"SET {setting}")
        assert skua.totals(sql)["files_scanned"] == files


def test_many_keys_in_a_few_ranges(tmp_path, skua, reference):
    by_days(skua, tmp_path)
    skua.execute("CREATE TABLE many AS SELECT n AS k FROM range(20000) AS r(n) WHERE n % 7200 < 720")
    for key in ("id", "i"):
        sql = f"SELECT sum(x) FROM t JOIN many ON {key} = k"
        assert skua.value(sql) == reference.value(sql)
        assert skua.totals(sql)["files_scanned"] == 1 + 3 * 5


def test_a_subquery_keeps_its_errors_and_its_nulls(tmp_path, skua):
    by_days(skua, tmp_path)
    assert skua.error("SELECT sum(x) FROM t WHERE id > (SELECT k + 100000 FROM keys)").sqlstate == "21000"
    assert skua.error("SELECT sum(x) FROM t WHERE id > 1 / (SELECT min(k) - 12 FROM keys)").sqlstate == "22012"
    sql = "SELECT sum(x) FROM t WHERE id > (SELECT k FROM keys WHERE k % 2 = 7)"
    assert skua.value(sql) is None
    assert skua.totals(sql)["files_scanned"] == 0


@pytest.mark.parametrize(
    "rest",
    [
        "WHERE id < coalesce((SELECT k FROM keys WHERE k % 2 = 7), 9000)",
        "LEFT JOIN keys ON k = -id WHERE id < coalesce(k, 9000)",
        "LEFT JOIN keys ON k = -id WHERE id < greatest(k, 9000) - 2 * coalesce(k, 0)",
        "LEFT JOIN keys ON k = -id WHERE CASE WHEN k IS NULL THEN 9000 ELSE k END > id",
    ],
)
def test_a_row_without_a_match_is_compared_with_the_fallback(tmp_path, skua, rest):
    by_days(skua, tmp_path)
    assert skua.value(f"SELECT sum(id) FROM t {rest}") == sum(range(9000))


@pytest.mark.parametrize("zone", ["UTC", "Europe/Paris"])
def test_groups_of_whole_days_open_no_file(tmp_path, skua, reference, zone):
    by_days(skua, tmp_path)
    for session in (skua, reference):
        session.execute(f"SET timezone = '{zone}'")
    keys = ["CAST(ts AS DATE)", "date_trunc('day', ts)", "year(ts)", "year(ts), month(ts)", "to_char(ts, 'YYYY-MM')"]
    for key in [*keys, "dayname(ts)", "date_trunc('week', ts)", "hour(ts)", "tz::DATE"]:
        sql = f"SELECT {key}, count(*) FROM t GROUP BY ALL ORDER BY ALL"
        assert skua.rows(sql) == reference.rows(sql)
        varies_in_a_day = key == "hour(ts)" or (key == "tz::DATE" and zone != "UTC")
        assert (skua.totals(sql)["files_scanned"] > 0) == varies_in_a_day, key


def test_delete_drops_the_files_that_an_expression_covers(tmp_path, skua):
    by_days(skua, tmp_path)
    assert skua.totals("DELETE FROM t WHERE date_trunc('month', ts) = '2024-03-01'")["files_scanned"] == 0
    assert skua.value("SELECT count(*) FROM t") == ROW_COUNT - 31 * 144


@pytest.mark.parametrize(
    ("condition", "sqlstate"),
    [
        ("id + 1 > 0", "22003"),
        ("id::INT > -5", "22003"),
        ("abs(-id - 1) >= 0", "22003"),
        ("100 / (i - 2) > -1000", "22012"),
        ("x * 1e300 > 0", "22003"),
        ("sqrt(i - 2) >= 0", "2201F"),
    ],
)
def test_a_filter_that_fails_is_not_dropped(skua, reference, condition, sqlstate):
    skua.execute("""CREATE TABLE t AS SELECT * FROM (VALUES (1, 1, 1e0), (2, 2, 1e100),
        (9223372036854775807, 3, 'infinity'::DOUBLE)) AS v(id, i, x)""")
    for session in (skua, reference):
        assert session.error(f"SELECT count(*) FROM t WHERE {condition}").sqlstate == sqlstate


@pytest.mark.parametrize("metrics", ["none", "full"])
@pytest.mark.parametrize(
    "condition",
    [
        "at - TIME '12:00' = INTERVAL '9 hours'",
        "TIME '12:00' - at < INTERVAL '0 hours'",
        "at - opens > INTERVAL '12 hours'",
        "DATE '2024-03-01' + at = '2024-03-01 21:00'",
        "hour(at) = 21",
    ],
)
def test_a_time_without_bounds_lies_within_a_day(skua, condition, metrics):
    skua.execute(f"""CREATE TABLE t TBLPROPERTIES ('write.metadata.metrics.default' = '{metrics}') AS
        SELECT * FROM (VALUES (1, TIME '03:00', TIME '02:00'), (2, '21:00', '08:00')) AS v(id, at, opens)""")
    assert skua.rows(f"SELECT id FROM t WHERE {condition}") == [(2,)]
    assert skua.rows(f"SELECT id FROM t WHERE NOT ({condition})") == [(1,)]
