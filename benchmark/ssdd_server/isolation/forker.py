"""The program behind `calls.Forker`. For each socket that it is sent, a child serves one call.

Its arguments are the modules to import here once, and not in each child.
"""

import gc
import os
import pickle
import signal
import socket
import sys
import traceback
from importlib import import_module
from typing import NoReturn

from ssdd_eval import SSDDError


def serve_call(connection: socket.socket) -> NoReturn:
    try:
        stream = connection.makefile("rwb")
        pickle.load(stream).apply()
        outcome: tuple[object, Exception | None]
        try:
            outcome = pickle.load(stream)(), None
        except (SSDDError, MemoryError) as error:
            outcome = None, error
        except Exception:  # pickling would lose where it happened
            outcome = None, RuntimeError(traceback.format_exc())
        pickle.dump(outcome, stream)
        stream.flush()
    finally:
        os._exit(0)


def main() -> None:
    os.setpgid(0, 0)  # out of Ctrl-C's reach, and so that it can end with all its children
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # so that children leave no zombies
    for module in (f"{__package__}.limits", *sys.argv[1:]):
        import_module(module)
    gc.disable()  # a child lives for one call
    requests = socket.socket(fileno=0)
    while descriptors := socket.recv_fds(requests, 1, 1)[1]:
        with socket.socket(fileno=descriptors[0]) as connection:
            if os.fork() == 0:
                requests.close()
                serve_call(connection)
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    main()
