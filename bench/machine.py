"""What Linux tells of the machine and of a process's memory."""

import os
import platform
import re
from pathlib import Path

MEBIBYTE = 1 << 20


def memory_bytes() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def description() -> str:
    model = re.search(r"^model name\s*:\s*(.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    cores = len(os.sched_getaffinity(0))
    return f"{cores} cores of {model[1] if model else platform.machine()}, {memory_bytes() / 2**30:.0f} GiB"


def _status_bytes(pid: int, field: str) -> int:
    """0 for a process that has just ended."""
    found = re.search(rf"{field}:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) * 1024 if found else 0


def resident_bytes(pid: int) -> int:
    return _status_bytes(pid, "VmRSS")


def peak_memory_bytes(pid: int) -> int:
    return _status_bytes(pid, "VmHWM")


def reset_peak_memory(pid: int) -> None:
    """Makes Linux forget the process's peak, which starts again from its present resident size."""
    Path(f"/proc/{pid}/clear_refs").write_text("5")
