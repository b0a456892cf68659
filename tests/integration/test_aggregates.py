"""The aggregates that PostgreSQL lacks, against DuckDB; and the error of the approximate ones."""

import math

import pytest

from tests.support import assert_same_rows

ROWS = """(
    SELECT n, n % 7 AS g, CASE WHEN n % 11 > 0 THEN n * 7919 % 1009 - 300 END AS x, n * 104729 % 3001 AS k,
           CASE WHEN n % 5 > 0 THEN repeat('ab', CAST(n % 140 AS INT)) || n % 13 END AS s
    FROM generate_series(1, 3000) AS t(n))"""
LIKE_DUCKDB = [
    "skewness(x), kurtosis(x), kurtosis_pop(x * x)",
    "product(1 + x / 1e4), geomean(k + 1), geometric_mean(x + 301), CAST(count_if(x > 0) AS BIGINT)",
    "arg_min(s, k), arg_max(x, k), arg_max(n, s || n), min_by(n, -k), max_by(n, k / 3e0)",
    "first(s ORDER BY k), last(x ORDER BY k DESC), any_value(s ORDER BY n), arbitrary(g)",
    "median(x), median(s), quantile_cont(x, 0.99), quantile_disc(s, 0.3), quantile(k, 0.01)",
    "group_concat(x ORDER BY n), listagg(s, '; ' ORDER BY k), list(s ORDER BY s DESC NULLS LAST)[40]",
    "map_keys(histogram(s))[3], map_values(histogram(x % 3))[2], mode(x > 0)",
]


@pytest.mark.parametrize("key", ["g", "n < 0"])
def test_aggregates_agree_with_duckdb(connect, mode, duck, key):
    skua = connect(**mode)
    for calls in LIKE_DUCKDB:
        query = f"SELECT {key}, {calls.replace('arbitrary(g)', f'arbitrary({key})')} FROM {ROWS} GROUP BY 1"
        assert_same_rows(skua.rows(query), duck.sql(query).fetchall())


@pytest.mark.parametrize("value", ["n", "n * 4096e0", "'customer ' || n"])
@pytest.mark.parametrize("size", [1500, 3000, 40_000])
def test_the_error_of_a_distinct_count(skua, value, size):
    rows = f"generate_series(0, {size * 50 - 1}) AS t(n)"
    errors = [
        count / size - 1 for (count,) in skua.rows(f"SELECT approx_distinct({value}) FROM {rows} GROUP BY n // {size}")
    ]
    assert math.sqrt(sum(error**2 for error in errors) / len(errors)) < 0.01
    assert max(map(abs, errors)) < (0.002 if size == 1500 else 0.03)


def test_a_distinct_count_is_the_same_however_it_is_computed(connect, skua, mode):
    query = "SELECT approx_count_distinct(n % m) FROM generate_series(1, 9000) AS t(n), unnest([1536, 1537, 8000]) AS m"
    assert_same_rows(connect(**mode).rows(f"{query} GROUP BY m"), skua.rows(f"{query} GROUP BY m"))


COUNT = 200_003
FRACTIONS = [0, 0.001, 0.01, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99, 0.999, 1]
SHAPES = {"even": "r", "skewed": "exp(r / 1e4)", "two clusters": "r + (r > 60000)::INT * 1e9"}
ARRIVALS = {"rising": "n", "falling": f"{COUNT - 1} - n", "scattered": f"n * 7919 % {COUNT}"}


@pytest.mark.parametrize("parts", [1, 97])
@pytest.mark.parametrize("arrival", ARRIVALS)
@pytest.mark.parametrize("shape", SHAPES)
def test_the_error_of_a_percentile(skua, shape, arrival, parts):
    ranks = f"SELECT n, {ARRIVALS[arrival]} AS r FROM generate_series(0, {COUNT - 1}) AS t(n)"
    skua.execute(f"CREATE TEMPORARY VIEW v AS SELECT n % {parts} AS part, {SHAPES[shape]} AS x FROM ({ranks})")
    # Beside a DISTINCT call, a digest is made for each part, and these are then merged.
    [(estimates, _)] = skua.rows(f"SELECT approx_quantile(x, {FRACTIONS}), count(DISTINCT part) FROM v")
    shares = ", ".join(f"count_if(x <= DOUBLE '{estimate}') / {COUNT}e0" for estimate in estimates)
    for fraction, share in zip(FRACTIONS, skua.rows(f"SELECT {shares} FROM v")[0], strict=True):
        assert abs(share - fraction) <= (0.005 if 0.01 < fraction < 0.99 else 0.001)


def test_approximate_states_start_small_and_stay_bounded(connect):
    skua = connect(memory_limit="48MB", threads=1)
    calls = "approx_distinct(n) AS d, approx_quantile(n, 1) AS q, mode(n % 5)"
    many_groups = f"SELECT {calls} FROM generate_series(0, 99999) AS t(n) GROUP BY n // 2"
    assert skua.rows(f"SELECT count(*), sum(d), min(q), min(mode) FROM ({many_groups})") == [(50_000, 100_000, 1, 0)]
    many_rows = "FROM generate_series(1, 4000000) AS t(n)"
    assert skua.rows(f"SELECT {calls} {many_rows}") == [(pytest.approx(4_000_000, rel=0.03), 4_000_000, 0)]
    assert skua.error(f"SELECT median(n) {many_rows}").sqlstate == "53200"


@pytest.mark.parametrize("key", ["{}", "repeat('k', 40) || {}", "{} % 3, {} / 3"])
@pytest.mark.parametrize("repeats_from", [0, 3000, 5900])
def test_a_group_keeps_the_order_of_its_rows_however_late_its_key_comes_back(connect, key, repeats_from):
    """Keys are new at first, so the table forgets and then rests; once they repeat, it remembers all."""
    numbers = [row * 7919 % 10007 if row < repeats_from else row % 500 * 7919 % 10007 for row in range(6000)]
    number = f"(CASE WHEN n < {repeats_from} THEN n ELSE n % 500 END * 7919 % 10007 * 1000003)"
    sql = f"SELECT array_agg(n) FROM range(6000) AS t(n) GROUP BY {key.replace('{}', number)}"
    expected = {}
    for row, each in enumerate(numbers):
        expected.setdefault(each, []).append(row)
    assert sorted(rows for (rows,) in connect(threads=1, debug_batch_rows=4).rows(sql)) == sorted(expected.values())
