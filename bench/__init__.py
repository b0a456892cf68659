"""Benchmarks: suites (data and queries), engines (worker processes), and the driver that compares them."""

import fcntl
import os
from collections.abc import Callable
from pathlib import Path


def data_folder() -> Path:
    """Where generated data is kept between runs."""
    return Path(os.environ.get("SKUA_BENCH_DATA") or Path(__file__).parent / "data").resolve()


def generated(name: str, write: Callable[[Path], object]) -> Path:
    """The named folder of data. `write` fills it, unless an earlier call got to its end."""
    folder = data_folder() / name
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # tests in several processes may ask at once
        if not (folder / "complete").exists():
            write(folder)
            (folder / "complete").touch()
    return folder


def replace_text(path: Path, text: str) -> None:
    """In one step, so that neither an interruption nor another process finds half of the file."""
    draft = path.with_name(f"{path.name}.{os.getpid()}")
    draft.write_text(text + "\n")
    draft.replace(path)
