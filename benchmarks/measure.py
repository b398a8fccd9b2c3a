"""What the benchmarks share."""

import multiprocessing
import os
import re
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any


def peak_gigabytes() -> float:
    """This process's peak resident memory (Linux). Unlike ru_maxrss, it is not inherited from the parent."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 / 1e9


def fresh(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call in a new process, which has its own peak memory and no warm caches."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def print_table(rows: list[dict[str, str]]) -> None:
    names = list(dict.fromkeys(name for row in rows for name in row))
    for cells in names, ["---"] * len(names), *([row.get(name, "") for name in names] for row in rows):
        print("| " + " | ".join(cells) + " |", flush=True)


def run_watched(
    *commands: list[str | Path], environments: Sequence[Mapping[str, str]] = ()
) -> tuple[float, list[float]]:
    """Run commands side by side. Returns the seconds until the last ends, and each one's peak gigabytes."""
    start = time.perf_counter()
    processes = [
        subprocess.Popen(command, env={**os.environ, **own}, stderr=subprocess.PIPE)
        for command, own in zip(commands, environments or [{}] * len(commands), strict=True)
    ]
    peaks = []
    for process in processes:
        assert process.stderr
        said = process.stderr.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"{process.args!r} failed:\n{said}")
        peaks.append(usage.ru_maxrss * 1024 / 1e9)
    return time.perf_counter() - start, peaks
