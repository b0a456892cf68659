"""Random queries give DuckDB's answer: with every shortcut, with none, and with a random half of the passes."""

import random

import duckdb
import pytest

from harness.answers import difference
from tests.integration.random_queries import QueryWriter, StarQueryWriter
from tests.integration.random_tables import FLAVOURS, flavour_of, small_tables, star_tables, values_view
from tests.support import StatementError
from tests.support.modes import optimizer_passes

STRAINED = {"threads": 4, "debug_serialize_plans": True, "debug_split_aggregates": True}


def seeds(quick, slow):
    return [*range(quick), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(quick, quick + slow))]


def store(warehouse, name, rows):
    """Some tables have several files, so that filters and join keys can skip a few."""
    if name == "t5":
        warehouse.create(name, rows, partition_by={"a": "identity"})
    elif name in ("t4", "facts"):
        rows, third = rows.sort_by("a"), len(rows) // 3
        warehouse.create(name, rows[:third], rows[third : 2 * third], rows[2 * third :])
    else:
        warehouse.create(name, rows)


class Judge:
    """Holds the same tables in DuckDB and in several sessions, and gathers where they disagree."""

    def __init__(self, tables, batch_rows, warehouse, connect, duck):
        self.duck = duck
        duck.execute("SET threads = 1")  # with more, its answer to a few of these queries varies from run to run
        self.problems = []
        self.answers_with_rows = 0
        # Without push_filters, a list of tables would be their cross product.
        self.dispensable = [
            name for name, optional in optimizer_passes().items() if optional and name != "push_filters"
        ]
        views = [values_view(name, rows) for name, rows in tables.items() if name.startswith("v")]
        for name, rows in tables.items():
            duck.from_arrow(rows).create(name)
            if not name.startswith("v"):
                store(warehouse, name, rows)
        self.sessions = {
            "default": connect(warehouse.path),
            "reference_mode": connect(warehouse.path, reference_mode=True),
            "strained": connect(warehouse.path, debug_batch_rows=batch_rows, **STRAINED),
            "fewer passes": connect(warehouse.path),
        }
        for session in self.sessions.values():
            for view in views:
                session.execute(view)

    def expected_rows(self, sql):
        try:
            rows = self.duck.sql(sql).fetchall()
        except (duckdb.NotImplementedException, duckdb.BinderException):  # it refuses a few kinds of correlation
            return self.sessions["reference_mode"].rows(sql)
        self.answers_with_rows += bool(rows)
        return rows

    def compare(self, number, sql, order):
        disabled = ",".join(random.Random(number).sample(self.dispensable, len(self.dispensable) // 2))
        self.sessions["fewer passes"].execute(f"SET disabled_passes = '{disabled}'")
        expected = self.expected_rows(sql)
        for name, session in self.sessions.items():
            try:
                problem = difference(session.rows(sql), expected, order)
            except StatementError as error:
                problem = str(error)
            if problem:
                label = f"without {disabled}" if name == "fewer passes" else name
                self.problems.append(f"query {number}, {label}: {problem}\n{sql}")

    def run(self, writer, seed, count):
        queries = {
            number: writer(number, flavour_of(seed)).query() for number in range(seed * count, (seed + 1) * count)
        }
        for number, (sql, order) in queries.items():
            self.compare(number, sql, order)
        assert not self.problems, "\n\n".join(sorted(self.problems, key=len)[:5])
        assert self.answers_with_rows > count / 3
        return [sql for sql, _ in queries.values()]


@pytest.mark.parametrize("seed", seeds(len(FLAVOURS), 5 * len(FLAVOURS)))
def test_queries_of_any_shape(seed, warehouse, connect, duck):
    Judge(small_tables(seed), 3, warehouse, connect, duck).run(QueryWriter, seed, 60)


@pytest.mark.parametrize("seed", seeds(1, 7))
def test_queries_that_are_planned_by_cost(seed, warehouse, connect, duck):
    judge = Judge(star_tables(seed), 100, warehouse, connect, duck)
    queries = judge.run(StarQueryWriter, seed, 100)
    phases = {line for sql in queries for line in judge.sessions["default"].explain(sql, "PHASES").split("\n")}
    for name in ("join_order", "eager_aggregation", "runtime_filters", "share_subplans", "share_scans"):
        assert f"-- after {name}" in phases
