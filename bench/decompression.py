"""The floor under a query's time: what it takes only to decompress every page of the columns that it names."""

import json
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from bench import replace_text, thrift

_SAVED = "decompression.json"
_PASSES = 2
# Fields of Parquet's PageHeader and DataPageHeaderV2
_UNCOMPRESSED_SIZE, _COMPRESSED_SIZE, _V2_HEADER = 2, 3, 8
_DEFINITION_BYTES, _REPETITION_BYTES, _IS_COMPRESSED = 5, 6, 7


@dataclass(frozen=True)
class Page:
    compressed: memoryview
    size_bytes: int


def compressed_pages(chunk: bytes) -> Iterator[Page]:
    """Without what is stored as it is: the levels of a version 2 page, and all of it if it says so."""
    position = 0
    while position < len(chunk):
        header, start = thrift.read_struct(chunk, position)
        position = start + header[_COMPRESSED_SIZE]
        v2 = header.get(_V2_HEADER, {})
        level_bytes = v2.get(_DEFINITION_BYTES, 0) + v2.get(_REPETITION_BYTES, 0)
        if v2.get(_IS_COMPRESSED, True) and header[_UNCOMPRESSED_SIZE] > level_bytes:
            yield Page(memoryview(chunk)[start + level_bytes : position], header[_UNCOMPRESSED_SIZE] - level_bytes)


def read_chunk(path: str, chunk: Any) -> bytes:
    with open(path, "rb") as file:
        file.seek(chunk.dictionary_page_offset or chunk.data_page_offset)
        return file.read(chunk.total_compressed_size)


def _chunk_seconds(path: str, chunk: Any) -> float:
    """The thread's own time, which other work on the machine hardly changes."""
    if chunk.compression == "UNCOMPRESSED":
        return 0.0
    codec = pa.Codec(chunk.compression)
    pages = [(pa.py_buffer(page.compressed), page.size_bytes) for page in compressed_pages(read_chunk(path, chunk))]
    times = []
    for _ in range(_PASSES):
        start = time.thread_time()
        for compressed, size_bytes in pages:
            codec.decompress(compressed, size_bytes)
        times.append(time.thread_time() - start)
    return min(times)


def column_seconds(paths: Sequence[str], column: str) -> float:
    seconds = 0.0
    for path in paths:
        footer = pq.read_metadata(path)
        place = footer.schema.names.index(column)
        seconds += sum(_chunk_seconds(path, footer.row_group(n).column(place)) for n in range(footer.num_row_groups))
    return seconds


def named_columns(sql: str, columns: Mapping[str, Sequence[str]]) -> list[tuple[str, str]]:
    """Each (table, column) that the text names, by word or by a `*` straight from the table outside EXISTS."""
    code = re.sub(r"'[^']*'|exists\s*\(\s*select\s+\*", " ", sql.lower())
    words = set(re.findall(r"\w+", code))
    whole = set(re.findall(r"select\s+\*\s+from\s+(\w+)", code))
    return [
        (table, column)
        for table, names in columns.items()
        for column in names
        if table in whole or {table, column} <= words
    ]


class Floor:
    """Measures a column when it is first named, and keeps its time in the warehouse."""

    def __init__(self, warehouse: Path, files: Mapping[str, Sequence[str]]) -> None:
        self._path = warehouse / _SAVED
        self._files = files
        self._columns = {table: pq.read_schema(paths[0]).names for table, paths in files.items()}
        self._seconds: dict[str, float] = json.loads(self._path.read_text()) if self._path.exists() else {}

    def seconds(self, sql: str, threads: int) -> float:
        keys = {f"{table}.{column}": (table, column) for table, column in named_columns(sql, self._columns)}
        if missing := {key: names for key, names in keys.items() if key not in self._seconds}:
            self._seconds |= {key: column_seconds(self._files[table], name) for key, (table, name) in missing.items()}
            replace_text(self._path, json.dumps(self._seconds, indent=2))
        return sum(self._seconds[key] for key in keys) / threads
