"""Starts Spark with Iceberg's own library. `scripts/setup spark` installs both."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from harness import ROOT

JARS = ROOT / ".venv" / "jars"
NOT_INSTALLED = "Spark is not installed: run `scripts/setup spark`"
_SETTINGS = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.extraClassPath": f"{JARS}/*",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "ERROR",
    "spark.sql.extensions": "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
    "spark.sql.session.timeZone": "UTC",
}


def is_installed() -> bool:
    return (JARS / "installed").exists()


@contextmanager
def running_jvm(folder: Path, settings: Mapping[str, str]) -> Iterator[Any]:
    """A SparkSession on loopback, with its scratch files in `folder`. A process can have one at a time."""
    from pyspark import SparkContext  # slow to import, and perhaps not installed
    from pyspark.sql import SparkSession

    os.environ.pop("SPARK_HOME", None)  # it would choose another Spark than the pinned one
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_HOSTNAME="localhost", PYSPARK_PYTHON=sys.executable)
    folders = {"spark.local.dir": str(folder / "local"), "spark.sql.warehouse.dir": str(folder / "unused")}
    session = SparkSession.builder.config(map={**_SETTINGS, **settings, **folders}).getOrCreate()
    gateway = SparkContext._gateway
    try:
        yield session
    finally:
        session.stop()
        gateway.shutdown()
        gateway.proc.stdin.close()  # the JVM exits at the end of its input
        gateway.proc.wait(60)
        SparkContext._gateway = SparkContext._jvm = None  # or the next start would use this JVM


def open_warehouse(jvm_session: Any, warehouse: Path) -> tuple[Any, Any]:
    """A new session on `catalog.db`, in the namespace `default`; and its Java catalog, which the caller closes."""
    session = jvm_session.newSession()
    catalog = {
        "": "org.apache.iceberg.spark.SparkCatalog",
        ".type": "jdbc",
        ".uri": f"jdbc:sqlite:{warehouse}/catalog.db",
        ".warehouse": f"file://{warehouse}",
        ".cache-enabled": "false",
    }
    # Rows of catalog.db carry the catalog's name, and PyIceberg's is "default".
    for key, value in catalog.items():
        session.conf.set(f"spark.sql.catalog.default{key}", value)
    session.sql("USE default.default")
    return session, session._jsparkSession.sessionState().catalogManager().currentCatalog().icebergCatalog()
