"""Spark with Iceberg's own library: the reference writer and reader. `scripts/setup spark` installs both."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timezone
from pathlib import Path
from typing import Any

from harness import ROOT

JARS = ROOT / ".venv" / "jars"
if not (JARS / "installed").exists():
    raise RuntimeError("Spark is not installed: run `scripts/setup spark`")

from pyspark.sql import SparkSession, types  # noqa: E402

SETTINGS = {
    "spark.master": "local[1]",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.memory": "1g",
    "spark.driver.extraClassPath": f"{JARS}/*",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "ERROR",
    "spark.sql.extensions": "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
    "spark.sql.session.timeZone": "UTC",
    # Tables are tiny and the JVM is short-lived, so planning and compiling cost more than they save.
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.codegen.wholeStage": "false",
    # An answer must come from the files as they are now.
    "spark.sql.iceberg.executor-cache.enabled": "false",
}


@contextmanager
def running_jvm(folder: Path) -> Iterator[SparkSession]:
    """Starts Spark on loopback, with its scratch files in `folder`. A process can do this once."""
    os.environ.pop("SPARK_HOME", None)  # it would choose another Spark than the pinned one
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_HOSTNAME="localhost", PYSPARK_PYTHON=sys.executable)
    folders = {"spark.local.dir": str(folder / "local"), "spark.sql.warehouse.dir": str(folder / "unused")}
    session = SparkSession.builder.config(map=SETTINGS | folders).getOrCreate()
    gateway = session.sparkContext._gateway
    try:
        yield session
    finally:
        session.stop()
        gateway.shutdown()
        gateway.proc.stdin.close()  # the JVM exits at the end of its input
        gateway.proc.wait(60)


def _plain(value: Any, kind: types.DataType) -> Any:
    if value is None:
        return None
    match kind:
        case types.StructType():
            return {field.name: _plain(item, field.dataType) for field, item in zip(kind, value, strict=True)}
        case types.ArrayType():
            return [_plain(item, kind.elementType) for item in value]
        case types.MapType():
            return {_plain(key, kind.keyType): _plain(item, kind.valueType) for key, item in value.items()}
        case types.TimestampType():
            return value.astimezone(timezone.utc)
        case types.BinaryType():
            return bytes(value)
    return value


class Spark:
    """A session on a warehouse's `catalog.db`, in the namespace `default`. Procedures are `CALL system.NAME(...)`."""

    def __init__(self, jvm_session: SparkSession, warehouse: Path) -> None:
        self.session = jvm_session.newSession()
        self.jvm = self.session._jvm
        catalog = {
            "": "org.apache.iceberg.spark.SparkCatalog",
            ".type": "jdbc",
            ".uri": f"jdbc:sqlite:{warehouse}/catalog.db",
            ".warehouse": f"file://{warehouse}",
            ".cache-enabled": "false",
        }
        # Rows of catalog.db carry the catalog's name, and PyIceberg's is "default".
        for key, value in catalog.items():
            self.session.conf.set(f"spark.sql.catalog.default{key}", value)
        self.run("USE default.default")
        self._catalog = self.session._jsparkSession.sessionState().catalogManager().currentCatalog().icebergCatalog()

    def close(self) -> None:
        self._catalog.close()

    def run(self, *statements: str) -> None:
        for statement in statements:
            self.session.sql(statement)

    def query(self, sql: str) -> tuple[types.StructType, list[tuple[Any, ...]]]:
        """The columns and the rows. Structs and maps are dicts, and a TIMESTAMP has the zone UTC."""
        frame = self.session.sql(sql)
        kinds = [field.dataType for field in frame.schema]
        return frame.schema, [tuple(map(_plain, row, kinds)) for row in frame.collect()]

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        return self.query(sql)[1]

    def java_table(self, name: str) -> Any:
        """The `org.apache.iceberg.Table`, for what Spark's SQL cannot do."""
        return self._catalog.loadTable(self.jvm.org.apache.iceberg.catalog.TableIdentifier.parse(f"default.{name}"))
