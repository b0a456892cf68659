"""Sixteen processes write one table while replies get lost. Each acknowledged change must be there exactly once."""

import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest
from pyiceberg.table import StaticTable

from harness.faults import LoseReply, Reset, Respond
from harness.proxy import Proxy
from tests.integration.rival_writers import FIRST_COUNTERS, NOBODY, UNKNOWN_OUTCOME, PyIcebergWriter, SkuaWriter
from tests.support.attaching import attach

WRITER_COUNT = 16
PYICEBERG_COUNT = 2
ROUNDS_BETWEEN_MEETINGS = 3
FULL_ROUNDS = 9
REFUSALS = (UNKNOWN_OUTCOME, "42501")
COPY, MERGE = "copy-on-write", "merge-on-read"


def sizes(quick_mode):
    full = [pytest.param(mode, FULL_ROUNDS, marks=pytest.mark.slow) for mode in (COPY, MERGE)]
    return pytest.mark.parametrize(("write_mode", "rounds"), [(quick_mode, 3), *full])


class Race:
    def __init__(self, auditor, write_mode, version=2):
        self.auditor, self._auditor_lock = auditor, threading.Lock()
        self.writers = []
        modes = ", ".join(f"'write.{verb}.mode' = '{write_mode}'" for verb in ("delete", "update", "merge"))
        auditor.execute(
            "CREATE TABLE t (id BIGINT, owner INT, n BIGINT) PARTITIONED BY (bucket(2, id)) "
            f"TBLPROPERTIES ({modes}, 'format-version' = {version}, 'commit.manifest.min-count-to-merge' = 8)"
        )
        auditor.execute(f"INSERT INTO t VALUES {', '.join(str((key, NOBODY, 0)) for key in FIRST_COUNTERS)}")

    def _read_own(self, number):
        with self._auditor_lock:
            return self.auditor.rows(f"SELECT id, n FROM t WHERE owner = {number} ORDER BY id")

    def run(self, rounds, open_session, refusals=(), pyiceberg=None):
        with ExitStack() as processes, ThreadPoolExecutor(WRITER_COUNT) as pool:
            for number in range(WRITER_COUNT):
                if pyiceberg and number < PYICEBERG_COUNT:
                    self.writers.append(processes.enter_context(closing(PyIcebergWriter(number, pyiceberg))))
                else:
                    self.writers.append(SkuaWriter(number, open_session(), self._read_own, refusals))
            for writer in self.writers:
                writer.get_ready()
            # Without meetings, PyIceberg would lose every race and commit only after the others had finished.
            for first in range(0, rounds, ROUNDS_BETWEEN_MEETINGS):
                numbers = range(first, first + ROUNDS_BETWEEN_MEETINGS)
                for future in [pool.submit(_write, writer, numbers) for writer in self.writers]:
                    future.result()

    def check(self, pyiceberg_table, record_property):
        counters = Counter(dict.fromkeys(FIRST_COUNTERS, 0))
        for writer in self.writers:
            counters.update(writer.increments)
        owned = [(key, writer.number, n) for writer in self.writers for key, n in writer.rows.items()]
        promised = sorted([*owned, *((key, NOBODY, n) for key, n in counters.items())])
        assert self.auditor.rows("SELECT * FROM t ORDER BY id") == promised
        assert sorted(tuple(row.values()) for row in pyiceberg_table.scan().to_arrow().to_pylist()) == promised
        for snapshot in pyiceberg_table.snapshots():
            duplicates = f"SELECT count(id) - count(DISTINCT id) FROM t FOR VERSION AS OF {snapshot.snapshot_id}"
            assert self.auditor.value(duplicates) == 0
        counts = sum((writer.counts for writer in self.writers), Counter(rows=len(owned), increments=counters.total()))
        for name, count in counts.items():
            record_property(name, count)
        assert counts["acknowledged"] >= WRITER_COUNT
        assert counts["increments"] > 0


def _write(writer, round_numbers):
    for number in round_numbers:
        writer.write(number)


def disturb(proxy, commit_method, commit_path, look_path):
    """A look that is refused after a lost reply leaves the outcome unknown."""
    proxy.inject(LoseReply(), commit_method, commit_path, rate=0.25)
    proxy.inject(Reset(), commit_method, commit_path, rate=0.05)
    proxy.inject(Respond(403, b""), "GET", look_path, rate=0.02)


def check_replies_were_lost(proxy, record_property):
    lost = [request for request in proxy.requests() if request.fault == LoseReply()]
    landed = sum(request.status == 200 for request in lost)
    record_property("lost replies", len(lost))
    record_property("lost replies of commits that landed", landed)
    assert landed > 0


def attached(session, location):
    session.execute(f"{attach(location)}; USE prod.default")
    return session


@sizes(MERGE)
def test_on_the_sqlite_catalog(write_mode, rounds, warehouse, connect, record_property):
    race = Race(connect(warehouse.path), write_mode)
    properties = {"uri": f"sqlite:///{warehouse.path}/catalog.db?timeout=60"}
    race.run(rounds, lambda: connect(warehouse.path), pyiceberg=properties)
    race.check(warehouse.catalog.load_table("default.t"), record_property)


@sizes(COPY)
def test_row_ids_stay_unique(write_mode, rounds, warehouse, connect, record_property):
    """PyIceberg does not write format version 3."""
    race = Race(connect(warehouse.path), write_mode, version=3)
    race.run(rounds, lambda: connect(warehouse.path))
    table = warehouse.catalog.load_table("default.t")
    race.check(table, record_property)
    pairs = set()
    for snapshot in table.snapshots():
        pairs.update(race.auditor.rows(f"SELECT id, _row_id FROM t FOR VERSION AS OF {snapshot.snapshot_id}"))
    assert len({key for key, _ in pairs}) == len({row_id for _, row_id in pairs}) == len(pairs)


@sizes(COPY)
def test_on_a_rest_catalog(write_mode, rounds, rest, connect, record_property):
    race = Race(attached(connect(), rest.url), write_mode)
    with Proxy(rest.url) as proxy:
        disturb(proxy, "POST", "/tables/t", "/tables/t")
        race.run(rounds, lambda: attached(connect(), proxy.endpoint), REFUSALS, {"uri": rest.url})
        check_replies_were_lost(proxy, record_property)
    race.check(rest.catalog.load_table("default.t"), record_property)


@sizes(MERGE)
def test_on_a_directory_table_in_s3(write_mode, rounds, bucket, proxy, connect, connect_s3, record_property):
    """PyIceberg has no catalog of this kind, so it only reads."""
    bucket.put("lake/README", b"")
    race = Race(attached(connect(env=bucket.access.environment()), bucket.url("lake")), write_mode)
    disturb(proxy, "PUT", r"\.metadata\.json", r"\.metadata\.json")
    race.run(rounds, lambda: attached(connect_s3(), bucket.url("lake")), REFUSALS)
    check_replies_were_lost(proxy, record_property)
    versions = [key for key in bucket.keys("lake/") if key.endswith(".metadata.json")]
    newest = max(versions, key=lambda key: (len(key), key))
    race.check(StaticTable.from_metadata(bucket.url(newest), bucket.access.pyiceberg()), record_property)
