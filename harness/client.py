"""Drives the `skua` program through a pipe, as a user's script would.

A signal, a sanitizer's report or a hang raises CrashError, which is never taken for a failed statement.
"""

import json
import os
import re
import select
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn

from harness import ROOT
from harness.isolation import isolated
from harness.sql import UnclosedError, split_statements

Row = tuple[Any, ...]

DEFAULT_TIMEOUT_SECONDS = 120.0
_EXIT_STATUSES = (0, 1, 2)
_SANITIZER_REPORT = re.compile(r"(?:ERROR|WARNING|FATAL): \w+Sanitizer|\.[ch]:\d+:\d+: runtime error:")
_ERROR_LINE_START = b'{"error":'


class CrashError(Exception):
    """The program died, hung, broke its output format, or made a sanitizer speak."""


class StatementError(Exception):
    """A statement failed in an orderly way. `str()` gives all of the fields, one a line."""

    def __init__(self, fields: Mapping[str, Any]) -> None:
        self.sqlstate: str = fields["sqlstate"]
        self.message: str = fields["message"]
        self.hint: str | None = fields.get("hint")
        self.position: int | None = fields.get("position")
        parts = {"ERROR": self.message, "HINT": self.hint, "SQLSTATE": self.sqlstate, "POSITION": self.position}
        super().__init__("\n".join(f"{label}: {text}" for label, text in parts.items() if text not in (None, "")))


@dataclass
class Result:
    """One statement's answer. `seconds` runs from sending the statement to holding its last byte."""

    line: bytes
    seconds: float

    @cached_property
    def _document(self) -> Any:
        return json.loads(self.line, parse_float=Decimal)

    @property
    def names(self) -> list[str]:
        return [column["name"] for column in self._document["columns"]]

    @property
    def types(self) -> list[str]:
        return [column["type"] for column in self._document["columns"]]

    @cached_property
    def rows(self) -> list[Row]:
        """DECIMAL is an exact Decimal and DOUBLE a float; dates, times and bytes stay text, as printed."""
        types = self.types
        return [tuple(_typed(*cell) for cell in zip(row, types, strict=True)) for row in self._document["rows"]]


def _typed(value: Any, type_name: str) -> Any:
    if value is not None and type_name in ("DOUBLE", "REAL"):
        return float(value)
    if isinstance(value, int) and type_name.startswith("DECIMAL"):
        return Decimal(value)
    return value


def program() -> Path:
    """The `skua` to run: $SKUA_BIN, or the release build."""
    path = Path(os.environ.get("SKUA_BIN") or ROOT / "build/release/bin/skua")
    return path if path.is_absolute() else ROOT / path


def environment() -> dict[str, str]:
    """This process's environment, less what would point `skua` at a user's own data."""
    # TSan would sleep for a second at every exit that leaves a thread behind, as the one that trims memory is left.
    defaults = {"UBSAN_OPTIONS": "print_stacktrace=1", "TSAN_OPTIONS": "halt_on_error=1:atexit_sleep_ms=0"}
    no_aws = {"AWS_ENDPOINT_URL": "unset-in-tests"}  # not a URL, so an S3 path fails before anything is sent
    return defaults | isolated(os.environ) | no_aws


def check_exit(status: int, stderr: str) -> None:
    """Raises CrashError unless the program ended in one of its documented ways."""
    if _SANITIZER_REPORT.search(stderr):
        raise CrashError(f"a sanitizer reported a fault:\n{stderr}")
    if status < 0:
        raise CrashError(f"killed by {signal.Signals(-status).name}\n{stderr}")
    if status not in _EXIT_STATUSES:
        raise CrashError(f"exit status {status}\n{stderr}")


def run(
    *arguments: str | Path,
    stdin: str = "",
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    timeout_seconds: float = DEFAULT_TIMEOUT_SECONDS,
) -> subprocess.CompletedProcess[str]:
    """Runs the program to its end. Line ends in its output are kept as written."""
    done = subprocess.run(
        [program(), *arguments],
        input=stdin.encode(errors="surrogateescape"),
        capture_output=True,
        cwd=cwd,
        env=environment() | dict(env or {}),
        timeout=timeout_seconds,
        check=False,
    )
    stdout, stderr = (output.decode(errors="surrogateescape") for output in (done.stdout, done.stderr))
    check_exit(done.returncode, stderr)
    return subprocess.CompletedProcess(done.args, done.returncode, stdout, stderr)


class Session:
    """One running `skua`, so that settings and temporary views last from one call to the next."""

    def __init__(
        self,
        warehouse: Path | None = None,
        settings: Mapping[str, object] | None = None,
        cwd: Path | None = None,
        timeout_seconds: float = DEFAULT_TIMEOUT_SECONDS,
        env: Mapping[str, str] | None = None,
    ) -> None:
        self._arguments = ["--format", "json", "--keep-going"]
        if warehouse:
            self._arguments += ["-w", str(warehouse)]
        for name, value in (settings or {}).items():
            self._arguments += ["--set", f"{name}={str(value).lower() if isinstance(value, bool) else value}"]
        self._cwd = cwd
        self._env = dict(env or {})
        self._timeout_seconds = timeout_seconds
        self._unread = bytearray()
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115 (closed by close())
        self._process = subprocess.Popen(
            [program(), *self._arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._stderr,
            cwd=cwd,
            env=environment() | self._env,
        )
        assert self._process.stdin
        assert self._process.stdout
        self._stdin, self._stdout = self._process.stdin, self._process.stdout

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def pid(self) -> int:
        return self._process.pid

    def execute(self, sql: str) -> Result:
        """Runs one or more statements and returns the last one's result. The first failure raises StatementError."""
        try:
            statements = split_statements(sql)
        except UnclosedError:
            self._run_unclosed(sql)
        if not statements:
            raise ValueError(f"no statement in {sql!r}")
        return [self.execute_one(statement) for statement in statements][-1]

    def execute_one(self, statement: str) -> Result:
        """For text that is known to be one whole statement, without its semicolon."""
        start = time.perf_counter()
        with suppress(BrokenPipeError):  # the read below reports how the program ended
            self._stdin.write(f"{statement};\n".encode(errors="surrogateescape"))
            self._stdin.flush()
        line = self._read_line(statement)
        seconds = time.perf_counter() - start
        if not line.startswith(_ERROR_LINE_START):
            if line.endswith(b"]}"):
                return Result(line, seconds)
            line = self._read_line(statement)  # a result that broke off is followed by its error
        if not line.startswith(_ERROR_LINE_START):
            self._abort(f"printed {line[:200]!r} for: {statement}")
        raise StatementError(json.loads(line)["error"])

    def rows(self, sql: str) -> list[Row]:
        return self.execute(sql).rows

    def value(self, sql: str) -> Any:
        """The one value of a result with one row and one column."""
        ((value,),) = self.rows(sql)
        return value

    def error(self, sql: str) -> StatementError:
        """The error of a statement that must fail."""
        try:
            result = self.execute(sql)
        except StatementError as error:
            return error
        raise AssertionError(f"expected an error from {sql!r}, got {result.rows[:5]}")

    def explain(self, sql: str, options: str = "") -> str:
        """The text of `EXPLAIN (options) sql`."""
        prefix = f"EXPLAIN ({options})" if options else "EXPLAIN"
        return "\n".join(row[0] for row in self.rows(f"{prefix} {sql}"))

    def totals(self, sql: str) -> dict[str, Any]:
        """Runs the query under EXPLAIN ANALYZE and returns its counters: `files_scanned` and the others."""
        return dict(json.loads(self.explain(sql, "ANALYZE, FORMAT JSON"))["totals"])

    def close(self) -> None:
        """Ends the input and checks how the program exits, which is when leaks are reported."""
        if self._stderr.closed:
            return
        with suppress(BrokenPipeError):
            self._stdin.close()
        try:
            self._process.wait(self._timeout_seconds)
        except subprocess.TimeoutExpired:
            self._abort("did not exit at the end of its input")
        check_exit(self._process.returncode, self._release())

    def _run_unclosed(self, sql: str) -> NoReturn:
        """On the pipe such text would wait for more, so it goes to a process of its own."""
        done = run(*self._arguments, stdin=sql, cwd=self._cwd, env=self._env)
        last_line = done.stdout.rstrip("\n").rpartition("\n")[2].encode(errors="surrogateescape")
        if not last_line.startswith(_ERROR_LINE_START):
            raise CrashError(f"unclosed text gave no error: {sql}\n{done.stderr}")
        raise StatementError(json.loads(last_line)["error"])

    def _read_line(self, statement: str) -> bytes:
        deadline = time.monotonic() + self._timeout_seconds
        searched = 0
        while (end := self._unread.find(b"\n", searched)) < 0:
            searched = len(self._unread)
            if not select.select([self._stdout], [], [], max(0, deadline - time.monotonic()))[0]:
                self._abort(f"no answer in {self._timeout_seconds:g} s to: {statement}")
            chunk = os.read(self._stdout.fileno(), 1 << 20)
            if not chunk:
                status = self._process.wait()
                ending = signal.Signals(-status).name if status < 0 else f"exit status {status}"
                self._abort(f"ended with {ending} during: {statement}")
            self._unread += chunk
        line = bytes(self._unread[:end])
        del self._unread[: end + 1]
        return line

    def _abort(self, reason: str) -> NoReturn:
        self._process.kill()
        self._process.wait()
        raise CrashError(f"skua {reason}\n{self._release()}")

    def _release(self) -> str:
        """Closes the pipes and returns what the program wrote to standard error."""
        with suppress(BrokenPipeError):
            self._stdin.close()
        self._stdout.close()
        with self._stderr:
            self._stderr.seek(0)
            return self._stderr.read().decode(errors="replace")
