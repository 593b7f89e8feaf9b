"""Naming a measurement for the report, and its peak memory."""

import ctypes
import re
import sys
from pathlib import Path

STATUS = Path("/proc/self/status")


def label(benchmark, case, side, per=1):
    benchmark.group = str(case)
    benchmark.extra_info.update(side=side, per=per)


def kilobytes(field):
    return int(re.search(rf"{field}:\s+(\d+)", STATUS.read_text())[1])


def resident_bytes():
    """Less what the allocator can give back. Only on Linux."""
    if sys.platform != "linux":
        return 0
    ctypes.CDLL(None).malloc_trim(0)
    return 1024 * kilobytes("VmRSS")


def record_peak_memory(benchmark, call):
    """How far one call raises resident memory. Unlike tracemalloc, this sees what C allocates."""
    if sys.platform != "linux":
        return
    before = resident_bytes()
    STATUS.with_name("clear_refs").write_text("5")  # resets the high-water mark
    call()
    benchmark.extra_info["peak_mb"] = max(0, 1024 * kilobytes("VmHWM") - before) / 2**20
