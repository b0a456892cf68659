"""The TPC-H queries, in the specification's form, give DuckDB's answers on tables that PyIceberg wrote."""

import functools

import pytest

from bench.tpch import suite as tpch
from harness import duck
from harness.answers import difference

SMALL_SCALE = 0.05
QUERIES = range(1, 23)
SEEDS = [1, 2, 3]

load_suite = functools.cache(tpch.load)


def pytest_generate_tests(metafunc):
    if "large_scale" in metafunc.fixturenames:
        metafunc.parametrize("large_scale", metafunc.config.getoption("tpch_scales").split(","), ids="sf{}".format)


@functools.cache
def duckdb_answer(scale, seed, number):
    suite = load_suite(scale, seed)
    with duck.connect() as connection:
        duck.create_views(connection, suite.files)
        result = connection.sql(suite.queries[number - 1].peer_sql)
        return result.columns, result.fetchall()


def check_query(connect, scale, seed, number, settings):
    suite = load_suite(scale, seed)
    query = suite.queries[number - 1]
    names, expected = duckdb_answer(scale, seed, number)
    if not seed:
        assert expected not in ([], [(None,)]), "an empty answer would prove little"
    rows = connect(suite.warehouse, **settings).rows(f"USE {suite.namespace}; {query.sql}")
    assert not difference(rows, expected, query.order(names)), query.sql


@pytest.mark.parametrize("number", QUERIES, ids="q{:02}".format)
def test_every_mode(connect, number, mode):
    check_query(connect, SMALL_SCALE, 0, number, mode)


@pytest.mark.parametrize("number", QUERIES, ids="q{:02}".format)
@pytest.mark.parametrize("seed", SEEDS, ids="seed{}".format)
def test_other_substitution_values(connect, seed, number):
    check_query(connect, SMALL_SCALE, seed, number, {})


@pytest.mark.slow
@pytest.mark.timeout(1800)  # the first one builds the data
@pytest.mark.parametrize("reference_mode", [False, True], ids=["default", "reference_mode"])
@pytest.mark.parametrize("number", QUERIES, ids="q{:02}".format)
@pytest.mark.parametrize("seed", [0, *SEEDS], ids="seed{}".format)
def test_at_scale(connect, large_scale, seed, number, reference_mode):
    check_query(connect, float(large_scale), seed, number, {"reference_mode": reference_mode})
