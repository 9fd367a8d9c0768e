"""The first steps of every child. Run by itself, it only shows whether this machine can lock one."""

import json
import os
from collections.abc import Callable

from .lock import die_with, lock

# onnxruntime would send telemetry, and numpy would start a thread for each core.
VARIABLES = {"ORT_DISABLE_TELEMETRY": "1", "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}


def start_locked[T](parent: int, cpu_seconds: int, memory_mb: int, imports: Callable[[], T]) -> T:
    """Returns what `imports` does, and only if the process is locked. Tells the parent either way."""
    try:
        die_with(parent)
        os.environ.update(VARIABLES)
        imported = imports()
        os.environ.clear()
        lock(cpu_seconds, memory_mb)
    except Exception as error:
        report(error=f"its sandbox did not start ({type(error).__name__}: {str(error)[:300]}).")
        os._exit(1)
    report(locked=True)
    return imported


def report(**values: object) -> None:
    """A message with no arrays. `messages` is not used, as numpy must wait for the variables."""
    header = json.dumps([values, {}]).encode()
    os.write(1, len(header).to_bytes(4) + header)


def main(parent: int, cpu_seconds: int, memory_mb: int) -> None:
    start_locked(parent, cpu_seconds, memory_mb, lambda: None)
    os._exit(0)
