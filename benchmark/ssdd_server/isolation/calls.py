"""Calls a function in a new process, which cannot block this one's threads and is killed at its limits."""

import os
import pickle
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

from .limits import Limits


class OverLimit(Exception):
    """The call needed more time or memory than it was given."""


class Forker:
    """A process with no threads, which is safe to fork. It ends once nobody has its socket open.

    multiprocessing's fork server would import our main module again for each call.
    """

    def __init__(self, *preloaded: str) -> None:
        self.preloaded = preloaded
        self.requests: socket.socket | None = None
        self.lock = threading.Lock()

    def start(self) -> socket.socket:
        self.requests, theirs = socket.socketpair()
        import_path = os.pathsep.join(str(Path(folder).resolve()) for folder in sys.path)
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-m", f"{__package__}.forker", *self.preloaded],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                cwd="/",  # or a file in the operator's folder could be taken for a module
                env=os.environ | {"PYTHONPATH": import_path},
            )
        return self.requests

    def fork(self) -> socket.socket:
        """A connection to a new child."""
        ours, theirs = socket.socketpair()
        with self.lock, theirs:
            try:
                socket.send_fds(self.requests or self.start(), [b"!"], [theirs.fileno()])
            except ConnectionError:  # it was killed
                socket.send_fds(self.start(), [b"!"], [theirs.fileno()])
        return ours


forker = Forker(f"{__package__}.reading", "PIL.ImageDraw")
# Apart, so that only a process that is asked for a figure pays for matplotlib.
figure_forker = Forker("ssdd_eval.present.figures.rendering", "PIL.JpegImagePlugin")


def call[T](function: Callable[[], T], limits: Limits, parent: Forker = forker) -> T:
    """Returns or raises what the function did. Raises ChildProcessError if its process died early."""
    started = time.monotonic()
    try:
        with parent.fork() as child, child.makefile("rwb") as stream:
            pickle.dump(limits, stream)
            pickle.dump(function, stream)
            stream.flush()
            value, error = pickle.load(stream)
    except EOFError, ConnectionError, pickle.UnpicklingError:
        if time.monotonic() - started < limits.cpu_seconds:
            raise ChildProcessError("the child process died") from None
        raise OverLimit from None
    if isinstance(error, MemoryError):
        raise OverLimit
    if error:
        raise error
    return value
