"""Rewrites a Parquet file's footer, to make what old or faulty writers leave behind.

A Thrift struct is a dict from field id to value. Every integer is written back as an i64, which Skua accepts and
other readers may not.
"""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

Struct = dict[int, Any]

# Field ids, by struct.
SCHEMA, ROW_COUNT, ROW_GROUPS, WRITER, COLUMN_ORDERS = 2, 3, 4, 6, 7
FIXED_LENGTH, NAME, CHILD_COUNT, CONVERTED_TYPE, PRECISION, LOGICAL_TYPE = 2, 4, 5, 6, 8, 10
CODEC, VALUE_COUNT, STORED_SIZE, DATA_OFFSET, STATISTICS, SIZE_STATISTICS = 4, 5, 7, 9, 12, 16
ENCODINGS, DICTIONARY_OFFSET, ENCODING_STATISTICS, BLOOM_OFFSET, BLOOM_SIZE = 2, 11, 13, 14, 15
OFFSET_INDEX, COLUMN_INDEX = 4, 6  # each is an offset, and the next field its size
NULL_PAGES, PAGE_MINS, PAGE_MAXES, PAGE_NULL_COUNTS = 1, 2, 3, 5
LEGACY_MAX, LEGACY_MIN, NULL_COUNT, MAX, MIN = 1, 2, 3, 5, 6

_TRUE, _FALSE, _I8, _I64, _BINARY, _LIST, _STRUCT = 1, 2, 3, 6, 8, 9, 12


def _read_varint(stream: io.BytesIO) -> int:
    value = shift = 0
    while (byte := stream.read(1)[0]) >= 0x80:
        value |= (byte & 0x7F) << shift
        shift += 7
    return value | byte << shift


def _read(stream: io.BytesIO, kind: int) -> Any:
    if kind in (_TRUE, _FALSE):
        return kind == _TRUE
    if kind == _I8:
        return int.from_bytes(stream.read(1), "little", signed=True)
    if kind <= _I64:
        coded = _read_varint(stream)
        return (coded >> 1) ^ -(coded & 1)
    if kind == _BINARY:
        return stream.read(_read_varint(stream))
    if kind == _LIST:
        count, item_kind = divmod(stream.read(1)[0], 16)
        items = range(_read_varint(stream) if count == 15 else count)
        if item_kind in (_TRUE, _FALSE):
            return [stream.read(1)[0] == _TRUE for _ in items]
        return [_read(stream, item_kind) for _ in items]
    assert kind == _STRUCT
    fields: Struct = {}
    field_id = 0
    while header := stream.read(1)[0]:
        field_id = field_id + (header >> 4) if header >> 4 else _read(stream, _I64)
        fields[field_id] = _read(stream, header & 0x0F)
    return fields


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _varint(value >> 7)


def _kind(value: Any) -> int:
    if isinstance(value, bool):
        return _TRUE if value else _FALSE
    return {int: _I64, bytes: _BINARY, list: _LIST, dict: _STRUCT}[type(value)]


def _write(value: Any) -> bytes:
    if isinstance(value, bool):
        return b""
    if isinstance(value, int):
        return _varint((value << 1) ^ (value >> 63))
    if isinstance(value, bytes):
        return _varint(len(value)) + value
    if isinstance(value, list):
        items = b"".join(_write(item) or bytes([_kind(item)]) for item in value)
        return bytes([0xF0 | _kind(value[0] if value else 0)]) + _varint(len(value)) + items
    return b"".join(bytes([_kind(item)]) + _write(key) + _write(item) for key, item in sorted(value.items())) + b"\0"


@contextmanager
def edited_footer(path: Path) -> Iterator[Struct]:
    """Gives the FileMetaData, and writes it back with whatever was changed."""
    content = path.read_bytes()
    start = len(content) - 8 - int.from_bytes(content[-8:-4], "little")
    footer = _read(io.BytesIO(content[start:]), _STRUCT)
    yield footer
    encoded = _write(footer)
    path.write_bytes(content[:start] + encoded + len(encoded).to_bytes(4, "little") + b"PAR1")


def first_chunk(footer: Struct) -> Struct:
    """The ColumnMetaData of the first column of the first row group."""
    chunk: Struct = footer[ROW_GROUPS][0][1][0][3]
    return chunk


def _add_data(path: Path, data: bytes) -> int:
    """Puts bytes before the footer, and gives their offset."""
    content = path.read_bytes()
    start = len(content) - 8 - int.from_bytes(content[-8:-4], "little")
    path.write_bytes(content[:start] + data + content[start:])
    return start


@contextmanager
def edited_index(path: Path, field: int) -> Iterator[Struct]:
    """The same as `edited_footer` for the first chunk's OFFSET_INDEX or COLUMN_INDEX."""
    with edited_footer(path) as footer:
        index = _read(io.BytesIO(path.read_bytes()[footer[ROW_GROUPS][0][1][0][field] :]), _STRUCT)
    yield index
    offset = _add_data(path, _write(index))
    with edited_footer(path) as footer:
        footer[ROW_GROUPS][0][1][0].update({field: offset, field + 1: len(_write(index))})


def page(count: int, encoding: int, body: bytes, *, size: int | None = None, is_dictionary: bool = False) -> bytes:
    """A v1 data page or a dictionary page. `size` is the body's once decompressed."""
    header = {1: 2, 7: {1: count, 2: encoding}} if is_dictionary else {1: 0, 5: {1: count, 2: encoding, 3: 3, 4: 3}}
    return _write(header | {2: len(body) if size is None else size, 3: len(body)}) + body


def page_of_one_null(encoding: int) -> bytes:
    """A v2 data page with no value bytes at all, which does not say that it is uncompressed."""
    levels = bytes([2, 0])
    header = {1: 1, 2: 1, 3: 1, 4: encoding, 5: len(levels), 6: 0}
    return _write({1: 3, 2: len(levels), 3: len(levels), 8: header}) + levels


def replace_pages(path: Path, pages: bytes, codec: int = 0) -> None:
    """Gives the first chunk other pages."""
    offset = _add_data(path, pages)
    with edited_footer(path) as footer:
        for stale in (DICTIONARY_OFFSET, STATISTICS):
            first_chunk(footer).pop(stale, None)
        first_chunk(footer).update({CODEC: codec, DATA_OFFSET: offset, STORED_SIZE: len(pages)})
