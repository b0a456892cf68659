"""Runs SQL test files. pytest calls `run_file`; `scripts/sqltest` is the command line."""

import argparse
import json
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.answers import floats_agree
from harness.client import CrashError, Result, Session, StatementError
from tests.support.modes import DEFAULT_MODE, all_modes, optimizer_passes, select_modes
from tests.support.sql_file import SEPARATOR, FormatError, Record, parse, read_lines

MOST_LINES_SHOWN = 30


@dataclass
class Failure:
    record: Record
    reason: str
    actual: list[str] | None = None  # the lines that would make the record pass, if any would

    def describe(self, path: Path, mode: str) -> str:
        lines = [f"{path}:{self.record.line + 1}: [{mode}] {self.reason}", *_indented(self.record.sql.split("\n"))]
        if self.actual is not None:
            lines += ["  expected:", *_indented(self.record.expected), "  actual:", *_indented(self.actual)]
        return "\n".join(lines)


def _indented(lines: list[str]) -> list[str]:
    more = [f"... {len(lines) - MOST_LINES_SHOWN} more lines"] if len(lines) > MOST_LINES_SHOWN else []
    return ["    " + line for line in lines[:MOST_LINES_SHOWN] + more]


def run_file(records: list[Record], mode: str) -> list[Failure]:
    """Runs the records that apply to the mode in one new session, in an empty folder."""
    failures = []
    record = records[0]
    with tempfile.TemporaryDirectory() as folder:
        try:
            with Session(settings=all_modes()[mode], cwd=Path(folder)) as session:
                for record in records:
                    if mode in record.modes and (failure := _run_record(session, record, mode)):
                        failures.append(failure)
        except CrashError as crash:
            failures.append(Failure(record, str(crash)))
    return failures


def _run_record(session: Session, record: Record, mode: str) -> Failure | None:
    try:
        result = session.execute(record.sql)
        if record.must_fail:
            return Failure(record, f"expected an error, got {_render(result)[:3]}")
        if record.columns and (failure := _check_rows(record, result)):
            return failure
        return _check_passes(session, record) if mode == DEFAULT_MODE else None
    except StatementError as error:
        return _check_error(record, error)


def _check_error(record: Record, error: StatementError) -> Failure | None:
    if not record.must_fail:
        return Failure(record, str(error))
    if record.expected and all(line in str(error) for line in record.expected):
        return None
    actual = [*error.message.split("\n"), *([f"HINT: {error.hint}"] if error.hint else [])]
    return Failure(record, f"wrong error (SQLSTATE: {error.sqlstate}, POSITION: {error.position})", actual)


def _check_rows(record: Record, result: Result) -> Failure | None:
    if len(result.names) != len(record.columns):
        return Failure(record, f"{len(result.names)} columns, expected {len(record.columns)}")
    actual, expected = _render(result), record.expected
    if record.rowsort:
        actual, expected = sorted(actual), sorted(expected)
    if len(actual) != len(expected):
        return Failure(record, f"{len(actual)} rows, expected {len(expected)}", actual)
    for number, (actual_row, expected_row) in enumerate(zip(actual, expected, strict=True), 1):
        if not _rows_agree(record.columns, actual_row.split("\t"), expected_row.split("\t")):
            return Failure(record, f"row {number} differs", actual)
    return None


def _check_passes(session: Session, record: Record) -> Failure | None:
    if not record.expected_passes:
        return None
    phases = session.explain(record.sql, "PHASES").split("\n")
    for name, must_change_plan in record.expected_passes.items():
        if (f"-- after {name}" in phases) != must_change_plan:
            return Failure(record, f'pass "{name}" {"did not change" if must_change_plan else "changed"} the plan')
        if not must_change_plan and name not in optimizer_passes():
            return Failure(record, f'no pass is named "{name}"')
    return None


def _rows_agree(columns: str, actual: list[str], expected: list[str]) -> bool:
    return len(expected) == len(columns) and all(map(_cells_agree, columns, actual, expected))


def _cells_agree(column: str, actual: str, expected: str) -> bool:
    try:
        return actual == expected or (column == "R" and floats_agree(float(actual), float(expected)))
    except ValueError:
        return False


class _Number(str):
    pass


def _render(result: Result) -> list[str]:
    """A line for each row. Numbers keep the digits that Skua printed."""
    rows = json.loads(result.line, parse_float=_Number, parse_int=_Number)["rows"]
    return ["\t".join(map(_render_value, row)) for row in rows]


def _render_value(value: Any) -> str:
    match value:
        case None:
            return "NULL"
        case bool():
            return "true" if value else "false"
        case list() | dict():
            return _render_json(value)
    return str(value).replace("\t", "\\t").replace("\n", "\\n").replace("\r", "\\r") or "(empty)"


def _render_json(value: Any) -> str:
    match value:
        case _Number():
            return value
        case list():
            return "[" + ", ".join(map(_render_json, value)) + "]"
        case dict():
            return "{" + ", ".join(f"{_render_json(name)}: {_render_json(item)}" for name, item in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)


def bless(path: Path) -> None:
    """Rewrites the expected lines of the records that fail in the default mode with what Skua gives."""
    lines = read_lines(path)
    for failure in reversed(run_file(parse(path), DEFAULT_MODE)):
        if failure.actual is not None:
            span = failure.record.expected_lines
            lines[span.start : span.stop] = [SEPARATOR, *failure.actual]
    path.write_bytes("\n".join(lines).encode())


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/sqltest", description="Run SQL test files against $SKUA_BIN.")
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="a .test file, or a folder of them")
    parser.add_argument("--modes", default=DEFAULT_MODE, help="standard, all, or NAME,NAME... (default: %(default)s)")
    parser.add_argument("--bless", action="store_true", help="first rewrite expected results that differ")
    arguments = parser.parse_args()
    files = [file for path in arguments.paths for file in (sorted(path.rglob("*.test")) if path.is_dir() else [path])]
    passed = failed = 0
    try:
        for path in files:
            if arguments.bless:
                bless(path)
            records = parse(path)
            for mode in select_modes(arguments.modes):
                failures = run_file(records, mode)
                for failure in failures:
                    print(failure.describe(path, mode), end="\n\n")
                passed, failed = passed + (not failures), failed + bool(failures)
    except (FormatError, OSError, ValueError) as error:
        parser.error(str(error))
    print(f"{passed} passed, {failed} failed")
    return 1 if failed or not passed else 0


if __name__ == "__main__":
    sys.exit(main())
