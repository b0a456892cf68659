"""Spark with Iceberg's own library: the reference writer and reader. `scripts/setup spark` installs both."""

from datetime import timezone
from pathlib import Path
from typing import Any

from harness import spark

if not spark.is_installed():
    raise RuntimeError(spark.NOT_INSTALLED)

from pyspark.sql import SparkSession, types

SETTINGS = {
    "spark.master": "local[1]",
    "spark.driver.memory": "1g",
    # Tables are tiny and the JVM is short-lived, so planning and compiling cost more than they save.
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.codegen.wholeStage": "false",
    # An answer must come from the files as they are now.
    "spark.sql.iceberg.executor-cache.enabled": "false",
}


def running_jvm(folder: Path):
    return spark.running_jvm(folder, SETTINGS)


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
        self.session, self._catalog = spark.open_warehouse(jvm_session, warehouse)
        self.jvm = self.session._jvm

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
