"""Object storage as a benchmark meets it: MinIO, behind a proxy that delays every request."""

import fcntl
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from pyiceberg.manifest import DATA_FILE_TYPE, DataFile
from pyiceberg.table import Table

from bench import generated
from harness.minio import Access, Bucket, Minio
from harness.proxy import Proxy, proxy_process
from harness.warehouse import open_catalog

BUCKET = "bench"
LATENCY_SECONDS = 0.05
DUCKDB_THREADS = 32
DESCRIPTION = f"S3 with {LATENCY_SECONDS * 1000:g} ms a request"


@dataclass(frozen=True)
class Remote:
    folder: Path
    direct: Access  # for preparations
    delayed: Access
    proxy: Proxy


@contextmanager
def serve(name: str, upload: Callable[[Path, Bucket], None]) -> Iterator[Remote]:
    """Serves the named data's bucket. `upload` fills it the first time, and may keep files of its own in the folder."""

    def write(folder: Path) -> None:
        with Minio(folder) as minio:
            upload(folder, minio.bucket(BUCKET))

    folder = generated(name, write)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # two servers must not share a folder
        with Minio(folder) as minio, proxy_process(minio.endpoint, LATENCY_SECONDS) as proxy:
            yield Remote(folder, minio.access, minio.access.through(proxy.endpoint), proxy)


def _copy_files(source: Table, copy: Table, bucket: Bucket) -> None:
    """One commit for all, with the same bytes and metrics."""
    with copy.transaction() as transaction, transaction.update_snapshot().fast_append() as append:
        for task in source.scan().plan_files():
            path = Path(task.file.file_path.removeprefix("file://"))
            url = bucket.put(f"{copy.location().removeprefix(bucket.url())}/data/{path.name}", path)
            fields = {field.name: getattr(task.file, field.name) for field in DATA_FILE_TYPE[2].fields}
            fields["file_path"] = url
            append.append_data_file(DataFile.from_args(**fields))


def upload_tables(source: Path, namespace: str, names: Iterable[str], folder: Path, bucket: Bucket) -> dict[str, str]:
    """Makes `folder` a warehouse whose tables lie in the bucket, and gives the properties that its catalog needs."""
    (folder / "catalog.db").unlink(missing_ok=True)  # of an interrupted upload
    bucket.filesystem.delete_dir_contents(bucket.name)
    storage = {"warehouse": bucket.url("warehouse"), **bucket.access.pyiceberg()}
    with open_catalog(source) as local, open_catalog(folder, **storage) as uploaded:
        uploaded.create_namespace(namespace)
        for name in names:
            table = local.load_table((namespace, name))
            copy = uploaded.create_table((namespace, name), table.schema(), properties=table.properties)
            _copy_files(table, copy, bucket)
    return storage


def peer_threads(peer: str) -> int | None:
    """A thread of DuckDB waits for each of its requests, so its manual advises more threads than cores."""
    return DUCKDB_THREADS if peer.startswith("duckdb") else None
