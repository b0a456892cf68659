"""Planning on object storage takes a few round trips, and a warm query hardly any."""

import collections
import subprocess

import pyarrow as pa
import pytest

from harness import client
from harness.faults import CutBody, Gather, Respond, Stall
from harness.many_manifests import NO_FILE_FILTER, REAL_FILES_FILTER, Shape, write_table
from tests.support import assert_same_rows

SHAPE = Shape(manifests=30, files_per_manifest=20)
MANIFESTS = r"-m0\.avro$"


@pytest.fixture
def table(tmp_path, bucket):
    metadata_file = write_table(tmp_path / "t", SHAPE, bucket.url("t"))
    bucket.put_folder("t", tmp_path / "t")
    return f"iceberg_scan('{metadata_file}')"


@pytest.fixture
def crowd(minio, proxy):
    """Runs tests/programs/crowd.c, and gives each connection's outcomes."""

    def run(sql, connections, cancelled=0, rounds=1, span_us=0):
        arguments = [sql, *map(str, (connections, cancelled, rounds, span_us))]
        done = subprocess.run(
            [client.program().parent.parent / "programs/crowd", *arguments],
            env=client.environment() | minio.access.through(proxy.endpoint).environment(),
            capture_output=True,
            text=True,
            timeout=client.DEFAULT_TIMEOUT_SECONDS,
            check=False,
        )
        assert (done.returncode, done.stderr) == (0, "")
        outcomes = collections.defaultdict(list)
        for line in done.stdout.splitlines():
            connection, outcome = line.split()[:2]
            outcomes[int(connection)].append(outcome)
        return [outcomes[connection] for connection in range(connections)]

    return run


@pytest.mark.parametrize("parallelism", [1, 8, 64])
def test_manifests_are_fetched_at_once(table, proxy, connect_s3, parallelism):
    at_once = min(parallelism, SHAPE.manifests)
    proxy.set_latency(0.01)
    proxy.inject(Gather(at_once), path=MANIFESTS)
    skua = connect_s3(manifest_parallelism=parallelism, statement_timeout="30s")
    assert skua.rows(f"SELECT id FROM {table} WHERE {NO_FILE_FILTER}") == []
    assert [request.method for request in proxy.first_tries()] == ["GET"] * (2 + SHAPE.manifests)
    second_tries = len(proxy.requests()) - len(proxy.first_tries())
    assert at_once <= proxy.peak_concurrency() <= at_once + second_tries


def test_the_wait_for_manifests_is_counted(table, proxy, connect_s3):
    proxy.set_latency(0.1)
    totals = connect_s3().totals(f"SELECT id FROM {table} WHERE {NO_FILE_FILTER}")
    assert (totals["manifests_read"], totals["files_scanned"]) == (SHAPE.manifests, 0)
    assert totals["manifest_wait_us"] >= 100_000


def test_the_optimizers_wait_for_manifests_is_counted(s3_warehouse, proxy, connect_s3):
    for name in "abc":
        s3_warehouse.create(name, pa.table({"k": [1]}))
    proxy.inject(Stall(0.4), path=MANIFESTS)
    totals = connect_s3(s3_warehouse.path).totals("SELECT * FROM a JOIN b USING (k) JOIN c USING (k)")
    assert totals["manifest_wait_us"] >= 300_000


@pytest.mark.parametrize("settings", [{}, {"manifest_parallelism": 1}, {"threads": 4}, {"reference_mode": True}])
def test_rows_do_not_depend_on_the_order_of_arrival(s3_warehouse, proxy, connect_s3, settings):
    s3_warehouse.create("t", *(pa.table({"a": [n]}) for n in range(8)))
    expected = connect_s3(s3_warehouse.path, manifest_parallelism=1, threads=1).rows("SELECT a FROM t")
    assert sorted(expected) == [(n,) for n in range(8)]
    proxy.inject(Stall(0.1), path=r"\.(avro|parquet)$", rate=0.4, seed=3)
    assert connect_s3(s3_warehouse.path, **settings).rows("SELECT a FROM t") == expected


def test_scanning_starts_before_the_last_manifest_arrives(table, proxy, connect_s3):
    proxy.inject(Stall(60), path=MANIFESTS, nth=range(25, 1000))
    skua = connect_s3(statement_timeout="30s")
    # A volatile filter keeps the limit from the scan, which would else not even ask for the last manifests.
    assert skua.rows(f"SELECT account > 0 FROM {table} WHERE {REAL_FILES_FILTER} AND random() < 2 LIMIT 1") == [(True,)]
    assert any(request.status is None for request in proxy.requests(path=MANIFESTS))


def test_other_columns_need_no_second_fetch(table, proxy, connect_s3):
    skua = connect_s3()
    assert skua.rows(f"SELECT id FROM {table} WHERE {NO_FILE_FILTER}") == []
    proxy.clear_log()
    rows = skua.rows(f"SELECT id, city FROM {table} WHERE {REAL_FILES_FILTER} AND quantity >= 0")
    assert_same_rows(rows, SHAPE.real_rows(["id", "city"]))
    assert proxy.requests(path=MANIFESTS) == []


def test_a_warm_query_asks_once_and_sees_an_outside_commit(s3_warehouse, bucket, proxy, connect_s3):
    table = s3_warehouse.create("t", pa.table({"a": [1]}))
    folder = table.location().removeprefix(bucket.url())

    def publish(version):
        current = bucket.get(table.metadata_location.removeprefix(bucket.url()))
        bucket.put(f"{folder}/metadata/v{version}.metadata.json", current)

    publish(1)
    bucket.put(f"{folder}/metadata/version-hint.text", b"1")
    skua = connect_s3(s3_warehouse.path)
    queries = ["SELECT sum(a) FROM t", f"SELECT sum(a) FROM iceberg_scan('{table.location()}')"]
    assert [skua.value(sql) for sql in queries] == [1, 1]
    assert [skua.totals(sql)["requests"] for sql in queries] == [0, 1]
    table.append(pa.table({"a": [2]}))
    publish(2)
    proxy.clear_log()
    assert [skua.value(sql) for sql in queries] == [3, 3]
    assert len(proxy.requests(path=r"\.avro$")) == 2  # the new list, and the new manifest
    publish(3)
    bucket.put(f"{folder}/metadata/version-hint.text", b"")
    assert [skua.totals(queries[1])["requests"] for _ in range(2)][1] == 2


@pytest.mark.parametrize("source", ["{}", "iceberg_scan('{}')", "view"])
def test_the_tables_of_a_query_open_at_once(s3_warehouse, proxy, connect_s3, source):
    tables = {name: s3_warehouse.create(name, pa.table({"k": [1, 2]})) for name in "abcd"}
    skua = connect_s3(s3_warehouse.path, metadata_cache_enabled=False, statement_timeout="30s")
    a, b, c, d = (source.format(name if source == "{}" else t.metadata_location) for name, t in tables.items())
    if source == "view":
        for name in tables:
            skua.execute(f"CREATE TEMPORARY VIEW v{name} AS SELECT * FROM {name}")
        a, b, c, d = (f"v{name}" for name in tables)
        proxy.clear_log()
    kinds = [r"metadata\.json$", r"snap-.*\.avro$", MANIFESTS]
    for kind in kinds:
        proxy.inject(Gather(4), path=kind)
    sql = f"WITH x AS (SELECT k FROM {a}) SELECT count(*) FROM x JOIN {b} y ON x.k = y.k JOIN {c} z ON y.k = z.k"
    assert skua.value(f"{sql} WHERE x.k IN (SELECT k FROM {d})") == 2
    for kind in kinds:
        requests = proxy.first_tries(path=kind)
        assert len(requests) == 4
        assert max(request.started for request in requests) < min(request.ended for request in requests)


def test_of_tables_that_do_not_open_the_first_named_gives_the_error(s3_warehouse, bucket, proxy, connect_s3):
    s3_warehouse.create("t", pa.table({"k": [1]}))
    proxy.inject(Stall(0.3), path="first")
    sql = f"SELECT * FROM t, '{bucket.url('first.parquet')}', '{bucket.url('second.parquet')}', absent"
    assert "first.parquet" in connect_s3(s3_warehouse.path).error(sql).message
    assert len(proxy.first_tries(path="first")) == 1


def test_identical_cold_queries_fetch_each_manifest_once(table, proxy, crowd):
    proxy.set_latency(0.05)
    assert crowd(f"SELECT count(-id) FROM {table} WHERE {REAL_FILES_FILTER}", 16) == [["20"]] * 16
    fetched = collections.Counter(request.path for request in proxy.first_tries(path=r"\.(avro|parquet)$"))
    assert sorted(fetched.values()) == [1] * (SHAPE.manifests + 1 + len(SHAPE.real_files()))


@pytest.mark.parametrize("cancelled", [3, 6])
def test_cancelling_in_mid_planning_harms_no_other_query(table, proxy, crowd, cancelled):
    proxy.set_latency(0.02)
    twin = table.replace("')", "', allow_moved_paths => true)")
    ids = f"SELECT id FROM {twin} WHERE {REAL_FILES_FILTER}"
    sql = f"SELECT count(*) FROM {table} WHERE {REAL_FILES_FILTER} AND id IN ({ids})"
    outcomes = crowd(sql, 6, cancelled, rounds=12, span_us=150_000)
    assert outcomes[cancelled:] == [["20"] * 12] * (6 - cancelled)
    seen = collections.Counter(outcome for each in outcomes[:cancelled] for outcome in each)
    assert seen["57014"] > 0
    assert seen["57014"] + seen["20"] == 12 * cancelled


def test_a_timeout_abandons_stalled_manifests(table, proxy, connect_s3):
    skua, sql = connect_s3(statement_timeout="300ms"), f"SELECT count(-id) FROM {table} WHERE {REAL_FILES_FILTER}"
    proxy.inject(Stall(600), path=MANIFESTS)
    assert skua.error(sql).sqlstate == "57014"
    proxy.clear_faults()
    skua.execute("RESET statement_timeout")
    assert skua.value(sql) == 20


def test_a_manifest_that_is_refused_fails_the_query_and_is_not_remembered(table, proxy, connect_s3):
    skua, sql = connect_s3(), f"SELECT count(-id) FROM {table} WHERE {REAL_FILES_FILTER}"
    proxy.inject(Respond(403, b"<Error><Code>AccessDenied</Code></Error>"), path=MANIFESTS, nth=7)
    assert ".avro" in skua.error(sql).message
    assert skua.value(sql) == 20


def test_planning_survives_faults(table, proxy, connect_s3):
    proxy.inject(Respond(503), rate=0.05, seed=1)
    proxy.inject(CutBody(), rate=0.05, seed=2)
    skua = connect_s3(metadata_cache_enabled=False)
    for _ in range(5):
        assert_same_rows(skua.rows(f"SELECT id FROM {table} WHERE {REAL_FILES_FILTER}"), SHAPE.real_rows(["id"]))
    assert {type(request.fault) for request in proxy.requests()} >= {Respond, CutBody}
