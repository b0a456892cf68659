"""What a case of the suite is given, and the figures that it gives back."""

import shutil
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from bench import data_folder
from bench.engines import QUERY_TIMEOUT_SECONDS
from bench.tpc_data import TPCH
from harness import client
from harness.warehouse import data_files


@dataclass(frozen=True)
class Conditions:
    scale: float
    seed: int
    threads: int
    repeats: int
    engines: Collection[str]  # a peer that is not among them is left out
    settings: Mapping[str, object]  # Skua's

    def lineitem_files(self) -> list[str]:
        return data_files(TPCH.build(self.scale), TPCH.namespace)["lineitem"]

    def start_skua(self, warehouse: Path, **settings: object) -> client.Session:
        settings = {**self.settings, **settings, "threads": self.threads}
        session = client.Session(warehouse, settings, timeout_seconds=QUERY_TIMEOUT_SECONDS)
        session.execute("SELECT 1")  # so that no statement's time holds the start of the process
        return session


@dataclass(frozen=True)
class Figure:
    """One of Skua's measurements, what it is set against, and the most that their ratio should be."""

    name: str
    value: float
    against: str = ""
    reference: float | None = None
    target: float | None = None


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """On the disk of the generated data, which `/tmp` may not be."""
    data_folder().mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix="written-", dir=data_folder()))
    try:
        yield folder
    finally:
        shutil.rmtree(folder)
