"""A writer that is killed at any moment leaves its tables in their old state or their new one.

Each statement first runs to its end, which shows the new state and how long it takes. Then the folder is put back as it
was, and a process that runs it again is killed.
"""

import itertools
import os
import random
import shutil
import signal
import subprocess
import time
from collections import Counter
from dataclasses import dataclass

import pytest
from pyiceberg.table import StaticTable

from harness import client
from harness.sql import split_statements
from harness.warehouse import open_catalog
from tests.support.attaching import attach

FAR_AHEAD = "TIMESTAMP '2999-01-01 00:00:00'"
MOST_SNAPSHOTS = 8
ROUNDS_FOR_A_KILL = 20


@dataclass(frozen=True)
class TableState:
    """The same whichever ids and file names a statement has drawn."""

    columns: list[str]
    rows: list[tuple]
    refs: list[tuple]
    history: list[bytes]  # the rows of every snapshot


class SqliteLake:
    has_catalog_db = True

    def __init__(self, folder):
        self.folder = folder
        self.arguments, self.opening = ["-w", str(folder)], []

    def pyiceberg_table(self, name):
        with open_catalog(self.folder) as catalog:
            return catalog.load_table(f"default.{name}") if catalog.table_exists(f"default.{name}") else None


class DirectoryLake:
    has_catalog_db = False

    def __init__(self, folder):
        self.folder = folder
        self.arguments, self.opening = [], [attach(folder), "USE prod.default"]

    def pyiceberg_table(self, name):
        versions = [str(path) for path in self.folder.glob(f"**/{name}/metadata/v*.metadata.json")]
        return StaticTable.from_metadata(max(versions, key=lambda path: (len(path), path))) if versions else None


def open_session(lake):
    session = client.Session(None if lake.opening else lake.folder, cwd=lake.folder.parent)
    for statement in lake.opening:
        session.execute(statement)
    return session


def read_table(session, name):
    current = session.execute(f"SELECT * FROM {name} ORDER BY id")
    snapshots = session.rows(f'SELECT snapshot_id FROM "{name}$snapshots" ORDER BY committed_at')
    history = [
        session.execute(f"SELECT * FROM {name} FOR VERSION AS OF {each} ORDER BY id").line for (each,) in snapshots
    ]
    return TableState(current.names, current.rows, session.rows(f'SELECT name FROM "{name}$refs" ORDER BY 1'), history)


def read_tables(lake):
    with open_session(lake) as session:
        return {name: read_table(session, name) for *_, name in session.rows("SHOW TABLES")}


def read_with_pyiceberg(lake, name):
    table = lake.pyiceberg_table(name)
    return table and sorted(tuple(row.values()) for row in table.scan().to_arrow().to_pylist())


class Statements:
    """Of the tables `a` and `b`, which always exist, and `c`, which comes and goes."""

    def __init__(self, lake, chance):
        self.lake, self.chance = lake, chance
        self._blocks = itertools.count()

    def new_rows(self, count=150):
        first = next(self._blocks) * 1000
        return f"SELECT id, id % 7 AS n FROM generate_series({first}, {first + count - 1}) AS g(id)"

    def create(self):
        modes = ", ".join(f"'write.{verb}.mode' = 'merge-on-read'" for verb in ("delete", "update", "merge"))
        tidy = "'write.metadata.delete-after-commit.enabled' = true, 'write.metadata.previous-versions-max' = 3"
        merging = "'commit.manifest.min-count-to-merge' = 4"
        return (
            f"CREATE TABLE a PARTITIONED BY (bucket(2, id)) TBLPROPERTIES ({merging}) AS {self.new_rows()}; "
            f"CREATE TABLE b TBLPROPERTIES ({modes}, {tidy}, {merging}, 'format-version' = 3) AS {self.new_rows()}"
        )

    def draw(self, tables):
        """A table, a kind of statement, and its SQL."""
        name = self.chance.choice("ab")
        partner = {"a": "b", "b": "a"}[name] if self.lake.has_catalog_db else name  # a folder commits one table
        some = f"id % 5 = {self.chance.randrange(5)}"
        insert = f"INSERT INTO {name} (id, n) {self.new_rows()}"
        expire = f"CALL sys.expire_snapshots('{name}', older_than => {FAR_AHEAD}, retain_last => 2)"
        if len(tables[name].history) > MOST_SNAPSHOTS:
            return name, "expire", expire
        has_extra, has_tag = "extra" in tables[name].columns, ("mark",) in tables[name].refs
        source = f"SELECT id, n FROM {name} WHERE {some} UNION ALL {self.new_rows()}"
        choices = {
            "insert": insert,
            "overwrite": f"INSERT OVERWRITE {name} (id, n) {self.new_rows()}",
            "delete": f"DELETE FROM {name} WHERE {some}",
            "update": f"UPDATE {name} SET n = n + 1 WHERE {some}",
            "merge": f"MERGE INTO {name} AS t USING ({source}) AS s ON t.id = s.id "
            "WHEN MATCHED THEN UPDATE SET n = -s.n WHEN NOT MATCHED THEN INSERT (id, n) VALUES (s.id, s.n)",
            "transaction": f"BEGIN; {insert}; UPDATE {partner} SET n = n + 1 WHERE {some}; COMMIT",
            "alter": f"ALTER TABLE {name} {'DROP extra' if has_extra else 'ADD extra INT'}, "
            f"{'DROP' if has_tag else 'CREATE'} TAG mark",
            "replace": f"CREATE OR REPLACE TABLE c AS {self.new_rows()}",
            "drop": "DROP TABLE c PURGE" if "c" in tables else f"CREATE TABLE c AS {self.new_rows()}",
            "compact": f"CALL sys.compact('{name}', options => map(['rewrite-all'], ['true']))",
            "rewrite_manifests": f"CALL sys.rewrite_manifests('{name}')",
            "expire": expire,
            "remove_orphans": f"CALL sys.remove_orphan_files('{name}', older_than => {FAR_AHEAD}, force => true)",
            "vacuum": f"VACUUM {name}",
        }
        kind = self.chance.choice([*choices, "transaction"])
        return "c" if kind in ("replace", "drop") else name, kind, choices[kind]


def metadata_files(lake, name):
    folders = [lake.folder / name / "metadata", lake.folder / "default" / name / "metadata"]
    return {file for folder in folders if folder.is_dir() for file in os.listdir(folder) if file.endswith(".json")}


def catalog_change_time(lake, _name):
    return (lake.folder / "catalog.db").stat().st_mtime_ns


def run_and_kill(lake, name, sql, seconds, chance):
    """Tells whether the process died before it had answered.

    The commit is a small part of a statement's time, so some of the kills wait for a sign of it.
    """
    statements = split_statements(sql)
    command = [client.program(), "--format", "json", *lake.arguments]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, cwd=lake.folder.parent, env=client.environment(), text=True, **pipes) as process:
        try:
            for statement in [*lake.opening, "SELECT 1"]:
                print(f"{statement};", file=process.stdin, flush=True)
                assert process.stdout.readline().startswith('{"columns"')
            sign = chance.choice([None, metadata_files, catalog_change_time if lake.has_catalog_db else None])
            before, deadline = sign and sign(lake, name), time.monotonic() + 2 * seconds
            print(f"{sql};", file=process.stdin, flush=True)
            if sign:
                while sign(lake, name) == before and time.monotonic() < deadline:
                    time.sleep(0.0001)
                seconds = min(seconds, 0.004) * chance.random()
            time.sleep(chance.uniform(0, seconds))
        finally:
            process.kill()
        answers, errors = process.stdout.read(), process.stderr.read()
    assert process.returncode == -signal.SIGKILL, answers + errors
    return answers.count("\n") < len(statements)


def is_partly_vacuumed(found, old, new):
    """VACUUM makes up to two commits."""
    return found.rows == old.rows and len(old.history) < len(found.history) and found.history == new.history[:-1]


def kill_one(lake, statements, old, chance):
    """Gives the outcome, and the tables after one more write."""
    name, kind, sql = statements.draw(old)
    backup = shutil.copytree(lake.folder, lake.folder.with_name("backup"))
    with open_session(lake) as session:
        seconds = sum(session.execute_one(statement).seconds for statement in split_statements(sql))
    new = read_tables(lake)
    shutil.rmtree(lake.folder)
    backup.rename(lake.folder)

    was_running = run_and_kill(lake, name, sql, seconds, chance)
    # Whoever opens the catalog first has to undo what SQLite had half done.
    if chance.random() < 0.5:
        found, pyiceberg_rows = read_tables(lake), read_with_pyiceberg(lake, name)
    else:
        pyiceberg_rows, found = read_with_pyiceberg(lake, name), read_tables(lake)
    assert pyiceberg_rows == (found[name].rows if name in found else None), sql
    if old == new == found:
        outcome = "same"
    elif kind == "vacuum" and was_running and is_partly_vacuumed(found[name], old[name], new[name]):
        outcome = "between"
    else:
        assert found == new or (was_running and found == old), sql
        outcome = "new" if found == new else "old"

    with open_session(lake) as session:
        rows = statements.new_rows(3)
        session.execute(f"INSERT INTO {name} (id, n) {rows}" if name in found else f"CREATE TABLE {name} AS {rows}")
        written = read_table(session, name)
    assert written.rows[:-3] == (found[name].rows if name in found else [])
    assert len(written.rows) >= 3
    return outcome if was_running else "late", found | {name: written}


@pytest.mark.parametrize("kill_count", [5, pytest.param(100, marks=pytest.mark.slow)])
@pytest.mark.parametrize("kind", [SqliteLake, DirectoryLake])
def test_a_killed_writer_leaves_the_old_state_or_the_new(kind, kill_count, tmp_path, record_property):
    """A kill that comes after the answer is checked too, but does not count."""
    lake, chance = kind(tmp_path / "lake"), random.Random(kill_count)
    lake.folder.mkdir()
    statements = Statements(lake, chance)
    with open_session(lake) as session:
        session.execute(statements.create())
    tables, outcomes = read_tables(lake), Counter()
    while outcomes.total() - outcomes["late"] < kill_count or not (outcomes["old"] and outcomes["new"]):
        assert outcomes.total() < ROUNDS_FOR_A_KILL * kill_count, f"too few kills land in time: {outcomes}"
        outcome, tables = kill_one(lake, statements, tables, chance)
        outcomes[outcome] += 1
    for name, count in outcomes.items():
        record_property(name, count)
