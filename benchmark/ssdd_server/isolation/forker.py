"""The program behind `calls.Forker`. For each socket that it is sent, a child serves calls.

Its arguments are the modules to import here once, and not in each child.
"""

import gc
import os
import pickle
import selectors
import signal
import socket
import sys
import traceback
from importlib import import_module
from io import BufferedRWPair
from typing import NoReturn

from ssdd_eval import SSDDError

from .limits import peak_memory_mb

IDLE_SECONDS = 60
MOST_KEPT_MB = 150  # a child that has needed more ends, since it may never give the memory back


def serve_calls(connection: socket.socket) -> NoReturn:
    try:
        stream = connection.makefile("rwb")
        while serve_call(stream):
            gc.collect()
            with selectors.DefaultSelector() as selector:
                selector.register(connection, selectors.EVENT_READ)
                if not selector.select(IDLE_SECONDS):
                    break
    finally:
        os._exit(0)


def serve_call(stream: BufferedRWPair) -> bool:
    """Returns whether this process is fit for another call."""
    limits = pickle.load(stream)
    limits.apply()
    value: object = None
    error: Exception | None = None
    try:
        value = pickle.load(stream)()
    except (SSDDError, MemoryError) as raised:
        error = raised
    except Exception:  # pickling would lose where it happened
        error = RuntimeError(traceback.format_exc())
    went_well = error is None or isinstance(error, SSDDError)
    # A process cannot raise its priority again.
    serves_again = went_well and not limits.niceness and peak_memory_mb() < MOST_KEPT_MB
    pickle.dump((value, error, serves_again), stream)
    stream.flush()
    return serves_again


def main() -> None:
    os.setpgid(0, 0)  # out of Ctrl-C's reach, and so that it can end with all its children
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # so that children leave no zombies
    for module in sys.argv[1:]:
        import_module(module)
    gc.freeze()
    gc.disable()  # a child collects between its calls
    requests = socket.socket(fileno=0)
    while descriptors := socket.recv_fds(requests, 1, 1)[1]:
        with socket.socket(fileno=descriptors[0]) as connection:
            if os.fork() == 0:
                requests.close()
                serve_calls(connection)
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    main()
