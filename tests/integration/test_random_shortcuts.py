"""Random filters, joins, aggregates and top-N give the rows of reference_mode, whatever shortcuts answer them."""

import collections
import itertools
import os
import random

import pytest

from harness.answers import Order, difference
from tests.integration.random_columns import Moment, Text
from tests.integration.random_histories import INDEX_KINDS, History, add_indexes
from tests.integration.random_predicates import PredicateWriter, dialects
from tests.integration.random_writers import WRITERS
from tests.support import StatementError

SESSIONS = [
    {"threads": 1},
    {"threads": 2, "debug_batch_rows": 37, "debug_serialize_plans": True},
    {"threads": 4, "debug_split_aggregates": True},
    {"threads": 3, "debug_batch_rows": 500, "debug_force_spill": True, "data_cache_enabled": True},
]
QUERY_COUNT = 40  # for each state of a table


def seed_ranges(quick, slow):
    """SKUA_SEEDS=17 runs that seed alone, and SKUA_SEEDS=100-400 those."""
    if chosen := os.environ.get("SKUA_SEEDS"):
        first, _, last = chosen.partition("-")
        return [pytest.param(range(int(first), int(last or first) + 1), id=chosen)]
    more = [range(first, first + 10) for first in range(quick, quick + slow, 10)]
    return [pytest.param(range(quick), id="quick")] + [
        pytest.param(seeds, id=f"from-{seeds.start}", marks=[pytest.mark.slow, pytest.mark.timeout(1200)])
        for seeds in more
    ]


class QueryWriter:
    """Each kind of query gives its text, what its order promises, and a label for the tally."""

    def __init__(self, rng, columns, indexed):
        self.rng, self.columns, self.indexed = rng, columns, indexed
        self.predicates = PredicateWriter(rng, columns)
        self.ordered = [part for part in self.predicates.scalars if "[" not in part.name]

    def scalar(self):
        return self.rng.choice([self.ordered[0], *self.rng.choices(self.ordered, k=4)])

    def any_part(self):
        return self.rng.choice(self.predicates.parts).name

    def where(self):
        rng = self.rng
        if rng.random() < 0.45:
            return ""
        if rng.random() < 0.4:  # it matches many files wholly
            return f"WHERE id {rng.choice('<>')} {rng.choice(self.columns[0].values)}"
        return f"WHERE {self.predicates.condition(self.scalar(), rng.choice([0, 0, 1]))}"

    def digest(self, clauses):
        return f"SELECT count(*), sum(hash(id, {self.any_part()})) FROM t {clauses}"

    def filter(self):
        return self.digest(self.predicates.clauses()), Order(), "filter"

    def lookup(self):
        if not self.indexed:
            return self.filter()
        kind = self.rng.choice(INDEX_KINDS)
        indexed = [part for part in self.ordered if part.name in self.indexed]
        column = self.rng.choice([part for part in indexed if self.indexed[part.name] == {kind}] or indexed)
        keys = ", ".join(self.predicates.literal(column) for _ in range(self.rng.choice([1, 1, 3])))
        test = self.rng.choice([f"{column.name} IN ({keys})", self.predicates.test(column)])
        sql = self.rng.choice([self.digest(f"WHERE {test}"), f"SELECT count(*) FROM t WHERE {test}"])
        return sql, Order(), "+".join(sorted(self.indexed[column.name]))

    def join(self):
        key, kind = self.scalar().name, self.rng.choice(["JOIN", "JOIN", "SEMI JOIN", "ANTI JOIN", "RIGHT JOIN"])
        ids = ", ".join(map(str, self.rng.sample(self.columns[0].values, self.rng.choice([1, 4, 30]))))
        joined = f"{kind} (SELECT {key} AS wanted FROM t WHERE id IN ({ids})) AS few ON {key} = wanted"
        return self.top(f"t {joined}") if self.rng.random() < 0.4 else (self.digest(joined), Order(), "join")

    def comparison(self):
        """With a value of another row, for which a constant stands in where there is none."""
        rng, column = self.rng, self.scalar()
        chosen = rng.choice([-1, rng.choice(self.columns[0].values)])
        few = f"(SELECT max({column.name}) AS wanted FROM t WHERE id = {chosen} GROUP BY id)"
        operand, joined = rng.choice([(few, ""), ("wanted", f"LEFT JOIN {few} AS few ON id % 2 = 0")])
        operand = rng.choice([operand, f"coalesce({operand}, {self.predicates.literal(column)})"])
        return self.digest(f"{joined} WHERE {column.name} {rng.choice('<=>')} {operand}"), Order(), "join"

    def group_key(self):
        """Often one that is the same for all rows of some files."""
        rng, column = self.rng, self.rng.choice(self.ordered[1:] or self.ordered)
        forms = ["{}"]
        if isinstance(column.kind, Moment):
            forms += ["date_trunc('year', {})", "extract(year FROM {})", "extract(month FROM {})", "{}::DATE"]
        elif isinstance(column.kind, Text):
            forms += ["left({}, 1)"]
        by_id = f"id / {len(self.columns[0].values) // 3 + 1}"
        return rng.choice([self.columns[1].name, by_id, *[rng.choice(forms).format(column.name)] * 2])

    def aggregate(self):
        rng = self.rng
        keys = list(dict.fromkeys(self.group_key() for _ in range(rng.choice([0, 0, 0, 1, 1, 2]))))
        functions = rng.choices(["*", "*", "count", "min", "max"], k=rng.choice([0 if keys else 1, 1, 1, 2, 3]))
        calls = ["count(*)" if each == "*" else f"{each}({self.scalar().name})" for each in functions]
        grouping = f"GROUP BY {', '.join(keys)}" if keys else ""
        return f"SELECT {', '.join(keys + calls)} FROM t {self.where()} {grouping}", Order(), "aggregate"

    def top(self, source=None):
        rng = self.rng
        keys = [self.scalar().name for _ in range(rng.choice([1, 1, 2]))] + ["id"] * (rng.random() < 0.4)
        if self.indexed and rng.random() < 0.3:
            keys[0] = rng.choice(sorted(self.indexed))
        items = [*keys, *rng.choice([[], ["id"], ["id", self.any_part()]])]
        select = f"SELECT {', '.join(f'{item} AS v{at}' for at, item in enumerate(items))} FROM {source or 't'}"
        rows = " UNION ALL ".join(f"{select} {self.where()}" for _ in range(rng.choice([1, 1, 1, 1, 2])))
        ways = ["", "DESC", "NULLS FIRST", "DESC NULLS LAST"]
        order = ", ".join(f"v{at} {rng.choice(ways)}" for at in range(len(keys)))
        limit = rng.choice([1, 2, 10, 10, 150])
        # An offset may cut a tie anywhere too.
        offset = rng.choice([0, 0, 3, 200]) if "id" in keys or items == keys else 0
        return f"{rows} ORDER BY {order} LIMIT {limit} OFFSET {offset}", Order(tuple(range(len(keys))), limit), "top"

    def query(self):
        kinds = [self.filter, self.join, self.comparison, *[self.lookup, self.aggregate, self.top] * 3]
        sql, order, label = self.rng.choice(kinds)()
        return dialects(sql)[0], order, label


class Judge:
    def __init__(self, connect, warehouse):
        self.reference = connect(warehouse.path, reference_mode=True)
        self.sessions = [connect(warehouse.path, **settings) for settings in SESSIONS]
        self.counting = itertools.cycle(self.sessions)
        self.tally, self.problems = collections.Counter(), []

    def strangers(self, sql, rows):
        """Rows of a top-N that the table does not hold. A limit may cut the last tie anywhere, but not invent a row."""
        unlimited = sql.rpartition(" ORDER BY ")[0]
        names = self.reference.execute(f"{unlimited} LIMIT 0").names
        if not (at := [at for at, name in enumerate(names) if f" id AS {name}" in unlimited]):
            return []
        ids = ", ".join(str(row[at[0]]) for row in rows if row[at[0]] is not None) or "NULL"
        held = self.reference.rows(f"FROM ({unlimited}) WHERE {names[at[0]]} IN ({ids}) OR {names[at[0]]} IS NULL")
        return sorted(set(map(repr, rows)) - set(map(repr, held)))

    def problem(self, sql, order, label):
        try:
            expected = self.reference.rows(sql)
        except StatementError as error:
            self.tally["refused"] += 1
            return None if error.sqlstate.startswith("22") else f"{error}: {sql}"
        try:
            for settings, session in zip(SESSIONS, self.sessions, strict=True):
                rows = session.rows(sql)
                found = difference(rows, expected, order)
                if found or (order.limit and repr(rows) != repr(expected) and (found := self.strangers(sql, rows))):
                    return f"{settings}: {found}: {sql}"
            totals = next(self.counting).totals(sql)
        except StatementError as error:
            return f"{error}: {sql}"
        self.note(label, totals)
        return None

    def note(self, label, totals):
        by_index = totals["files_skipped_by_index"] + totals["rows_skipped_by_index"] > 0
        self.tally.update(
            {
                "queries": 1,
                "deletes": totals["delete_files_scanned"] > 0,
                "join filters": totals["rows_removed_by_runtime_filters"] > 0 and label == "join",
                f"{label} by index": by_index,
                f"{label} by threshold": totals["files_skipped_by_threshold"] > 0,
                f"{label} skips row groups": totals["row_groups_skipped"] > 0,
                "files answered": totals["files_answered_from_metadata"] > 0,
                "row groups answered": totals["row_groups_answered_from_metadata"] > 0,
                "counted with deletes": totals["files_scanned"] == 0 < totals["delete_files_scanned"],
                "indexes unusable": totals["indexes_unusable"],
            }
        )

    def run(self, seed, source, writer, query_count=QUERY_COUNT):
        for session in [self.reference, *self.sessions]:
            session.execute(f"CREATE OR REPLACE TEMPORARY VIEW t AS SELECT * FROM {source}")
        queries = [("SELECT count(*) FROM t", Order(), "aggregate"), *(writer.query() for _ in range(query_count))]
        found = [problem for query in queries if (problem := self.problem(*query))]
        self.problems += [f"seed {seed}: {problem}" for problem in sorted(found, key=len)[:2]]

    def conclude(self, seeds, least_shares):
        """Each of `least_shares` must have happened in that share of the queries."""
        print(dict(sorted((+self.tally).items())))
        assert not self.problems, "\n".join(self.problems)
        assert self.tally["indexes unusable"] == 0
        if len(seeds) > 1:
            assert self.tally["refused"] < self.tally["queries"] / 20
            assert [
                name for name, share in least_shares.items() if self.tally[name] < share * self.tally["queries"]
            ] == []


@pytest.mark.parametrize("seeds", seed_ranges(4, 60))
def test_tables_with_a_history(seeds, warehouse, connect):
    judge, skua = Judge(connect, warehouse), connect(warehouse.path)
    for seed in seeds:
        rng = random.Random(seed)
        history = History(rng, skua, warehouse.path, f"t{seed}", is_large=seed % 4 == 3)
        for steps in ([], [history.delete, history.change], [history.change] * 6):
            print(f"seed {seed}:", [step() or step.__name__ for step in steps])
            judge.run(seed, history.name, QueryWriter(rng, history.columns, history.indexed))
    often = ["deletes", "files answered", "row groups answered", "top by threshold"]
    at_times = [
        "aggregate by threshold",
        "top by index",
        "join by index",
        *(f"{kind} by index" for kind in INDEX_KINDS),
    ]
    judge.conclude(
        seeds, dict.fromkeys(often, 0.025) | dict.fromkeys(at_times, 0.008) | {"counted with deletes": 0.002}
    )


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 6))])
def test_on_s3_where_every_read_is_awaited(seed, warehouse, bucket, minio, connect):
    def connect_s3(path, **settings):
        return connect(path, minio.access.environment(), metadata_cache_enabled=seed % 2 == 1, **settings)

    rng, judge = random.Random(f"s3 {seed}"), Judge(connect_s3, warehouse)
    history = History(rng, connect_s3(warehouse.path), warehouse.path, "remote", True, bucket.url("remote"))
    print(history.delete(), [history.change() for _ in range(2)])
    judge.run(seed, history.name, QueryWriter(rng, history.columns, history.indexed), query_count=30)
    judge.conclude([seed], {})
    assert judge.tally["top by threshold"] + judge.tally["top by index"] > 0


@pytest.mark.parametrize("seeds", seed_ranges(2, 20))
def test_what_other_writers_wrote(seeds, tmp_path, warehouse, connect, duck):
    judge, skua = Judge(connect, warehouse), connect(warehouse.path)
    for seed, (name, write) in itertools.product(seeds, WRITERS.items()):
        rng = random.Random(f"{name} {seed}")
        duck.execute("DROP TABLE IF EXISTS written")
        columns, source = write(rng, tmp_path, duck, warehouse, f"t{seed}")
        indexed = add_indexes(rng, skua, source, columns) if name == "iceberg" else {}
        if indexed:
            skua.execute(f"CALL sys.rewrite_file_index('{source}')")
        judge.run(f"{seed} of {name}", source, QueryWriter(rng, columns, indexed))
    judge.conclude(seeds, {"row groups answered": 0.04, "top skips row groups": 0.04, "top by threshold": 0.004})
