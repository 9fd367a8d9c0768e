"""Calls a function in a child process, which cannot block this one's threads and is killed at its limits."""

import os
import pickle
import socket
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from .limits import Limits

MOST_IDLE = 4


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
        self.idle: deque[socket.socket] = deque()  # to children that can serve another call
        os.register_at_fork(after_in_child=self.forget_children)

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

    def take_idle(self) -> socket.socket | None:
        with suppress(IndexError):
            return self.idle.pop()
        return None

    def forget_children(self) -> None:
        """Two processes that shared a child would get each other's answers."""
        while child := self.take_idle():
            child.close()


forker = Forker(f"{__package__}.reading", "PIL.ImageDraw")
# Apart, so that only a process that is asked for a figure pays for matplotlib.
figure_forker = Forker("ssdd_eval.present.figures.rendering", "PIL.JpegImagePlugin")


def call[T](function: Callable[[], T], limits: Limits, parent: Forker = forker) -> T:
    """Returns or raises what the function did. Raises ChildProcessError if its process died early.

    A child that has served a call is used again: a new one would take longer than reading a usual file does.
    """
    if child := parent.take_idle():
        with suppress(ChildProcessError):  # it has ended meanwhile
            return call_in(child, function, limits, parent)
    return call_in(parent.fork(), function, limits, parent)


def call_in[T](child: socket.socket, function: Callable[[], T], limits: Limits, parent: Forker) -> T:
    started = time.monotonic()
    with ExitStack() as closing:
        closing.enter_context(child)
        try:
            with child.makefile("rwb") as stream:
                pickle.dump(limits, stream)
                pickle.dump(function, stream)
                stream.flush()
                value, error, serves_again = pickle.load(stream)
        except EOFError, ConnectionError, pickle.UnpicklingError:
            if time.monotonic() - started < limits.cpu_seconds:
                raise ChildProcessError("the child process died") from None
            raise OverLimit from None
        if serves_again and len(parent.idle) < MOST_IDLE:
            closing.pop_all()
            parent.idle.append(child)
    if isinstance(error, MemoryError):
        raise OverLimit
    if error:
        raise error
    return value
