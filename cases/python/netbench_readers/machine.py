"""Facts that each system gives in its own way. None where it does not."""

from __future__ import annotations

import os
import platform
import sys


def proc_field(path: str, name: str) -> str | None:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            fields = (line.partition(":") for line in file)
            return next((value.strip() for key, _, value in fields if key.strip() == name), None)
    except OSError:
        return None


def cpu_name() -> str | None:
    return proc_field("/proc/cpuinfo", "model name") or platform.processor() or None


def memory_bytes() -> int | None:
    try:
        return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    except (AttributeError, ValueError, OSError):
        return None


def peak_rss_bytes() -> int | None:
    if sys.platform == "win32":
        import ctypes

        # PROCESS_MEMORY_COUNTERS: two 32-bit fields, then eight sizes, of which the first is ours.
        class Counters(ctypes.Structure):
            _fields_ = [("head", ctypes.c_uint32 * 2), ("sizes", ctypes.c_size_t * 8)]

        counters, this_process = Counters(), ctypes.c_void_p(-1)
        known = ctypes.windll.psapi.GetProcessMemoryInfo(
            this_process, ctypes.byref(counters), ctypes.sizeof(counters)
        )
        return int(counters.sizes[0]) if known else None
    if sys.platform == "darwin":
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # On Linux, ru_maxrss may be the parent's, from before exec.
    peak = proc_field("/proc/self/status", "VmHWM")
    return int(peak.split()[0]) * 1024 if peak else None
