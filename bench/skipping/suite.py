"""Lookups through indexes, answers from metadata, top-N and a selective join: on local disk, and from cold S3."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from bench import remote
from bench.engines import QUERY_TIMEOUT_SECONDS, SKUA
from bench.lineup import DUCKDB, Entrant, Lineup
from bench.ratios import over
from bench.skipping import data
from bench.suite import Query, Suite
from harness import client
from harness.minio import Access, Bucket
from harness.sql import quote_text
from harness.warehouse import data_files, open_catalog

_UNAIDED = "unaided"
_WITHOUT_AIDS = {"file_index_enabled": False, "runtime_filter_enabled": False}
_APPENDED_COLUMNS = ["id", "user_id", "session", "amount"]
_ROWS_IN_RANGE = 80


def _session(warehouse: Path, access: Access | None = None) -> client.Session:
    return client.Session(warehouse, timeout_seconds=QUERY_TIMEOUT_SECONDS, env=access.environment() if access else {})


def _append_each_file(skua: client.Session, files: Sequence[str]) -> None:
    """Goes on from where an interrupted run has stopped."""
    for path in files[skua.value('SELECT count(*) FROM "appended$snapshots"') :]:
        skua.execute(f"INSERT INTO appended SELECT {', '.join(_APPENDED_COLUMNS)} FROM {quote_text(path)}")


def _index(warehouse: Path, files: Sequence[str], access: Access | None = None, /, **storage: str) -> None:
    """`events` gets its indexes at once, and `appended` from each of its commits."""
    schema = data.events_of_file(0, 0).select(_APPENDED_COLUMNS).schema
    with open_catalog(warehouse, **storage) as catalog:
        catalog.create_table_if_not_exists((data.NAMESPACE, "appended"), schema, properties=data.BLOOM_INDEXES)
    with _session(warehouse, access) as skua:
        skua.execute("CALL sys.rewrite_file_index('events')")
        _append_each_file(skua, files)


def _lookups(scale: float, seed: int) -> Iterator[Query]:
    events = data.events_of_file(scale, (137 + seed) % data.FILES)
    (row,) = events.slice(events.num_rows * 2 // 3, 1).to_pylist()
    for table, prefix in [("events", ""), ("appended", "appended-")]:
        for name, condition in [("number", f"user_id = {row['user_id']}"), ("text", f"session = '{row['session']}'")]:
            sql = f"SELECT id, amount FROM {table} WHERE {condition}"
            yield Query(f"{prefix}{name}", sql, sql, expected=[(row["id"], row["amount"])])


def _other_queries(scale: float, seed: int) -> Iterator[Query]:
    rows = data.row_count(scale)
    code = (4321 + seed) % max(1, rows // data.ROWS_PER_CODE)
    low = data.HIGHEST_SCORE // 3 + seed * 1000
    high = low + data.HIGHEST_SCORE * _ROWS_IN_RANGE // rows - 1
    for name, sql in [
        ("count", "SELECT count(*) FROM events"),
        ("min-max", "SELECT min(id), max(id) FROM events"),
        ("min-max-unsorted", "SELECT min(score), max(score) FROM events"),
        ("bitmap", f"SELECT amount FROM events WHERE code = {code}"),
        ("range", f"SELECT amount FROM events WHERE score BETWEEN {low} AND {high}"),
        ("join", "SELECT count(*), sum(x) FROM events JOIN picks ON id = event_id WHERE kind = 'picked'"),
    ]:
        yield Query(name, sql, sql)
    for name, sql, order in [
        ("top-ids", "SELECT id FROM events ORDER BY id DESC LIMIT 10", ("id",)),
        ("top-rows", "SELECT * FROM events ORDER BY id DESC LIMIT 10", ("id",)),
        ("top-unsorted", "SELECT score, amount FROM events ORDER BY score DESC LIMIT 10", ("score",)),
    ]:
        yield Query(name, sql, sql, order, limit=10)


@contextmanager
def stage_local(scale: float, seed: int) -> Iterator[Lineup]:
    """A second Skua has neither indexes nor join filters."""
    warehouse = data.build(scale)
    _index(warehouse, data_files(warehouse, data.NAMESPACE)["events"])
    title = f"Skipping in {data.row_count(scale):,} rows"
    queries = [*_lookups(scale, seed), *_other_queries(scale, seed)]
    suite = Suite(title, warehouse, None, data_files(warehouse, data.NAMESPACE), queries)
    entrants = {
        SKUA: Entrant(SKUA, suite),
        _UNAIDED: Entrant(SKUA, suite, settings=_WITHOUT_AIDS),
        DUCKDB: Entrant(DUCKDB, suite),
    }
    yield Lineup(entrants, [over(DUCKDB, SKUA), over(_UNAIDED, SKUA)])


def _upload(scale: float, folder: Path, bucket: Bucket) -> None:
    source = data.build(scale)
    storage = remote.upload_tables(source, data.NAMESPACE, ["events"], folder, bucket)
    _index(folder, data_files(source, data.NAMESPACE)["events"], bucket.access, **storage)


@contextmanager
def stage_remote(scale: float, seed: int) -> Iterator[Lineup]:
    """The queries called "metadata" read the table's own metadata and nothing else."""
    with remote.serve(f"skipping-{scale:g}-s3", lambda folder, bucket: _upload(scale, folder, bucket)) as s3:
        queries = list(_lookups(scale, seed))
        for table, name in [("events", "metadata"), ("appended", "appended-metadata")]:
            sql = f"SELECT amount FROM {table} WHERE id < 0"
            queries.append(Query(name, sql, sql, expected=[]))
        title = f"Lookups in {data.row_count(scale):,} rows on {remote.DESCRIPTION}, cold"
        suite = Suite(title, s3.folder, None, {}, queries, access=s3.delayed)
        yield Lineup({SKUA: Entrant(SKUA, suite, cold=True)}, [], s3.proxy)
