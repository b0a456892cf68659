"""Writers that race on the table `t (id, owner, n)`, and each know what they have been promised.

A writer changes only its own rows and the counters, whose ids are negative. A statement that adds one to a counter also
changes a row of the writer's own, which tells whether it took effect.
"""

import json
import random
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress

from harness import ROOT
from tests.support import StatementError

NOBODY = -1
FIRST_COUNTERS = (-1, -2, -3)
CONFLICT, UNKNOWN_OUTCOME = "40001", "40003"


class Writer:
    def __init__(self, number):
        self.number, self.chance = number, random.Random(number)
        self.rows = {}
        self.increments = Counter()
        self.counts = Counter()
        self._next_id = number * 1_000_000

    def new_rows(self):
        first = self._next_id
        self._next_id += self.chance.randint(1, 8)
        return dict.fromkeys(range(first, self._next_id), 0)


class PyIcebergWriter(Writer):
    def __init__(self, number, catalog_properties):
        super().__init__(number)
        command = [sys.executable, "-m", "tests.support.pyiceberg_appender", json.dumps(catalog_properties)]
        self._process = subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def close(self):
        self._process.kill()
        self._process.communicate()

    def get_ready(self):
        assert self._process.stdout.readline() == "ready\n"

    def write(self, _round):
        added = self.new_rows()
        rows = [{"id": key, "owner": self.number, "n": 0} for key in added]
        print(json.dumps(rows), file=self._process.stdin, flush=True)
        assert self._process.stdout.readline() == "committed\n"
        self.rows |= added
        self.counts["PyIceberg's appends"] += 1


class SkuaWriter(Writer):
    """`read_own(number)` gives a writer's rows by a way without faults. `refusals` are the SQLSTATEs of faults."""

    def __init__(self, number, session, read_own, refusals):
        super().__init__(number)
        self._session, self._read_own, self._refusals = session, read_own, refusals

    def get_ready(self):
        assert self._session.value("SELECT 1") == 1

    def write(self, round_number):
        time.sleep(self.chance.uniform(0, 0.05))
        weights = {
            self._insert: 6,
            self._update: 4,
            self._delete: 2,
            self._merge: 4,
            self._transact: 2,
            self._tidy: 1.5,
        }
        (draw,) = self.chance.choices(list(weights), list(weights.values())) if self.rows else [self._insert]
        sql, rows, counter = draw(round_number)
        if self._takes_effect(sql, rows):
            self.rows = rows
            self.increments.update([counter] if counter else [])

    def _takes_effect(self, sql, rows):
        try:
            self._session.execute(sql)
        except StatementError as error:
            sqlstate = error.sqlstate
            if sqlstate not in self._refusals and not (sqlstate == CONFLICT and sql.startswith("BEGIN")):
                raise
        else:
            self.counts["acknowledged"] += 1
            return True
        with suppress(StatementError):
            self._session.execute("ROLLBACK")
        self.counts[f"failed with {sqlstate}"] += 1
        found = self._read_own(self.number)
        allowed = [self.rows, rows] if sqlstate == UNKNOWN_OUTCOME else [self.rows]
        assert found in [sorted(each.items()) for each in allowed], f"after {sqlstate} from {sql}"
        return found != sorted(self.rows.items())

    def _some_ids(self, most):
        return self.chance.sample(sorted(self.rows), min(most, len(self.rows)))

    def _insert(self, _round):
        added = self.new_rows()
        return (
            f"INSERT INTO t VALUES {', '.join(f'({key}, {self.number}, 0)' for key in added)}",
            self.rows | added,
            None,
        )

    def _update(self, _round):
        (key,), counter = self._some_ids(1), self.chance.choice(FIRST_COUNTERS)
        return f"UPDATE t SET n = n + 1 WHERE id IN ({counter}, {key})", self.rows | {key: self.rows[key] + 1}, counter

    def _delete(self, _round):
        gone = self._some_ids(3)
        rows = {key: n for key, n in self.rows.items() if key not in gone}
        return f"DELETE FROM t WHERE id IN ({', '.join(map(str, gone))})", rows, None

    def _merge(self, round_number):
        """Each round has a counter that does not exist yet, so that several writers may try to insert it."""
        counter, added = -10 - round_number, self.new_rows()
        changed, *gone = self._some_ids(2)
        source = [(counter, NOBODY, 1), (changed, self.number, 1), *((key, self.number, 0) for key in [*added, *gone])]
        sql = (
            f"MERGE INTO t USING (VALUES {', '.join(map(str, source))}) AS s(id, owner, n) ON t.id = s.id "
            "WHEN MATCHED AND s.n = 0 THEN DELETE WHEN MATCHED THEN UPDATE SET n = t.n + s.n "
            "WHEN NOT MATCHED THEN INSERT *"
        )
        rows = {key: n + (key == changed) for key, n in self.rows.items() if key not in gone}
        return sql, rows | added, counter

    def _transact(self, round_number):
        """It changes a row that it has yet to commit."""
        insert, rows, _ = self._insert(round_number)
        key = max(rows)
        return f"BEGIN; {insert}; UPDATE t SET n = n + 1 WHERE id = {key}; COMMIT", rows | {key: 1}, None

    def _tidy(self, _round):
        return f"CALL sys.{self.chance.choice(['compact', 'compact', 'rewrite_manifests'])}('t')", self.rows, None
