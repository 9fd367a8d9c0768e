"""The first steps of every child. Run by itself, it only shows whether this machine can lock one."""

import os
import sys
from collections.abc import Callable

from .lock import ANSWERS, die_with, lock
from .messages import Message

# NumPy would start a thread for each core.
VARIABLES = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}


def start_locked(parent: int, cpu_seconds: int, memory_mb: int, prepare: Callable[[], None]) -> None:
    """Returns only if the process is locked, and tells the parent either way. `prepare` does the imports."""
    # The answers get a descriptor of their own, so that nothing that a library prints is taken for one.
    os.dup2(sys.stdout.fileno(), ANSWERS)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    try:
        die_with(parent)
        os.environ.update(VARIABLES)
        prepare()
        lock(cpu_seconds, memory_mb)
    except Exception as error:
        send(Message({"error": f"The sandbox did not start ({type(error).__name__}: {str(error)[:300]})."}))
        os._exit(1)
    send(Message({"locked": True}))


def send(message: Message) -> None:
    for part in map(memoryview, message.parts()):
        while part:
            part = part[os.write(ANSWERS, part) :]


def main(parent: int, cpu_seconds: int, memory_mb: int) -> None:
    start_locked(parent, cpu_seconds, memory_mb, lambda: None)
    os._exit(0)
