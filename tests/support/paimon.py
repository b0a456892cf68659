"""Paimon tables, written by Paimon's Java library or by pypaimon. `scripts/setup paimon` installs both."""

import json
import os
import subprocess
import sys
import sysconfig
from contextlib import contextmanager
from pathlib import Path

from harness import ROOT
from tests.support import quote_text

JARS = ROOT / ".venv" / "paimon-jars"
PYPAIMON = ROOT / ".venv" / "pypaimon"
NOT_INSTALLED = "Paimon is not installed: run `scripts/setup spark paimon`"


@contextmanager
def running_writer(folder):
    """Gives a function that runs one command of PaimonWriter.java."""
    assert (JARS / "installed").exists(), NOT_INSTALLED
    spark_jars = Path(sysconfig.get_path("purelib")) / "pyspark" / "jars"
    jars = [*JARS.glob("*.jar")]
    for pattern in ["hadoop-client-*", "slf4j-api-*", "commons-logging-*"]:
        jars += spark_jars.glob(pattern)
    options = ["-Duser.timezone=UTC", "-Dfile.encoding=UTF-8", f"-Djava.io.tmpdir={folder}", "-XX:TieredStopAtLevel=1"]
    command = ["java", *options, "-cp", ":".join(map(str, jars)), Path(__file__).with_name("PaimonWriter.java")]
    log = folder / "writer.log"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with (
        log.open("w") as errors,
        subprocess.Popen(command, stderr=errors, env=os.environ | {"LC_ALL": "C.UTF-8"}, **pipes) as process,
    ):

        def run(**request):
            print(json.dumps(request), file=process.stdin, flush=True)
            answer = json.loads(process.stdout.readline() or json.dumps({"error": log.read_text()}))
            assert "error" not in answer, f"{answer['error']}; see {log}"
            return answer["result"]

        yield run


class Table:
    """Formats as its `paimon_scan`. Values are text in SQL's spelling, or numbers; a map is a list of pairs."""

    def __init__(self, run, warehouse, name):
        self._run, self._warehouse, self.name = run, warehouse, name
        database, table = name.split(".")
        self.path = warehouse / f"{database}.db" / table

    def __str__(self):
        return self.scan()

    def scan(self, *options):
        return f"paimon_scan({', '.join([quote_text(str(self.path)), *options])})"

    def do(self, command, **arguments):
        return self._run(do=command, warehouse=str(self._warehouse), table=self.name, **arguments)

    def write(self, *batches, overwrite=False):
        """One commit for each list of rows."""
        for rows in batches:
            self.do("write", rows=list(rows), overwrite=overwrite)
        return self

    def alter(self, change, name, **arguments):
        """`change` is add, drop, rename, retype, option or unset; `arguments` are `type` or `to`."""
        self.do("alter", change=change, name=name, **arguments)

    def branch(self, name, tag):
        self.do("branch", name=name, tag=tag)
        return self.part(f"branch_{name}")

    def part(self, suffix):
        return Table(self._run, self._warehouse, f"{self.name}${suffix}")

    def files(self, pattern):
        """Oldest first."""
        return sorted(self.path.glob(pattern), key=lambda path: (path.stat().st_mtime_ns, path))


class Warehouse:
    def __init__(self, run, path):
        self._run, self.path = run, path

    def create(self, name, columns, *batches, partition=(), key=(), options=None):
        table = Table(self._run, self.path, name if "." in name else f"default.{name}")
        table.do("create", columns=columns, partition=partition, key=key, options=options or {})
        return table.write(*batches)

    def attach(self, name="p"):
        return f"ATTACH {quote_text(str(self.path))} AS {name} (TYPE paimon)"


def run_pypaimon(script, warehouse):
    """In a process of its own, where `catalog` is the warehouse's, with a database "default"."""
    assert (PYPAIMON / "installed").exists(), NOT_INSTALLED
    prelude = (
        "import pyarrow as pa, sys\n"
        "from pypaimon import CatalogFactory, Schema\n"
        "catalog = CatalogFactory.create({'warehouse': sys.argv[1]})\n"
        "catalog.create_database('default', True)\n"
    )
    variables = os.environ | {"PYTHONPATH": str(PYPAIMON), "TZ": "UTC"}
    subprocess.run([sys.executable, "-c", prelude + script, warehouse], env=variables, check=True)
