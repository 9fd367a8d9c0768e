"""A child that locks itself as one with a model does, and then tries what it must not be able to do."""

import math
import os
import socket
import subprocess
import sys
import threading
from pathlib import Path

from ssdd_server.sandbox.messages import Message, read_message
from ssdd_server.sandbox.start import send, start_locked


def connect(port):
    with socket.socket() as connection:
        connection.connect(("127.0.0.1", port))


def fork():
    if (pid := os.fork()) == 0:
        os._exit(0)
    os.waitpid(pid, 0)


def try_all(given):
    """The names of the attempts that worked."""
    attempts = {
        "read a file": lambda: Path(given["file"]).read_bytes(),
        "write a file": lambda: Path(given["file"]).with_name("written").touch(),
        "list a folder": lambda: list(Path(given["file"]).parent.iterdir()),
        "connect": lambda: connect(given["port"]),
        "start a program": lambda: subprocess.run([sys.executable, "-S", "-c", ""], check=True),
        "fork": fork,
        "signal the test": lambda: os.kill(given["pid"], 0),
        "read an inherited file": lambda: os.read(given["descriptor"], 1),
        "see the secret": lambda: os.environ["SANDBOX_TEST_SECRET"],
        "take more memory": lambda: bytes(300 * 2**20),
    }
    worked = []
    for name, attempt in attempts.items():
        try:
            attempt()
        except OSError, KeyError, MemoryError:
            continue
        worked.append(name)
    return worked


def main(parent, cpu_seconds, memory_mb):
    given, asked, in_thread = {}, threading.Event(), []

    def try_later():
        asked.wait()
        in_thread.extend(try_all(given))

    earlier_thread = threading.Thread(target=try_later, daemon=True)
    start_locked(parent, cpu_seconds, memory_mb, earlier_thread.start)
    given |= read_message(sys.stdin.buffer.read, math.inf).values
    asked.set()
    earlier_thread.join()
    send(Message({"main": try_all(given), "thread": in_thread, "variables": sorted(os.environ)}))
    while True:  # even if its pipes close
        pass
