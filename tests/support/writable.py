"""An empty catalog of each kind that can be written, with its tables on local disk or in MinIO."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pytest
from pyiceberg.catalog import Catalog
from pyiceberg.table import StaticTable, Table

from harness.client import Session
from tests.support.attaching import attach

KINDS = ["sqlite", "sqlite-s3", "rest", "rest-s3", "folder", "folder-s3"]


@dataclass
class Writable:
    """Sessions start in the empty schema `s`. `catalog` is PyIceberg's, which has none for a folder."""

    kind: str
    connect: Callable[..., Session]
    files: Callable[[], list[str]]
    catalog: Catalog | None
    root: str
    storage: dict[str, str]

    def table(self, name: str) -> Table:
        if self.catalog:
            return self.catalog.load_table(f"s.{name}")
        names = [file for file in self.files() if f"s/{name}/metadata/v" in file and file.endswith(".json")]
        newest = max((Path(file).name for file in names), key=lambda file: int(file[1:].split(".")[0]))
        return StaticTable.from_metadata(f"{self.root}/s/{name}/metadata/{newest}", self.storage)

    def ids(self, name: str) -> list[int]:
        return sorted(self.table(name).scan().to_arrow()["id"].to_pylist())


def open_writable(request: pytest.FixtureRequest, kind: str) -> Writable:
    fixture = request.getfixturevalue
    family, _, on_s3 = kind.partition("-")
    bucket = fixture("bucket") if on_s3 else None
    start = fixture("connect_s3" if on_s3 else "connect")
    folder: Path = fixture("tmp_path") / "tables"
    root = bucket.url("tables") if bucket else f"file://{folder}"
    catalog = warehouse = None
    if family == "sqlite":
        owner = fixture("s3_warehouse" if on_s3 else "warehouse")
        catalog, folder = owner.catalog, owner.path
        warehouse, opening, name = folder, "SELECT 1", "lake"
    elif family == "rest":
        owner = fixture("s3_rest" if on_s3 else "rest")
        catalog, folder = owner.catalog, owner.path
        opening, name = attach(owner.url), "prod"
    else:
        folder.mkdir()
        if bucket:
            bucket.put("tables/README", b"")
        opening, name = attach(root), "prod"
    place = f" LOCATION '{root}'" if kind == "sqlite-s3" else ""
    start(warehouse).execute(f"{opening}; CREATE SCHEMA {name}.s{place}")

    def connect(**settings: object) -> Session:
        session: Session = start(warehouse, **settings)
        session.execute(f"{opening}; USE {name}.s")
        return session

    def files() -> list[str]:
        found = bucket.keys() if bucket else [str(file) for file in folder.rglob("*") if file.is_file()]
        return sorted(file for file in found if "/metadata/" in file or "/data/" in file)

    return Writable(kind, connect, files, catalog, root, bucket.access.pyiceberg() if bucket else {})
