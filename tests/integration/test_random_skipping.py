"""Random files and predicates give the same rows with skipping, in reference_mode, and in DuckDB.

DuckDB gets the rows from memory and runs without its optimizer, so no skipping of its own can mislead.
"""

import collections
import json
import os
import random
from decimal import Decimal

import duckdb
import pyarrow as pa
import pytest

from tests.integration.random_columns import apply
from tests.integration.random_operands import ZONES, OperandWriter, awkward_columns
from tests.integration.random_predicates import PredicateWriter, dialects
from tests.integration.random_writers import WRITERS, table_of, write_arrow
from tests.support import StatementError, quote_text

QUERY_COUNT = 40
IN_FILES = ["row_groups_skipped", "pages_skipped", "rows_removed_by_runtime_filters"]
INDEXES = ["rows_skipped_by_page_index", "row_groups_skipped_by_bloom_filter", "row_groups_skipped_by_dictionary"]
EXPECTED_COUNTERS = {
    "pyarrow": [*IN_FILES, *INDEXES],
    "duckdb": ["row_groups_skipped"],
    "hive": ["files_skipped", *IN_FILES, *INDEXES],
    "iceberg": ["manifests_skipped", "files_skipped", "row_groups_skipped"],
}
SEED_COUNTS = {"pyarrow": (6, 40), "duckdb": (2, 10), "hive": (2, 16), "iceberg": (2, 16)}  # quick, and slow
SEED_COUNTS |= {"row groups": (6, 60), "indexes": (3, 30), "partitions": (3, 30)}


def seed_ranges(writer):
    """SKUA_SEEDS=17 runs that seed alone, and SKUA_SEEDS=100-400 those."""
    if chosen := os.environ.get("SKUA_SEEDS"):
        first, _, last = chosen.partition("-")
        return [pytest.param(writer, range(int(first), int(last or first) + 1), id=writer)]
    quick, slow = SEED_COUNTS[writer]
    return [
        pytest.param(writer, range(quick), id=writer),
        pytest.param(writer, range(quick, quick + slow), id=f"{writer}-more", marks=pytest.mark.slow),
    ]


def exact_rows(session, sql):
    """`Session.rows` would lose the sign of -0."""
    return json.loads(session.execute(sql).line, parse_float=Decimal, parse_int=Decimal)["rows"]


class Trial:
    """One seed's table, in Skua and in DuckDB."""

    def __init__(self, writer, seed, folder, sessions, duck, warehouse):
        self.rng, self.sessions, self.duck = random.Random(f"{writer} {seed}"), sessions, duck
        duck.execute("DROP TABLE IF EXISTS t; DROP TABLE IF EXISTS written")
        self.columns, source = WRITERS[writer](self.rng, folder, duck, warehouse, f"t{seed}")
        plain = pa.schema((column.name, column.kind.plain) for column in self.columns)
        duck.from_arrow(table_of(self.columns).cast(plain, safe=False)).create("t")
        for session in sessions.values():
            session.execute(f"CREATE OR REPLACE TEMPORARY VIEW t AS SELECT * FROM {source}")
        self.predicates = PredicateWriter(self.rng, self.columns)

    def expected_ids(self, clauses, counters):
        for_skua, for_duckdb = dialects(f"SELECT id FROM t {clauses}")
        try:
            rows = self.duck.execute(for_duckdb).fetchall()
            counters["judged_by_duckdb"] += 1
        except (duckdb.ConversionException, duckdb.BinderException):  # no type of its own holds both sides
            rows = self.sessions["reference_mode"].rows(for_skua)
        return sorted(row for (row,) in rows)

    def problem(self, clauses, shown, counters):
        sql = dialects(f"SELECT id, {shown.name} FROM t {clauses}")[0]
        try:
            ids = self.expected_ids(clauses, counters)
            for name, session in self.sessions.items():
                rows = sorted(exact_rows(session, sql), key=lambda row: row[0])
                if (found := [row for row, _ in rows]) != ids:
                    odd = sorted(set(map(int, found)) ^ set(ids))[:5]
                    return f"{name} gives {len(found)} rows for {len(ids)}, differing in {odd}: {sql}"
                for row, value in rows[:: 1 + len(rows) // 300]:
                    if apply(shown.kind.parsed, value) != (
                        expected := apply(shown.kind.printed, shown.values[int(row)])
                    ):
                        return f"{name} gives {value!r} for {expected!r} in row {row}: {sql}"
            totals = self.sessions["default"].totals(sql)
        except StatementError as error:
            return f"{error}: {sql}"
        counters.update({name: count for name, count in totals.items() if isinstance(count, int)})
        counters["selective"] += 0 < len(ids) < len(shown.values)
        return None

    def problems(self, counters):
        queries = [("", column) for column in self.columns]
        queries += [(self.predicates.clauses(), self.rng.choice(self.predicates.parts)) for _ in range(QUERY_COUNT)]
        return [problem for query in queries if (problem := self.problem(*query, counters))]


@pytest.mark.parametrize(("writer", "seeds"), [case for writer in WRITERS for case in seed_ranges(writer)])
def test_skipping_changes_no_answer(writer, seeds, tmp_path, warehouse, connect, duck):
    duck.execute("SET threads = 1; PRAGMA disable_optimizer")
    sessions = {
        "reference_mode": connect(warehouse.path, reference_mode=True),
        "default": connect(warehouse.path),
        "small batches": connect(warehouse.path, debug_batch_rows=37, threads=3),
        "data cache": connect(warehouse.path, data_cache_enabled=True),
    }
    counters, problems = collections.Counter(), []
    for seed in seeds:
        print(f"seed {seed}")
        found = Trial(writer, seed, tmp_path, sessions, duck, warehouse).problems(counters)
        problems += [f"seed {seed}: {problem}" for problem in sorted(found, key=len)[:2]]
    assert not problems, "\n".join(problems)
    if len(seeds) > 1:
        assert [name for name in EXPECTED_COUNTERS[writer] if not counters[name]] == []
        assert counters["judged_by_duckdb"] > 0.9 * QUERY_COUNT * len(seeds)
        assert counters["selective"] > 0.4 * QUERY_COUNT * len(seeds)


def store_awkward_rows(layout, rng, folder, session, name):
    """Gives the columns, and what follows FROM."""
    columns = awkward_columns(rng, 300)
    write_arrow(rng, table_of(columns), folder / f"{name}.parquet")
    if layout == "row groups":
        return columns, f"'{name}.parquet'"
    if layout == "indexes":
        listed = ",".join(column.name for column in columns)
        kind = rng.choice(["range-bitmap", "range-bitmap", "bitmap"])
        clause = f"TBLPROPERTIES ('file-index.{kind}.columns' = '{listed}')"
    else:
        fields = ["day(c0)", "month(c1)", "c2", "truncate(2, c3)", "bucket(3, c4)", "bucket(3, c5)", "bucket(3, id)"]
        clause = f"PARTITIONED BY ({', '.join(rng.sample(fields, 2))})"
    session.execute(f"CREATE TABLE {name} {clause} AS SELECT * FROM '{name}.parquet'")
    return columns, name


def queries_on_an_operand(writer, reference, source):
    operand = writer.operand()
    rows = ", ".join(map(str, writer.rng.sample(range(300), 4)))
    try:
        values = reference.rows(f"SELECT {operand}::TEXT, typeof({operand}) FROM {source} WHERE id IN ({rows})")
    except StatementError:
        return []
    literals = [f"CAST({'NULL' if text is None else quote_text(text)} AS {name})" for text, name in values]
    conditions = [writer.condition(operand, literals) for _ in range(3)]
    return [
        *(f"SELECT count(*), sum(id * id) FROM {source} WHERE {condition}" for condition in conditions),
        f"SELECT count(*) FROM {source} WHERE {conditions[0]}",
        f"SELECT count(*) AS n FROM {source} GROUP BY {operand} ORDER BY n",
    ]


@pytest.mark.parametrize(
    ("layout", "seeds"), [case for layout in ("row groups", "indexes", "partitions") for case in seed_ranges(layout)]
)
def test_skipping_by_expressions_changes_no_answer(layout, seeds, tmp_path, warehouse, connect):
    """Where reference_mode fails, the row that fails may have been skipped."""
    default, reference = connect(warehouse.path), connect(warehouse.path, reference_mode=True)
    counters, problems = collections.Counter(), []
    for seed in seeds:
        rng = random.Random(f"{layout} {seed}")
        columns, source = store_awkward_rows(layout, rng, tmp_path, default, f"t{seed}")
        writer = OperandWriter(rng, columns)
        for _ in range(QUERY_COUNT):
            zone = rng.choice(["UTC", *ZONES])
            for session in (default, reference):
                session.execute(f"SET timezone = '{zone}'")
            for sql in queries_on_an_operand(writer, reference, source):
                try:
                    expected = reference.rows(sql)
                except StatementError:
                    continue
                if (found := default.rows(sql)) != expected:
                    problems.append(f"seed {seed} in {zone}: {found[:3]} for {expected[:3]}: {sql}")
                totals = default.totals(sql)
                counters["queries"] += 1
                counters["skipping"] += any(count for name, count in totals.items() if "skipped" in name)
    assert not problems, "\n".join(sorted(problems, key=len)[:10])
    assert counters["queries"] > 2 * QUERY_COUNT * len(seeds)
    assert len(seeds) == 1 or counters["skipping"] > 0.2 * counters["queries"]
