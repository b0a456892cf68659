"""Makes pytest items of what is not Python: each SQL test file in each mode, and each cmocka program."""

import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from harness import client
from tests.support import sql_file, sql_runner
from tests.support.modes import select_modes


class ExternalTest(pytest.Item):
    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"{self.path.name} {self.name}"


class SqlTest(ExternalTest):
    def __init__(self, *, records: list[sql_file.Record], **node: Any) -> None:
        super().__init__(**node)
        self.records = records

    def runtest(self) -> None:
        if failures := sql_runner.run_file(self.records, self.name):
            pytest.fail("\n\n".join(failure.describe(self.path, self.name) for failure in failures), pytrace=False)


class SqlFile(pytest.File):
    def collect(self) -> Iterator[SqlTest]:
        try:
            records = sql_file.parse(self.path)
        except sql_file.FormatError as error:
            raise self.CollectError(str(error)) from None
        for mode in select_modes(self.config.getoption("modes")):
            if any(mode in record.modes for record in records):
                yield SqlTest.from_parent(self, name=mode, records=records)


class UnitTest(ExternalTest):
    """The program comes from the same build folder as `skua`."""

    def runtest(self) -> None:
        program = client.program().parent.parent / "unit" / self.path.stem
        if not program.exists():
            pytest.fail(f"{program} is not built; build the target unit_tests", pytrace=False)
        done = subprocess.run(
            [program], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=client.environment(), check=False
        )
        output = done.stdout.decode(errors="replace")
        client.check_exit(min(done.returncode, 0), output)
        if done.returncode or not re.search(r"PASSED +\] [1-9]", output):
            pytest.fail(f"exit status {done.returncode}\n{output}", pytrace=False)


class UnitFile(pytest.File):
    def collect(self) -> Iterator[UnitTest]:
        yield UnitTest.from_parent(self, name="cmocka")
