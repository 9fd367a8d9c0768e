"""Makes figures for papers within limits, so that visitors who ask for many cannot tie a process up."""

import threading
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from django.conf import settings
from django.core.cache import caches

from ssdd_eval.present.figures import Figure, preview

from ..errors import Invalid, Unavailable
from ..isolation.calls import OverLimit, call, figure_forker
from ..isolation.limits import Limits
from . import workload
from .caching import cache_key

MOST_CPU_SECONDS = 10
BUSY = "The server is busy with other figures. Try again in a few seconds."

# A request that waits blocks a thread. Of these few, one makes its figure while the others wait.
WAITING_SLOTS, MAKER_SLOT = threading.Semaphore(3), threading.Semaphore()


class FigureFile(NamedTuple):
    data: bytes
    caption: str
    warnings: list[str]


def figure_file(inputs: tuple, make: Callable[[], Figure], format: str) -> FigureFile:
    """Made once, and kept. `inputs` must name all that `make` reads, and the caller has asked the policy."""
    kept, key = caches["process"], cache_key(("figure", inputs, format))
    if (file := kept.get(key)) is not None:
        return file
    with workload.slot(WAITING_SLOTS, busy=BUSY), workload.slot(MAKER_SLOT, workload.MAX_WAIT_SECONDS, BUSY):
        if (file := kept.get(key)) is None:  # it may have been made during the wait
            file = _render(make(), format)
            kept.set(key, file, timeout=None)
    return file


def _render(figure: Figure, format: str) -> FigureFile:
    limits = Limits(MOST_CPU_SECONDS, settings.SSDD_JOB_MEMORY_MB, workload.COSTLY_NICENESS)
    render = partial(preview.preview, figure) if format == preview.FORMAT else partial(figure.render, format)
    try:
        data, warnings = call(render, limits, figure_forker)
    except OverLimit:
        raise Invalid(
            f"This figure takes more than the limit of {limits.cpu_seconds} s or {limits.memory_mb} MB. "
            "Choose fewer rows or images, or make it on your own computer with the ssdd command."
        ) from None
    except ChildProcessError:
        raise Unavailable("Making the figure was interrupted. Try again.", 5) from None
    return FigureFile(data, figure.caption, warnings)
