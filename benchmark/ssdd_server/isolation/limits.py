import os
import resource
import signal
import sys
from typing import NamedTuple


class Limits(NamedTuple):
    cpu_seconds: float
    memory_mb: int
    niceness: int = 0

    def apply(self) -> None:
        """To this process, from now on."""
        signal.setitimer(signal.ITIMER_PROF, self.cpu_seconds)  # its signal kills, in C code too
        os.nice(self.niceness)
        cap_memory(self.memory_mb)


def cap_memory(megabytes: int) -> None:
    """Only Linux counts mapped memory against this limit."""
    if sys.platform == "linux":
        _, ceiling = resource.getrlimit(resource.RLIMIT_DATA)
        wanted = megabytes * 2**20
        limit = wanted if ceiling == resource.RLIM_INFINITY else min(wanted, ceiling)
        resource.setrlimit(resource.RLIMIT_DATA, (limit, ceiling))


def peak_memory_mb() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 2**20
