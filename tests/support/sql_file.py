"""Parses the SQL test format, which docs/development.md describes."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from tests.support.modes import DEFAULT_MODE, all_modes, select_modes

SEPARATOR = "----"
_HEADER = re.compile(r"statement (?P<outcome>ok|error)|query (?P<columns>[A-Z]+)(?: (?P<sort>rowsort|nosort))?")


class FormatError(Exception):
    """The test file itself is wrong."""


@dataclass
class Record:
    """One statement and what must come of it. Line numbers count from 0."""

    modes: set[str]
    expected_passes: dict[str, bool] = field(default_factory=dict)  # name: whether it must change the plan
    line: int = 0
    sql: str = ""
    must_fail: bool = False
    columns: str = ""  # a letter for each column of a query; empty for a statement
    rowsort: bool = False
    expected: list[str] = field(default_factory=list)
    expected_lines: range = range(0)  # the separator and what follows it


def read_lines(path: Path) -> list[str]:
    return path.read_bytes().decode().split("\n")


def parse(path: Path) -> list[Record]:
    lines = read_lines(path)
    file_modes = set(all_modes())
    records = []
    record = Record(set(file_modes))
    number = 0
    while number < len(lines):
        words = lines[number].split()
        try:
            if not words or words[0].startswith("#"):
                number += 1
            elif words[0] in ("statement", "query"):
                number = _read_body(lines, number, record)
                records.append(record)
                record = Record(set(file_modes))
            else:
                _apply_directive(words, record, file_modes)
                number += 1
        except ValueError as error:
            raise FormatError(f"{path}:{number + 1}: {error}") from None
    if record != Record(file_modes):
        raise FormatError(f"{path}: the last directive has no record after it")
    if not records:
        raise FormatError(f"{path}: the file has no record")
    return records


def _apply_directive(words: list[str], record: Record, file_modes: set[str]) -> None:
    match words:
        case ["expect_pass" | "expect_no_pass" as directive, *names] if names:
            record.expected_passes |= dict.fromkeys(names, directive == "expect_pass")
        case ["skip_modes", *names] if names:
            record.modes -= set(select_modes(",".join(names)))
        case ["only_modes", *names] if names:
            record.modes &= set(select_modes(",".join(names)))
        case ["file", "skip_modes" | "only_modes", *_]:
            whole_file = Record(file_modes)
            _apply_directive(words[1:], whole_file, file_modes)
            record.modes &= file_modes
        case _:
            raise ValueError(f'unknown directive "{" ".join(words)}"')


def _read_body(lines: list[str], start: int, record: Record) -> int:
    """Fills the record from its header line on, and returns the number of the line after it."""
    header = _HEADER.fullmatch(" ".join(lines[start].split()))
    if not header:
        raise ValueError('expected "statement ok", "statement error" or "query TYPES [rowsort]"')
    end = next((number for number in range(start, len(lines)) if not lines[number]), len(lines))
    sql_end = lines.index(SEPARATOR, start, end) if SEPARATOR in lines[start:end] else end
    record.line = start
    record.sql = "\n".join(lines[start + 1 : sql_end])
    record.must_fail = header["outcome"] == "error"
    record.columns = header["columns"] or ""
    record.rowsort = header["sort"] == "rowsort"
    record.expected = lines[sql_end + 1 : end]
    record.expected_lines = range(sql_end, end)
    if not record.sql:
        raise ValueError("the record has no SQL")
    if header["outcome"] == "ok" and record.expected:
        raise ValueError('"statement ok" takes no expected lines')
    if record.columns and record.sql.upper().startswith("EXPLAIN"):
        record.modes &= {DEFAULT_MODE}  # the modes exist to change the plan
    return end
