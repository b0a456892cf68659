"""Queries that must read every manifest of a table, and then no data file or a few."""

import json
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from bench import generated, remote
from bench.engines import SKUA
from bench.lineup import Entrant, Lineup
from bench.ratios import over
from bench.suite import Query, Suite
from harness.many_manifests import METADATA_FILE, NO_FILE_FILTER, REAL_FILES_FILTER, Shape, write_table
from harness.minio import Access, Bucket
from harness.sql import quote_text

FILES_PER_MANIFEST = 100
LOCAL_MANIFESTS = 1000
REMOTE_MANIFESTS = [30, 1000]
_COLUMNS = ["id", "account", "city"]
_PEERS = ["duckdb-iceberg", "clickhouse", "pyiceberg"]


def _shape(manifests: int, scale: float) -> Shape:
    return Shape(max(1, round(manifests * scale)), FILES_PER_MANIFEST)


def _clickhouse_source(location: str, access: Access | None) -> str:
    """Like the others it is told the metadata file, which saves it a listing."""
    told = f"SETTINGS iceberg_metadata_file_path = {quote_text(METADATA_FILE)}"
    if not access:
        return f"icebergLocal({quote_text(location)}, {told})"
    arguments = [f"{access.endpoint}/{location.removeprefix('s3://')}", access.key_id, access.secret]
    return f"icebergS3({', '.join(map(quote_text, arguments))}, {told})"


def _queries(location: str, shape: Shape, access: Access | None = None) -> Iterator[Query]:
    """Each is named for the number of manifests, and for how many data files it reads."""
    metadata = f"{location}/{METADATA_FILE}"
    select = f"SELECT {', '.join(_COLUMNS)} FROM"
    for files, condition, rows in [("none", NO_FILE_FILTER, []), ("few", REAL_FILES_FILTER, shape.real_rows(_COLUMNS))]:
        sql = f"{select} iceberg_scan({quote_text(metadata)}) WHERE {condition}"
        dialects = {
            "clickhouse": f"{select} {_clickhouse_source(location, access)} WHERE {condition}",
            "pyiceberg": json.dumps({"metadata": metadata, "filter": condition, "columns": _COLUMNS}),
        }
        yield Query(f"{shape.manifests}-{files}", sql, sql, dialects=dialects, expected=rows)


@contextmanager
def stage_local(scale: float, seed: int) -> Iterator[Lineup]:
    """The scale multiplies the number of manifests."""
    shape = _shape(LOCAL_MANIFESTS, scale)
    folder = generated(f"manifests-{shape.manifests}", lambda out: write_table(out, shape))
    title = f"Planning {shape.manifests * shape.files_per_manifest:,} files on local disk, cold"
    suite = Suite(title, None, None, {}, list(_queries(str(folder), shape)))
    entrants = {SKUA: Entrant(SKUA, suite, cold=True), "skua-warm": Entrant(SKUA, suite)}
    entrants |= {peer: Entrant(peer, suite, cold=True) for peer in _PEERS}
    yield Lineup(entrants, [over(peer, SKUA) for peer in _PEERS])


def _upload(bucket: Bucket, shapes: Sequence[Shape]) -> None:
    for shape in shapes:
        with tempfile.TemporaryDirectory() as folder:
            write_table(Path(folder), shape, bucket.url(str(shape.manifests)))
            bucket.put_folder(str(shape.manifests), Path(folder))


@contextmanager
def stage_remote(scale: float, seed: int) -> Iterator[Lineup]:
    """The scale multiplies the numbers of manifests."""
    shapes = list(dict.fromkeys(_shape(manifests, scale) for manifests in REMOTE_MANIFESTS))
    with remote.serve(f"manifests-s3-{scale:g}", lambda _, bucket: _upload(bucket, shapes)) as s3:
        queries = [
            query
            for shape in shapes
            for query in _queries(f"s3://{remote.BUCKET}/{shape.manifests}", shape, s3.delayed)
        ]
        suite = Suite(f"Planning on {remote.DESCRIPTION}, cold", None, None, {}, queries, access=s3.delayed)
        entrants = {
            SKUA: Entrant(SKUA, suite, cold=True),
            "skua-serial": Entrant(SKUA, suite, cold=True, settings={"manifest_parallelism": 1}),
        }
        entrants |= {peer: Entrant(peer, suite, cold=True, threads=remote.peer_threads(peer)) for peer in _PEERS}
        yield Lineup(entrants, [over(peer, SKUA) for peer in _PEERS], s3.proxy)
