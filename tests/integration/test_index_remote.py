"""File indexes on S3, and under writers that run side by side."""

import itertools
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.faults import LoseReply, Respond, Stall
from tests.support.indexes import (
    BITMAP,
    BLOOM,
    REWRITE,
    arrow_keys,
    create,
    files_opened,
    fill,
    insert,
    listed,
    lookup,
    unindexed,
)
from tests.support.maintenance import EVERYTHING
from tests.support.writable import open_writable

POINTER = "_skua/current"
DENIED = Respond(403, b"<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>")


@pytest.fixture
def tables(request):
    return open_writable(request, "sqlite-s3")


def cold_requests(tables, proxy, number):
    """Those of a new process, beyond the table's own metadata."""
    skua = tables.connect()
    proxy.clear_log()
    assert skua.rows(lookup(number)) == [(number,)]
    return [request for request in proxy.requests() if "/metadata/" not in request.path]


@pytest.mark.parametrize("properties", [BLOOM, BITMAP], ids=["bloom-filter", "bitmap"])
def test_a_cold_lookup_takes_few_requests(tables, proxy, properties):
    skua = tables.connect()
    skua.execute(f"{create({'a': 'b'}, 'PARTITIONED BY (truncate(1000, id))')}; {insert(0, 200000)}")
    skua.execute(f"ALTER TABLE t SET ({listed(properties)}); {REWRITE}")
    requests = cold_requests(tables, proxy, 123456)
    assert len(requests) <= 20
    assert len([request for request in requests if "/_skua/" in request.path]) == 3


def test_a_cold_lookup_takes_few_requests_after_200_appends(tables, proxy):
    fill(tables.connect(), BLOOM, files=200, rows=300)
    for number in (5, 30005, 59995):
        assert len(cold_requests(tables, proxy, number)) <= 20


def test_positions_are_right_where_row_groups_arrive_out_of_order(tables, proxy):
    skua = tables.connect()
    skua.execute(f"{create({'write.parquet.row-group-size-bytes': '200000'})}; {insert(0, 200000)}")
    proxy.inject(Stall(0.05), "GET", r"\.parquet", rate=0.4)
    skua.execute(f"ALTER TABLE t SET ({listed(BITMAP)}); {REWRITE}")
    proxy.clear_faults()
    for number in range(7, 200000, 19997):
        assert skua.rows(lookup(number)) == [(number,)]
        assert skua.totals(lookup(number))["rows_skipped_by_index"] > 0


def test_a_bucket_that_can_only_be_read(s3_warehouse, connect_s3, proxy, minio):
    appends = [arrow_keys(range(start, start + 1000)) for start in (0, 1000, 2000)]
    s3_warehouse.create("t", *appends, properties=BLOOM)
    proxy.inject(DENIED, "PUT", "/warehouse/")
    skua = connect_s3(s3_warehouse.path)
    error = skua.error(REWRITE)
    assert (error.sqlstate, "index_location" in error.hint) == ("42501", True)
    skua.execute(f"SET index_location = '{minio.bucket(f'indexes-{time.time_ns()}').url('all')}'; {REWRITE}")
    assert files_opened(skua, 5) == 1


def test_indexes_out_of_reach_mean_a_scan(tables, proxy):
    fill(tables.connect(), BLOOM)
    for path in (r"\.pack", r"\.manifest", POINTER):
        proxy.inject(DENIED, "GET", path)
        skua = tables.connect()
        assert files_opened(skua, 5) == 4
        assert skua.totals(lookup(5))["indexes_unusable"] >= 1


@pytest.mark.parametrize(
    ("fault", "method", "path"),
    [(DENIED, "GET", r"\.parquet"), (DENIED, "PUT", "_skua"), (DENIED, "PUT", POINTER), (Stall(60), "PUT", POINTER)],
    ids=["reading", "writing", "pointing", "timeout"],
)
def test_a_committed_write_succeeds_whatever_its_indexes_meet(tables, proxy, fault, method, path):
    skua = tables.connect()
    fill(skua, BLOOM, files=1)
    proxy.inject(fault, method, path)
    writer = tables.connect(statement_timeout="5s") if isinstance(fault, Stall) else skua
    assert writer.rows(insert(1000)) == []
    proxy.clear_faults()
    assert (files_opened(skua, 5), files_opened(skua, 1005)) == (2, 1)
    assert (skua.rows(REWRITE)[0][0], files_opened(skua, 5)) == (1, 1)


@pytest.mark.parametrize("earlier", [0, 1], ids=["created", "replaced"])
def test_a_pointer_whose_reply_is_lost_while_others_build_on_it(tables, proxy, earlier):
    """The writer's second try is held up, so that it finds neither the old pointer nor its own."""
    slow, other = tables.connect(), tables.connect()
    fill(other, BLOOM, files=earlier, rows=20000)
    proxy.clear_log()
    proxy.inject(Stall(2), "PUT", POINTER, nth=2)
    proxy.inject(LoseReply(), "PUT", POINTER, nth=1)
    with ThreadPoolExecutor() as pool:
        written = pool.submit(slow.execute, insert(100000, 5000))
        while len(proxy.requests("PUT", POINTER)) < 2 and not written.done():
            time.sleep(0.01)
        other.execute(f"{insert(200000, 300)}; {insert(300000, 300)}")
        written.result()
    assert (unindexed(other), files_opened(other, 200005), files_opened(other, 100005)) == (0, 1, 1)
    assert other.totals(lookup(100005))["indexes_unusable"] == 0
    assert other.rows(REWRITE) == [(0, 0, 0, 0)]


@pytest.mark.parametrize("catalog", ["sqlite", "folder", "sqlite-s3", "sqlite-s3 with lost replies"])
def test_writers_side_by_side_lose_no_index(request, catalog):
    """Maintenance runs all the while."""
    writers, appends = 5, 6
    tables = open_writable(request, catalog.split()[0])
    skua = tables.connect()
    skua.execute(create(BLOOM | {"file-index.bitmap.columns": "id"}))
    if "lost" in catalog:
        request.getfixturevalue("proxy").inject(LoseReply(), "PUT", POINTER, rate=0.4)

    def write(session, writer):
        for append in range(appends):
            session.execute(insert((writer * appends + append) * 1000, 1000 if append % 2 else 30))

    with ThreadPoolExecutor(writers) as pool:
        running = [pool.submit(write, tables.connect(), writer) for writer in range(writers)]
        chores = itertools.cycle(["CALL sys.expire_snapshots('t')", "CALL sys.remove_orphan_files('t')"])
        while not all(each.done() for each in running):
            skua.execute(next(chores))
        for each in running:
            each.result()
    assert skua.value('SELECT count(*) FROM "t$file_indexes"') == 2 * writers * appends
    assert skua.rows(REWRITE) == [(0, 0, 0, 0)]
    skua.execute(f"CALL sys.remove_orphan_files('t', {EVERYTHING}, force => true)")
    assert (skua.rows(REWRITE), files_opened(skua, 5)) == ([(0, 0, 0, 0)], 1)
