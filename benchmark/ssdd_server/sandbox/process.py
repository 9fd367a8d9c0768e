"""A child as its parent sees it. The parent keeps the time, and believes nothing that the child says."""

import fcntl
import os
import select
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

from ssdd_eval import SSDDError, running

from .messages import Garbled, Message, read_message

WATCH_SECONDS = 0.1
PIPE_BYTES = 2**20
START = "import sys; sys.path[:] = sys.argv[4:]; from {module} import main; main(*map(int, sys.argv[1:4]))"


class Limits(NamedTuple):
    cpu_seconds: int
    memory_mb: int
    niceness: int = 0


class NoSandbox(SSDDError):
    """This machine cannot lock a child, so it must run no model."""


class ModelFault(SSDDError):
    """The model is at fault. The text may come from the child, and so from the images that it has seen."""


class Crashed(ModelFault):
    """The child ended by itself."""


class Interrupted(Exception):
    """Something else killed the child, so another try may succeed."""


class Child:
    """Use it in a `with` block, in one thread: the kernel kills it when that thread ends.

    `watch` is called often while the parent waits. It ends the wait by raising.
    """

    def __init__(self, module: str, limits: Limits, watch: Callable[[Child], None]) -> None:
        self.limits, self.watch = limits, watch
        self.locked_at: float | None = None  # on its CPU clock
        self.requests_made = 0
        self.asked_at = self.cpu_seconds = self.seconds_on_request = 0.0
        numbers = map(str, (os.getpid(), limits.cpu_seconds, limits.memory_mb))
        folders = [str(Path(folder).absolute()) for folder in sys.path]
        self.process = subprocess.Popen(
            [sys.executable, "-I", "-c", START.format(module=module), *numbers, *folders],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd="/",
            env={},
        )
        assert self.process.stdin and self.process.stdout
        self.requests, self.answers = self.process.stdin.fileno(), self.process.stdout.fileno()
        with suppress(OSError):  # it has ended already
            os.setpriority(os.PRIO_PROCESS, self.process.pid, os.nice(0) + limits.niceness)
        os.set_blocking(self.requests, False)
        with suppress(OSError):  # an image then goes through in one piece
            fcntl.fcntl(self.requests, fcntl.F_SETPIPE_SZ, PIPE_BYTES)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self.process:
            self.process.kill()

    def wait_until_locked(self) -> None:
        """The child has seen nothing of ours yet, so this one message can be believed."""
        try:
            first = read_message(self.read, 0).values
        except Garbled, Crashed:
            raise NoSandbox("The sandbox ended as it started.") from None
        if first.get("locked") is not True:
            raise NoSandbox(str(first.get("error")))
        self.locked_at = self.asked_at = self.cpu_clock()

    def cpu_clock(self) -> float:
        """By the kernel's count, which lasts until the process has been waited for."""
        return time.clock_gettime(~self.process.pid << 3 | 2)  # as clock_getcpuclockid does

    def tell(self, request: Message) -> None:
        assert self.locked_at is not None, "nothing goes to a child that is not locked"
        self.asked_at = self.cpu_clock()
        self.requests_made += 1
        with suppress(BrokenPipeError):  # its last words, or its end, say why
            for data in request.parts():
                part = memoryview(data)
                while part:
                    self.wait_for(self.requests, select.POLLOUT)
                    part = part[os.write(self.requests, part) :]

    def answer(self, max_bytes: int) -> Message:
        try:
            return read_message(self.read, max_bytes)
        except Garbled:
            raise ModelFault(f"The model's output is damaged, or over {max_bytes >> 20} MB.") from None

    def read(self, count: int) -> bytes:
        data = bytearray()
        while len(data) < count:
            self.wait_for(self.answers, select.POLLIN)
            if not (part := os.read(self.answers, min(count - len(data), PIPE_BYTES))):
                raise self.cause_of_end()
            data += part
        return bytes(data)

    def wait_for(self, pipe: int, event: int) -> None:
        poll = select.poll()
        poll.register(pipe, event)
        while True:
            is_ready = poll.poll(WATCH_SECONDS * 1000)
            if self.locked_at is not None:
                now = self.cpu_clock()
                self.cpu_seconds, self.seconds_on_request = now - self.locked_at, now - self.asked_at
            self.watch(self)
            if is_ready:
                return

    def cause_of_end(self) -> Exception:
        code = self.process.wait()  # it cannot close its pipe in any other way than by ending
        if -code in (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            return Interrupted(f"the child got {signal.Signals(-code).name}")
        cause = signal.strsignal(-code) if code < 0 else f"exit code {code}"
        return Crashed(
            f"The model crashed onnxruntime ({cause}). It may be damaged, "
            f"or need more than the limit of {self.limits.memory_mb} MB of memory."
        )


@cache
def why_unavailable() -> str | None:
    """Locks a child that imports little and runs nothing. Each child that gets a model locks itself anew."""
    if sys.platform != "linux":
        return "The sandbox needs Linux. The Docker image has one."
    if reason := running.why_unavailable():
        return reason
    try:
        with Child(f"{__package__}.start", Limits(1, 256), lambda _: None) as child:
            child.wait_until_locked()
    except NoSandbox as error:
        return str(error)
    return None
