"""SQL that is very deep or very long gets its answer or an error that states the limit, and never a crash or a hang."""

import pytest

MAX_NESTING = 200
MAX_HEIGHT = 1000
TOO_COMPLEX = "54001"
ROWS = "generate_series(1, 2)"


def nest(template, core, depth):
    before, after = template.split("@")
    return before * depth + core + after * depth


def cte_chain(length, link):
    links = (f"c{n + 1} AS ({link.replace('@', f'c{n}')})" for n in range(length))
    return f"WITH c0 AS (SELECT min(n) AS n FROM {ROWS} g(n)), {', '.join(links)} SELECT max(n) FROM c{length}"


def join_chain(length, kind):
    joins = (f"{kind} JOIN {ROWS} t{n + 1}(n) ON t{n}.n = t{n + 1}.n" for n in range(length))
    return f"SELECT count(*) - 1 FROM {ROWS} t0(n) {' '.join(joins)}"


def per_row(expression):
    return f"SELECT min({expression}) FROM {ROWS} g(n)"


def where(condition):
    return f"SELECT count(*) FROM {ROWS} g(n) WHERE {condition}"


# Each of these makes a query of the given size, whose answer is 1.
NESTED = {
    "parentheses": lambda size: per_row(nest("(@)", "n", size)),
    "calls": lambda size: per_row(nest("abs(@)", "n", size)),
    "signs": lambda size: per_row(nest("- - @", "n", size // 2)),
    "not": lambda size: where(nest("NOT NOT @", "n = 1", size // 2)),
    "case": lambda size: per_row(nest("CASE WHEN n > 0 THEN @ END", "n", size)),
    "and_or": lambda size: where(nest("n < 2 AND (n < 0 OR @)", "n = 1", size)),
    "queries": lambda size: nest("(@)", "SELECT 1", size),
    "from": lambda size: nest("SELECT n FROM (@) s", "SELECT 1 AS n", size),
    "with": lambda size: nest("WITH c AS (@) TABLE c", "SELECT 1", size),
    "scalar": lambda size: nest("SELECT (@)", "SELECT 1", size),
    "correlated": lambda size: per_row(nest("(SELECT @)", "n", size)),
    "exists": lambda size: where(nest("EXISTS (SELECT 1 WHERE @)", "n = 1", size)),
    "in": lambda size: where(nest(f"n IN (SELECT n FROM {ROWS} g(n) WHERE @)", "n = 1", size)),
}

CHAINS = {
    "sum": lambda size: per_row("n" + " + n - n" * (size // 2)),
    "casts": lambda size: per_row("n" + "::INT::BIGINT" * (size // 2)),
    "is": lambda size: where("n = 1" + " IS TRUE" * size),
    "inner_joins": lambda size: join_chain(size, "INNER"),
    "left_joins": lambda size: join_chain(size, "LEFT"),
    "full_joins": lambda size: join_chain(size, "FULL"),
    "commas": lambda size: "SELECT count(*) FROM " + ", ".join(["generate_series(1, 1)"] * size),
    "ctes": lambda size: cte_chain(size // 2, "SELECT n * n AS n FROM @"),
    "ctes_read_twice": lambda size: cte_chain(size // 3, "SELECT a.n FROM @ a JOIN @ b USING (n)"),
    "unions": lambda size: "SELECT 1" + " UNION ALL SELECT 1 UNION SELECT 1" * (size // 3),
    "excepts": lambda size: "SELECT 1" + " EXCEPT SELECT 2" * size,
    "subqueries": lambda size: per_row(f"greatest({', '.join(['(SELECT n)'] * size)})"),
}

LISTS = {
    "and": lambda size: where(" AND ".join(f"n <> {n + 2}" for n in range(size))),
    "or": lambda size: where(" OR ".join(f"n + {n} = 1" for n in range(size))),
    "in": lambda size: where(f"n IN ({', '.join(str(n + 2) for n in range(size))})"),
    "when": lambda size: per_row(f"CASE n {' '.join(f'WHEN {size - n} THEN {size - n}' for n in range(size))} END"),
    "coalesce": lambda size: per_row(f"coalesce({'nullif(n, n), ' * size} n)"),
    "values": lambda size: f"SELECT count(*) - {size} FROM (VALUES {'(1), ' * size} (1)) v",
    "union_all": lambda size: f"SELECT count(*) - {size} FROM ({'SELECT 1 UNION ALL ' * size} SELECT 1) u",
    "columns": lambda size: (
        f"SELECT min(c0) FROM (SELECT {', '.join(f'n c{n}' for n in range(size))} FROM {ROWS} g(n))"
    ),
    "unused_ctes": lambda size: f"WITH {', '.join(f'c{n} AS (SELECT 1)' for n in range(size))} TABLE c0",
}


def assert_too_complex(skua, sql, limit):
    error = skua.error(sql)
    assert error.sqlstate == TOO_COMPLEX, str(error)
    assert f"more than {limit} levels deep" in error.message
    assert error.position
    assert skua.value("SELECT 1") == 1


@pytest.mark.parametrize("shape", NESTED)
def test_nesting(skua, shape):
    assert skua.value(NESTED[shape](MAX_NESTING - 4)) == 1
    assert_too_complex(skua, NESTED[shape](MAX_NESTING + 4), MAX_NESTING)
    assert_too_complex(skua, NESTED[shape](20_000), MAX_NESTING)


@pytest.mark.parametrize("shape", CHAINS)
def test_chains(skua, shape):
    assert skua.value(CHAINS[shape](200)) == 1
    assert_too_complex(skua, CHAINS[shape](10_000), MAX_HEIGHT)


@pytest.mark.slow
@pytest.mark.parametrize("shape", CHAINS)
def test_chains_near_the_limit(skua, shape):
    assert skua.value(CHAINS[shape](MAX_HEIGHT - 10)) == 1


@pytest.mark.parametrize("shape", LISTS)
def test_lists_add_no_depth(skua, shape):
    assert skua.value(LISTS[shape](5000)) == 1


def test_nested_guards_do_not_multiply(skua):
    guarded = f"CASE WHEN n > 0 THEN (SELECT min(n / n * @) FROM {ROWS} g(n)) END"
    assert skua.value(per_row(nest(guarded, "n", 30))) == 1


def test_operands_that_would_double_at_each_level(skua):
    error = skua.error(per_row(nest("nullif(@, 0)", "n", 60)))
    assert (error.sqlstate, error.message) == (TOO_COMPLEX, "the expression repeats its operands too many times")


def test_stars_that_would_double_at_each_level(skua):
    assert "more than 16384 columns" in skua.error(nest("SELECT *, * FROM (@) s", "SELECT 1", 60)).message


def test_views_nest_up_to_the_limit(skua):
    skua.execute("CREATE TEMP VIEW v0 AS SELECT 1 AS n")
    for level in range(MAX_NESTING):
        skua.execute(f"CREATE TEMP VIEW v{level + 1} AS TABLE v{level}")
    assert skua.value(f"TABLE v{MAX_NESTING - 1}") == 1
    assert_too_complex(skua, f"TABLE v{MAX_NESTING}", MAX_NESTING)
