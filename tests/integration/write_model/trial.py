"""One seed's run: random statements on the table `t` and on its model, with checks after each."""

import random
import time
from collections import Counter

from tests.integration.write_model import checks
from tests.integration.write_model.definitions import Definitions
from tests.integration.write_model.row_changes import RowChanges
from tests.integration.write_model.values import Drawer
from tests.support import StatementError, quote_text
from tests.support.stored_table import StoredTable, local

FAR_AHEAD = "TIMESTAMP '2999-01-01 00:00:00'"
MOST_AGE, LEAST_COUNT = "history.expire.max-snapshot-age-ms", "history.expire.min-snapshots-to-keep"
STEPS_BETWEEN_FULL_CHECKS = 15
SETTINGS = {
    "threads": [1, 2, 4],
    "debug_batch_rows": [3, 17, None, None],
    "debug_force_spill": [True, None, None],
    "debug_serialize_plans": [True, None, None, None],
    "data_cache_enabled": [True, None, None],
    "reference_mode": [True, None, None, None, None],
}
PORTABLE_CHANGES = {"insert": 14, "delete": 9, "update": 9, "merge": 10}
ROW_CHANGES = PORTABLE_CHANGES | {
    "insert_many": 0.3,
    "insert_from_itself": 2,
    "overwrite": 0.6,
    "overwrite_from_itself": 0.6,
    "overwrite_where": 2,
    "overwrite_static": 2,
    "overwrite_dynamic": 3,
    "delete_using": 2,
    "truncate": 0.5,
}
ALTERATIONS = {
    "add_column": 3,
    "drop_column": 3,
    "rename_column": 2,
    "widen_column": 3,
    "set_partitioning": 3,
    "set_order": 2,
    "set_properties": 3,
    "upgrade": 1.5,
    "set_ref": 4,
    "drop_ref": 1,
}
STEPS_IN_TRANSACTIONS = {"change_rows": 50, "alter": 22, "fail": 4}
STEPS = STEPS_IN_TRANSACTIONS | {
    "transaction": 6,
    "overtaken_transaction": 8,
    "move_main": 3,
    "compact": 5,
    "rewrite_manifests": 2,
    "expire": 4,
    "remove_orphans": 1,
    "vacuum": 1.5,
}


class Trial:
    def __init__(self, seed, warehouse, connect, spark=None):
        self.chance = random.Random(seed)
        self.draw = Drawer(self.chance, with_nan=not spark)  # Iceberg's Java library skips files that hold a NaN
        self.definitions = Definitions(self.draw)
        drawn = {name: self.chance.choice(values) for name, values in SETTINGS.items()}
        settings = {name: value for name, value in drawn.items() if value}
        self.writer = connect(warehouse.path, **settings)
        self.rival = connect(warehouse.path)
        self.readers = [connect(warehouse.path), connect(warehouse.path, reference_mode=True)]
        self.catalog, self.spark = warehouse.catalog, spark
        self.stored = StoredTable(warehouse.path, "t")
        self.log = [f"SET {name} = {value}" for name, value in settings.items()]
        self.counts = Counter()
        self.row_owners = {}
        self.in_transaction = False
        self.model = None

    def run(self, step_count):
        sql, self.model = self.definitions.create()
        self.execute(sql)
        for number in range(1, step_count + 1):
            self.take_step(STEPS | ({"spark_writes": 30} if self.spark else {}))
            self.check_news()
            if number % STEPS_BETWEEN_FULL_CHECKS == 0 or number == step_count:
                self.check_everything()

    def choose(self, weights):
        (name,) = self.chance.choices(list(weights), list(weights.values()))
        self.counts[name] += 1
        return name

    def take_step(self, weights):
        getattr(self, self.choose(weights))()

    def execute(self, sql):
        self.log.append(sql)
        self.counts["statements"] += 1
        return self.writer.execute_one(sql).rows

    def choose_branch(self):
        return self.chance.choice(["main", "main", *self.model.branches])

    # ---- Checks ----

    def real_snapshots(self):
        """Each one's parent."""
        return dict(self.writer.rows('SELECT snapshot_id, parent_id FROM "t$snapshots"'))

    def note_snapshot(self, branch, rows):
        """The last statement has made one snapshot of `rows`, or none if they were the branch's already."""
        made = {child: parent for child, parent in self.real_snapshots().items() if child not in self.model.snapshots}
        assert len(made) == 1 or (not made and set(rows) == set(self.model.rows(branch)))
        for snapshot_id, parent_id in made.items():
            head = self.model.branches.get(branch)
            assert parent_id == (head and head.id)
            self.model.add_snapshot(snapshot_id, branch, rows)

    def check_refs(self, session):
        assert set(self.real_snapshots()) == set(self.model.snapshots)
        refs = dict(session.rows('SELECT name, snapshot_id FROM "t$refs"'))
        assert refs == {name: snapshot.id for name, snapshot in self.model.refs().items()}
        checks.check_source([session], self.draw, "t", self.model.rows("main"), self.model.columns)

    def check_snapshot(self, snapshot):
        self.counts["snapshots read"] += 1
        self.counts["rows compared"] += len(snapshot.rows)
        checks.check_source(
            self.readers, self.draw, f"t FOR VERSION AS OF {snapshot.id}", snapshot.rows, snapshot.columns
        )

    def check_news(self):
        self.check_refs(self.writer)
        stored = {snapshot["snapshot-id"]: snapshot for snapshot in self.stored.metadata().get("snapshots", [])}
        for snapshot in self.model.snapshots.values():
            if snapshot.is_checked:
                continue
            self.counts["snapshots"] += 1
            self.check_snapshot(snapshot)
            checks.check_summary(self.readers[0], stored[snapshot.id])
            checks.check_manifests(self.stored, stored[snapshot.id])
            if snapshot.has_lineage:
                self.counts["snapshots with lineage"] += 1
                number = stored[snapshot.id]["sequence-number"]
                checks.check_lineage(self.chance.choice(self.readers), snapshot, number, self.row_owners)
            snapshot.is_checked = True

    def check_everything(self):
        model = self.model
        checks.check_files(self.stored)
        for snapshot in model.snapshots.values():
            self.check_snapshot(snapshot)
        for name, snapshot in model.refs().items():
            columns = snapshot.columns if name in model.tags else model.columns
            if name != "main":
                checks.check_source(self.readers, self.draw, f"t FOR VERSION AS OF '{name}'", snapshot.rows, columns)
        if "main" in model.branches and checks.suits_pyiceberg(self.stored, model.branches["main"]):
            self.counts["read by PyIceberg"] += 1
            checks.check_with_pyiceberg(self.catalog, model.branches["main"])
        if self.spark:
            self.check_with_spark()

    def check_with_spark(self):
        columns, condition = self.model.columns, self.draw.condition(self.model.columns)
        rows = self.model.rows("main")
        checks.assert_rows(self.spark.rows("SELECT * FROM t"), rows, columns, "Spark")
        sql = _for_spark(f"SELECT * FROM t WHERE {condition.sql}")
        checks.assert_rows(self.spark.rows(sql), [row for row in rows if condition.evaluate({"t": row})], columns, sql)
        self.counts["read by Spark"] += 1

    # ---- Steps ----

    def change_rows(self):
        branch, kind = self.choose_branch(), self.choose(ROW_CHANGES)
        is_dynamic = kind == "overwrite_dynamic"
        if is_dynamic and not self.model.partitioning:
            return
        sql, rows = getattr(RowChanges(self.draw, self.model, branch), kind)()
        if is_dynamic and self.has_files_of_another_spec(branch):
            self.expect_failure(sql, "0A000")
            return
        self.execute(sql)
        self.note_snapshot(branch, rows)

    def has_files_of_another_spec(self, branch):
        if branch not in self.model.branches:
            return False
        specs = self.writer.rows(f"SELECT spec_id FROM \"t$files\" FOR VERSION AS OF '{branch}' WHERE content = 0")
        return any(spec != self.default_spec() for (spec,) in specs)

    def default_spec(self):
        """In a transaction only a file can tell, so it writes one and takes it back."""
        if not self.in_transaction:
            return self.stored.metadata()["default-spec-id"]
        self.execute("SAVEPOINT probe")
        self.execute(f"INSERT OVERWRITE t ({self.model.columns[0].name}) VALUES (0)")
        spec = self.writer.value('SELECT spec_id FROM "t$files"')
        self.execute("ROLLBACK TO SAVEPOINT probe")
        return spec

    def alter(self):
        kinds = dict.fromkeys(self.choose(ALTERATIONS) for _ in range(self.chance.choice([1, 1, 2])))
        actions = [getattr(self.definitions, kind)(self.model) for kind in kinds]
        if any(actions):
            self.execute(f"ALTER TABLE t {', '.join(filter(None, actions))}")

    def fail(self):
        self.expect_failure(*RowChanges(self.draw, self.model, self.choose_branch()).failure())

    def expect_failure(self, sql, sqlstate):
        before = self.stored.location(), self.stored.present_files()
        if self.in_transaction:
            self.execute("SAVEPOINT before_failure")
        self.log.append(sql)
        self.counts["statements"] += 1
        error = self.writer.error(sql)
        assert error.sqlstate == sqlstate, error
        if self.in_transaction:
            self.execute("ROLLBACK TO SAVEPOINT before_failure")
        assert (self.stored.location(), self.stored.present_files()) == before

    def transaction(self):
        before, savepoints = self.model.copy(), []
        self.execute("BEGIN")
        self.in_transaction = True
        for _ in range(self.chance.randint(1, 6)):
            if self.chance.random() < 0.3:
                self.execute(f"SAVEPOINT s{len(savepoints)}")
                savepoints.append(self.model.copy())
            self.take_step(STEPS_IN_TRANSACTIONS)
            if savepoints and self.chance.random() < 0.3:
                del savepoints[self.chance.randint(1, len(savepoints)) :]
                self.execute(f"ROLLBACK TO SAVEPOINT s{len(savepoints) - 1}")
                self.model = savepoints[-1].copy()
            self.check_refs(self.writer)
        checks.check_query(self.readers[0], "t", before.rows("main"), before.columns)
        self.in_transaction = False
        if self.chance.random() < 0.75:
            self.execute("COMMIT")
        else:
            self.execute("ROLLBACK")
            self.model = before
        checks.check_files(self.stored)

    def change_main(self, weights):
        """Gives the condition by which it chose rows, if it had one."""
        changes = RowChanges(self.draw, self.model, "main")
        sql, rows = getattr(changes, self.choose(weights))()
        self.execute(sql)
        self.note_snapshot("main", rows)
        return changes.deciding_condition

    def overtaken_transaction(self):
        """Another session commits first. The transaction must fail, or have the same effect on that one's rows."""
        before = self.model.copy()
        self.execute("BEGIN")
        conditions = [self.change_main(PORTABLE_CHANGES) for _ in range(self.chance.randint(1, 3))]
        mine = [snapshot for snapshot in self.model.snapshots.values() if snapshot.id not in before.snapshots]
        self.model, self.writer, self.rival = before.copy(), self.rival, self.writer
        self.log.append("-- Another session:")
        if self.chance.random() < 0.6:
            self.change_main({"insert": 3, "delete": 1, "update": 1})
        else:
            self.take_step({"compact": 2, "rewrite_manifests": 2, "alter": 3, "move_main": 1})
        self.check_news()
        self.writer, self.rival = self.rival, self.writer
        try:
            self.execute("COMMIT")
        except StatementError as error:
            if error.sqlstate != "40001":
                raise
            self.counts["conflicts"] += 1
        else:
            self.counts["rebased commits"] += 1
            arrivals = set(self.model.rows("main")) - set(before.rows("main"))
            assert not mine or not any(test.evaluate({"t": row}) for test in conditions if test for row in arrivals)
            for snapshot in mine:
                self.model.rebase(snapshot)
        checks.check_files(self.stored)

    def move_main(self):
        model = self.model
        if "main" not in model.branches:
            return
        line = model.ancestors(model.branches["main"])
        ahead = [name for name, head in model.branches.items() if line[0] in model.ancestors(head)[1:]]
        if ahead:
            self.execute(f"CALL sys.fast_forward('t', 'main', '{ahead[0]}')")
            model.branches["main"] = model.branches[ahead[0]]
            return
        target = self.chance.choice(self.chance.choice([line[:4], list(model.snapshots.values())]))
        self.execute(f"CALL sys.{'rollback_to' if target in line else 'set_current'}_snapshot('t', {target.id})")
        model.branches["main"] = target

    def compact(self):
        branch = self.choose_branch()
        scalars = [column.name for column in self.model.columns if column.is_scalar]
        keys = quote_text(",".join(self.chance.sample(scalars, min(len(scalars), self.chance.randint(1, 3)))))
        choice = [
            "",
            f", order_by => {keys}, compact_strategy => 'minor'",
            f", order_strategy => 'hilbert', order_by => {keys}, options => map('target-file-size-bytes', '2000')",
            ", options => map(['rewrite-all'], ['true'])",
            ", options => map(['min-file-size-bytes', 'delete-ratio-threshold'], ['0', '0.1'])",
            f", where => {quote_text(self.draw.condition(self.model.columns).sql)}",
        ]
        self.execute(f"CALL sys.compact('t', branch => '{branch}'{self.chance.choice(choice)})")
        self.note_snapshot(branch, self.model.rows(branch))

    def rewrite_manifests(self):
        self.execute("CALL sys.rewrite_manifests('t')")
        self.note_snapshot("main", self.model.rows("main"))

    def expire(self):
        model = self.model
        unnamed = [snapshot.id for snapshot in model.snapshots.values() if snapshot not in model.refs().values()]
        if unnamed and self.chance.random() < 0.3:
            gone = self.chance.choice(unnamed)
            self.execute(f"CALL sys.expire_snapshots('t', snapshot_ids => ARRAY[{gone}])")
            del model.snapshots[gone]
        else:
            last = self.chance.randint(1, 6)
            self.execute(f"CALL sys.expire_snapshots('t', older_than => {FAR_AHEAD}, retain_last => {last})")
            model.expire(last)
        checks.check_files(self.stored)

    def remove_orphans(self):
        stray = local(self.stored.metadata()["location"]) / "data" / "stray.parquet"
        stray.parent.mkdir(exist_ok=True)
        stray.touch()
        removed = self.execute(f"CALL sys.remove_orphan_files('t', older_than => {FAR_AHEAD}, force => true)")
        assert stray in [local(path) for (path,) in removed]
        checks.check_files(self.stored)

    def vacuum(self):
        """It may make two snapshots, and all the others are old enough to expire."""
        last = self.chance.randint(2, 8)
        self.execute(f"ALTER TABLE t SET ('{MOST_AGE}' = '1', '{LEAST_COUNT}' = '{last}')")
        time.sleep(0.005)
        self.execute("VACUUM t")
        self.execute(f"ALTER TABLE t RESET ('{MOST_AGE}', '{LEAST_COUNT}')")
        children = {
            parent: child for child, parent in self.real_snapshots().items() if child not in self.model.snapshots
        }
        while (head := self.model.branches.get("main")) and head.id in children:
            self.model.add_snapshot(children[head.id], "main", head.rows)
        self.model.expire(last)
        checks.check_files(self.stored)

    def spark_writes(self):
        rows = self.model.rows("main")
        if self.model.version == 1:  # where Spark refuses merge-on-read
            sql, rows = RowChanges(self.draw, self.model, "main", is_portable=True).insert()
        elif self.chance.random() < 0.15:
            sql = "CALL system.rewrite_data_files(table => 'default.default.t', options => map('min-input-files', '2'))"
        else:
            sql, rows = getattr(RowChanges(self.draw, self.model, "main", True), self.choose(PORTABLE_CHANGES))()
        self.log.append(f"-- Spark: {sql}")
        self.spark.run(_for_spark(sql))
        self.note_snapshot("main", rows)


def _for_spark(sql):
    return sql.replace("TIMESTAMP", "TIMESTAMP_NTZ")
