"""Generated queries with many parts are planned in little memory: no rewrite multiplies its own output."""

import pytest

THREE = "generate_series(1, 3)"


def chain(first, link, count, separator=" "):
    """`link` is repeated with {i} as its number and {before} as that of the one before it."""
    return separator.join([first, *(link.format(i=index, before=index - 1) for index in range(1, count))])


def nested(innermost, layer, count):
    for _ in range(count):
        innermost = layer.format(innermost)
    return innermost


PAIRS = "(VALUES (1, 1), (2, 2))"
ALL_EQUAL = "t{i}.x = t{before}.x AND t{i}.x = t{before}.y AND t{i}.y = t{before}.x AND t{i}.y = t{before}.y"
DOUBLED_50_TIMES = nested(f"SELECT x FROM {THREE} AS t(x)", "SELECT x + x AS x FROM ({}) AS s", 50)
QUERIES = {
    "a test that four equalities carry across each join": (
        chain(f"SELECT count(*) FROM {PAIRS} AS t0(x, y)", f"JOIN {PAIRS} AS t{{i}}(x, y) ON {ALL_EQUAL}", 40)
        + " WHERE t39.x > 1",
        1,
    ),
    "subqueries that each test the same key": (
        chain(
            f"SELECT count(*) FROM {THREE} AS t(x) WHERE x > 1",
            f"AND EXISTS (SELECT 1 FROM {THREE} AS s(y) WHERE y = x AND y < {{i}} + 9)",
            200,
        ),
        2,
    ),
    "WITH queries that each read the one before twice": (
        chain(
            f"WITH c0 AS (SELECT x FROM {THREE} AS t(x))",
            "c{i} AS (SELECT l.x FROM c{before} AS l JOIN c{before} AS r ON l.x = r.x)",
            60,
            ", ",
        )
        + " SELECT count(*) FROM c59 WHERE x > 1",
        2,
    ),
    "projections that each use a column twice": (
        f"SELECT count(*) FROM ({DOUBLED_50_TIMES}) AS s WHERE x > {2**50}",
        2,
    ),
    "an OR of many pairs": (
        chain(f"SELECT count(*) FROM {THREE} AS l(x), {THREE} AS r(y) WHERE false", "OR x = {i} AND y = {before}", 900),
        2,
    ),
    "outer joins": (
        chain(
            f"SELECT count(*) FROM {THREE} AS t0(x)", f"LEFT JOIN {THREE} AS t{{i}}(x) ON t{{i}}.x = t{{before}}.x", 200
        ),
        3,
    ),
}


@pytest.mark.parametrize(("sql", "count"), QUERIES.values(), ids=QUERIES)
def test_a_large_query_is_planned_in_little_memory(connect, sql, count):
    assert connect(memory_limit="200MB").value(sql) == count
