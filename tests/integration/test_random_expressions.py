"""Random expressions must give one answer on flat, dictionary and constant inputs: reference_mode's, and DuckDB's."""

import random
from collections import Counter

import duckdb
import pyarrow.parquet as pq
import pytest

from harness.answers import difference
from tests.support import StatementError
from tests.support.random_expressions import Generator, to_arrow

ROW_COUNT = 240
EXPRESSIONS_PER_SEED = 100
SEEDS = [*range(3), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(3, 40))]
OUT_OF_RANGE = "22003"


@pytest.fixture
def make_rows(tmp_path):
    """Writes a generator's rows as flat.parquet and dictionary.parquet, in three row groups each, and as
    pairs.parquet, whose row groups are small enough for their statistics to decide a filter."""

    def make(generator):
        rows = generator.rows(ROW_COUNT)
        for name in ("flat", "dictionary"):
            path = tmp_path / f"{name}.parquet"
            pq.write_table(to_arrow(rows), path, row_group_size=ROW_COUNT // 3, use_dictionary=name == "dictionary")
        pq.write_table(to_arrow(rows), tmp_path / "pairs.parquet", row_group_size=2)
        return rows

    return make


def attempt(session, sql):
    """The rows, or the error if a value caused it. Any other error is a fault, of Skua or of the generator."""
    try:
        return session.rows(sql)
    except StatementError as error:
        if not error.sqlstate.startswith("22") and "over 38 decimal places" not in error.message:
            raise AssertionError(f"{sql}\n{error}") from None
        return error


def failed(outcome):
    return isinstance(outcome, StatementError)


def assert_agree(sql, actual, expected):
    __tracebackhide__ = True
    if failed(actual) or failed(expected):
        assert failed(actual) == failed(expected), f"{sql}\n{str(actual)[:200]}\nexpected {str(expected)[:200]}"
    else:
        problem = difference(actual, expected)
        assert not problem, f"{sql}\n{problem}"


def aggregates_of(kind, sql):
    calls = ["count({})", "count(DISTINCT {})", "min({})", "max({})"]
    calls += {"int": ["sum({})"], "dec": ["sum({})"], "bool": ["bool_and({})", "bool_or({})"]}.get(kind, [])
    return ", ".join(call.format(sql) for call in calls)


@pytest.mark.parametrize("seed", SEEDS)
def test_answers_are_duckdbs(seed, make_rows, skua, duck, tmp_path):
    generator = Generator(seed, portable=True)
    make_rows(generator)
    duck.execute("CREATE TABLE t AS FROM read_parquet(?)", [str(tmp_path / "flat.parquet")])
    compared = 0
    for number in range(EXPRESSIONS_PER_SEED):
        expression = generator.expression()
        table = "'flat.parquet'" if number % 2 else "'dictionary.parquet'"
        select, duck_select = f"id, {expression.sql}", f"id, {expression.duck_sql}"
        tail = ""
        if number % 5 == 0:
            select, duck_select = (aggregates_of(expression.kind, sql) for sql in (expression.sql, expression.duck_sql))
            tail = "GROUP BY id % 7" if number % 3 else ""
        sql = f"SELECT {select} FROM {table} {tail}"
        actual = attempt(skua, sql)
        # The two engines give some results different widths, and so overflow at different values.
        if failed(actual) and actual.sqlstate == OUT_OF_RANGE:
            continue
        try:
            expected = duck.sql(f"SELECT {duck_select} FROM t {tail}").fetchall()
        except (duckdb.OutOfRangeException, duckdb.ConversionException):
            continue
        assert_agree(sql, actual, expected)
        compared += 1
    assert compared > EXPRESSIONS_PER_SEED * 0.8


def check_filters(session, table, expression, values):
    """A filter, which also goes to the statistics and the reader, keeps the rows for which the value was true."""
    for condition, wanted in ((expression.sql, True), (f"NOT {expression.sql}", False)):
        sql = f"SELECT id FROM {table} WHERE {condition}"
        assert_agree(sql, attempt(session, sql), [(row,) for row, value in values if value is wanted])


def check_groups(session, table, expression, values):
    sizes = Counter("NaN" if value != value else value for _, value in values)
    sql = f"SELECT count(*) FROM (SELECT {expression.sql} AS v FROM {table}) AS t GROUP BY v"
    assert_agree(sql, attempt(session, sql), [(size,) for size in sizes.values()])


@pytest.mark.parametrize("seed", SEEDS)
def test_every_form_gives_the_reference_answer(seed, make_rows, connect):
    generator, picker = Generator(seed, portable=False), random.Random(seed)
    rows = make_rows(generator)
    reference, default = connect(reference_mode=True), connect()
    unusual = connect(debug_batch_rows=7, simd_enabled=False, debug_serialize_plans=True, debug_split_aggregates=True)
    ways = [(default, "flat"), (default, "dictionary"), (unusual, "dictionary")]
    errors = 0
    for _ in range(EXPRESSIONS_PER_SEED):
        expression = generator.expression()
        query = f"SELECT id, {expression.sql} FROM "
        values = attempt(reference, query + "'flat.parquet'")
        for session, name in ways:
            assert_agree(f"{query} '{name}.parquet'", attempt(session, f"{query} '{name}.parquet'"), values)
        session, name = picker.choice(ways)
        table = f"'{name}.parquet'"

        if failed(values):
            # A row that is filtered out raises no error, though its value stays in the dictionary.
            errors += 1
            table = f"(SELECT * FROM {table} WHERE id % 60 = {picker.randrange(60)}) AS t"
            values = attempt(reference, query + table)
            assert_agree(query + table, attempt(session, query + table), values)
            if failed(values):
                continue
        elif expression.kind == "bool":
            check_filters(session, table, expression, values)
            check_filters(default, "'pairs.parquet'", expression, values)
        else:
            check_groups(session, table, expression, values)
            sql = f"SELECT {aggregates_of(expression.kind, expression.sql)} FROM {table} GROUP BY flag"
            assert_agree(sql, attempt(session, sql), attempt(reference, sql))

        sample = picker.sample(values, 4)
        sql = "SELECT " + ", ".join(expression.on_constants(rows[row]) for row, _ in sample)
        assert_agree(sql, attempt(default, sql), [tuple(value for _, value in sample)])
    assert 0 < errors < EXPRESSIONS_PER_SEED * 0.6


@pytest.mark.parametrize("seed", SEEDS)
def test_statistics_never_change_a_filter(seed, make_rows, connect):
    generator = Generator(seed, portable=False)
    make_rows(generator)
    reference, default = connect(reference_mode=True), connect()
    for _ in range(EXPRESSIONS_PER_SEED // 2):
        expression = generator.column_test()
        values = attempt(reference, f"SELECT id, {expression.sql} FROM 'flat.parquet'")
        if not failed(values):
            check_filters(default, "'pairs.parquet'", expression, values)
    skipping = default.totals("SELECT id FROM 'pairs.parquet' WHERE i > 100")
    assert skipping["row_groups_skipped"] > skipping["row_groups_scanned"] > 0
