"""As much of Thrift's compact protocol as Parquet's page headers use. pyarrow does not show them."""

from typing import Any

_TRUE, _FALSE, _I16, _I32, _I64, _BINARY, _STRUCT = 1, 2, 4, 5, 6, 8, 12


def _varint(data: bytes, position: int) -> tuple[int, int]:
    value = shift = 0
    while data[position] & 0x80:
        value |= (data[position] & 0x7F) << shift
        position, shift = position + 1, shift + 7
    return value | data[position] << shift, position + 1


def _value(kind: int, data: bytes, position: int) -> tuple[Any, int]:
    if kind in (_TRUE, _FALSE):
        return kind == _TRUE, position
    if kind == _STRUCT:
        return read_struct(data, position)
    number, position = _varint(data, position)
    if kind == _BINARY:
        return data[position : position + number], position + number
    if kind in (_I16, _I32, _I64):
        return (number >> 1) ^ -(number & 1), position
    raise ValueError(f"a page header holds a value of Thrift's type {kind}")


def read_struct(data: bytes, position: int) -> tuple[dict[int, Any], int]:
    """The fields by number, and the position after them."""
    fields = {}
    number = 0
    while data[position]:
        step, kind = divmod(data[position], 16)
        number, position = (number + step, position + 1) if step else _value(_I16, data, position + 1)
        fields[number], position = _value(kind, data, position)
    return fields, position + 1
