"""What the tests of file indexes share. Their usual table has the columns `id` and `key`, a text in no order."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa

from harness.client import Session
from tests.support import assert_same_rows

KINDS = ["bloom-filter", "bitmap", "range-bitmap"]
BLOOM = {"file-index.bloom-filter.columns": "key"}
BITMAP = {"file-index.bitmap.columns": "key"}
IN_FILES = {"file-index.in-manifest-threshold": "0"}
REWRITE = "CALL sys.rewrite_file_index('t')"


def listed(properties: dict[str, str]) -> str:
    return ", ".join(f"'{name}' = '{value}'" for name, value in properties.items())


def create(properties: dict[str, str], clauses: str = "") -> str:
    return f"CREATE TABLE t (id BIGINT, key TEXT) {clauses} TBLPROPERTIES ({listed(properties)})"


def key_of(number: int) -> str:
    return hashlib.md5(str(number).encode()).hexdigest()


def select_keys(start: int, count: int) -> str:
    return f"SELECT n AS id, md5(n::TEXT) AS key FROM range({start}, {start + count}) AS r(n)"


def insert(start: int, count: int = 1000) -> str:
    return f"INSERT INTO t {select_keys(start, count)}"


def fill(session: Session, properties: dict[str, str], files: int = 4, rows: int = 1000) -> None:
    session.execute(create(properties))
    for file in range(files):
        session.execute(insert(file * rows, rows))


def arrow_keys(numbers: Iterable[int]) -> pa.Table:
    numbers = list(numbers)
    return pa.table({"id": pa.array(numbers, pa.int64()), "key": pa.array(map(key_of, numbers), pa.string())})


def lookup(number: int, table: str = "t", column: str = "key") -> str:
    return f"SELECT id FROM {table} WHERE {column} = '{key_of(number)}'"


def files_opened(session: Session, number: int, table: str = "t", column: str = "key") -> int:
    """To find the row of this id, which must be there."""
    sql = lookup(number, table, column)
    assert session.rows(sql) == [(number,)]
    return int(session.totals(sql)["files_scanned"])


def checked_totals(session: Session, reference: Session, sql: str, ordered: bool = False) -> dict[str, Any]:
    assert_same_rows(session.rows(sql), reference.rows(sql), ordered)
    return session.totals(sql)


def unindexed(session: Session, table: str = "t") -> int:
    """How many live data files have no index."""
    files = f'SELECT file_path FROM "{table}$files" WHERE content = 0'
    return len(session.rows(f'{files} EXCEPT SELECT file_path FROM "{table}$file_indexes"'))


def index_folder(root: Path) -> Path:
    (folder,) = root.rglob("_skua*")
    return folder


def packs(root: Path) -> list[Path]:
    return sorted(root.rglob("*.pack"))


def contents(folder: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
