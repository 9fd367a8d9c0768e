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
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple, Self

from ssdd_eval.errors import SSDDError

from .messages import Garbled, Message, TooLong, read_message

NICENESS = 10  # a worker that scores a prediction file gets nine tenths of a core that they share
WATCH_SECONDS = 0.1
START_SECONDS = 120  # on a very busy machine
PIPE_BYTES = 2**20
START = "import sys; sys.path[:] = sys.argv[4:]; from {module} import main; main(*map(int, sys.argv[1:4]))"


class Limits(NamedTuple):
    cpu_seconds: int
    memory_mb: int


class NoSandbox(SSDDError):
    """This machine cannot lock a child, so it must run no model."""


class ModelFault(SSDDError):
    """The model is at fault. The text may come from the child, and so from the images that it has seen."""


class Interrupted(Exception):
    """Something else killed the child, so another try may succeed."""


class Child:
    """Use it in a `with` block, in one thread: the kernel kills it when that thread ends.

    `watch` is called often while the parent waits. It ends the wait by raising.
    """

    def __init__(self, module: str, limits: Limits, watch: Callable[[Child], None]) -> None:
        self.limits, self.watch = limits, watch
        self._cpu_seconds = 0.0
        numbers = map(str, (os.getpid(), *limits))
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
        os.set_blocking(self.requests, False)
        with suppress(OSError):  # an image then goes through in one piece
            fcntl.fcntl(self.requests, fcntl.F_SETPIPE_SZ, PIPE_BYTES)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.cpu_seconds()
        with self.process:
            self.process.kill()

    def wait_until_locked(self) -> None:
        """The child has seen nothing of ours yet, so this one message can be believed."""
        deadline, watch = time.monotonic() + START_SECONDS, self.watch

        def watch_start(_: Child) -> None:
            if time.monotonic() > deadline:
                raise Interrupted("the child took too long to start")

        self.watch = watch_start
        try:
            first = self.receive(0).values
        except ModelFault:
            raise NoSandbox(f"its child process ended with the code {self.process.returncode}.") from None
        finally:
            self.watch = watch
        if first.get("locked") is not True:
            raise NoSandbox(str(first.get("error")))

    def lower_priority(self) -> None:
        with suppress(OSError):  # it has ended, or the whole site has a lower priority
            os.setpriority(os.PRIO_PROCESS, self.process.pid, NICENESS)

    def cpu_seconds(self) -> float:
        """By the kernel's count."""
        if self.process.returncode is None:
            with suppress(OSError):
                self._cpu_seconds = time.clock_gettime(~self.process.pid << 3 | 2)  # clock_getcpuclockid
        return self._cpu_seconds

    def ask(self, request: Message, max_bytes: int) -> Message:
        with suppress(BrokenPipeError):  # its last words, or its end, say why
            for part in request.parts():
                while part:
                    self.wait_for(self.requests, select.POLLOUT)
                    part = part[os.write(self.requests, part) :]
        return self.receive(max_bytes)

    def receive(self, max_bytes: int) -> Message:
        try:
            return read_message(self.read, max_bytes)
        except TooLong:
            raise ModelFault(f"The model's output for one image is over {max_bytes >> 20} MB.") from None
        except Garbled:
            raise ModelFault("The model damaged the process that ran it.") from None

    def read(self, count: int) -> bytearray:
        data = bytearray()
        while len(data) < count:
            self.wait_for(self.answers, select.POLLIN)
            if not (part := os.read(self.answers, min(count - len(data), PIPE_BYTES))):
                raise self.cause_of_end()
            data += part
        return data

    def wait_for(self, pipe: int, event: int) -> None:
        poll = select.poll()
        poll.register(pipe, event)
        self.watch(self)
        while not poll.poll(WATCH_SECONDS * 1000):
            self.watch(self)

    def cause_of_end(self) -> Exception:
        self.watch(self)  # if it met the kernel's limit on time, this says so
        code = self.process.wait()  # it cannot close its pipe in any other way than by ending
        if -code in (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            return Interrupted(f"the child got {signal.Signals(-code).name}")
        cause = signal.strsignal(-code) if code < 0 else f"exit code {code}"
        return ModelFault(
            f"The model crashed onnxruntime ({cause}). It may be damaged, "
            f"or need more than the limit of {self.limits.memory_mb} MB of memory."
        )


@cache
def why_unavailable() -> str | None:
    """Locks a child that imports little and runs nothing. Each child that gets a model locks itself anew."""
    if sys.platform != "linux":
        return "its sandbox needs Linux. The Docker image has one."
    for package in ("onnxruntime", "onnx", "pyseccomp"):
        if find_spec(package) is None:
            version = "{}.{}".format(*sys.version_info)
            return f"the package {package} is not installed for this Python, {version}."
    try:
        with Child(f"{__package__}.start", Limits(START_SECONDS, 256), lambda _: None) as child:
            child.wait_until_locked()
    except NoSandbox as error:
        return str(error)
    return None
