"""The only process that parses or runs a model. It gets one model, and then images, a batch at a time."""

import math
import os
import sys
from collections.abc import Iterator

from .messages import Message, read_message
from .start import send, start_locked

MAX_ERROR_LENGTH = 1500


def main(parent: int, cpu_seconds: int, memory_mb: int) -> None:
    start_locked(parent, cpu_seconds, memory_mb, prepare)
    try:
        serve()
    except MemoryError:
        send(Message({"out_of_memory": True}))
    except Exception as error:
        send(Message({"error": describe(error)[:MAX_ERROR_LENGTH]}))
    os._exit(0)


def prepare() -> None:
    from ssdd_eval.running.model import warm_up

    warm_up()


def serve() -> None:
    import numpy as np

    from ssdd_eval.running.model import Model

    options, data = receive()
    model = Model(data, options["task"], options["threshold"])
    del data
    send(Message({"run_as": model.run_as, "at_once": model.at_once}))

    def batch() -> Iterator[np.ndarray]:
        while True:
            image, pixels = receive()
            yield np.frombuffer(pixels, np.uint8).reshape(image["shape"])
            if image["is_last"]:
                return

    while True:
        for found in model.run_together(batch()):
            send(Message({}, found.to_bytes()))


def receive() -> Message:
    return read_message(sys.stdin.buffer.read, math.inf)


def describe(error: Exception) -> str:
    from ssdd_eval.errors import SSDDError

    return str(error) if isinstance(error, SSDDError) else f"The model could not be run: {error!r}"
