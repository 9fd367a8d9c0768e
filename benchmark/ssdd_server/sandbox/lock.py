"""What a child does to itself before it sees a model. None of it needs a privilege, or can be undone."""

import ctypes
import errno
import math
import mmap
import os
import resource
import signal
import time
from contextlib import suppress
from pathlib import Path

REQUESTS, ANSWERS = 0, 3  # the descriptors of the two pipes
PR_SET_PDEATHSIG, PR_SET_DUMPABLE = 1, 4
# None of these reaches beyond the process. All others fail, such as open, socket, exec, clone and kill.
ALLOWED_CALLS = (
    "brk", "munmap", "mremap", "futex", "sched_yield", "getcpu", "getpid", "gettid", "getrandom",
    "gettimeofday", "rt_sigprocmask", "rt_sigreturn", "restart_syscall", "exit", "exit_group",
)  # fmt: skip
SPARE_SECONDS = 2
OWN_CLOCKS = range(8)  # other numbers name the clocks of other processes
MADV_NOHUGEPAGE = 15  # the last advice that is only about the process's own pages


def die_with(parent: int) -> None:
    """To be exact: with the parent's thread that started this process."""
    prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent:
        os._exit(1)


def prctl(option: int, value: int) -> None:
    if ctypes.CDLL(None, use_errno=True).prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0))):
        raise OSError(ctypes.get_errno(), "prctl failed")


def lock(cpu_seconds: int, memory_mb: int) -> None:
    """Call it after every import. Only the two pipes are left of the outside world."""
    import pyseccomp as seccomp  # it looks for libseccomp as it is imported

    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))
    rules.set_attr(seccomp.Attr.CTL_TSYNC, 1)  # for the threads that a library has started, too
    for name in ALLOWED_CALLS:
        rules.add_rule(seccomp.ALLOW, name)
    rules.add_rule(seccomp.ALLOW, "read", seccomp.Arg(0, seccomp.EQ, REQUESTS))
    rules.add_rule(seccomp.ALLOW, "write", seccomp.Arg(0, seccomp.EQ, ANSWERS))
    rules.add_rule(seccomp.ALLOW, "clock_gettime", seccomp.Arg(0, seccomp.LT, len(OWN_CLOCKS)))
    rules.add_rule(seccomp.ALLOW, "madvise", seccomp.Arg(2, seccomp.LE, MADV_NOHUGEPAGE))
    no_code = seccomp.Arg(2, seccomp.MASKED_EQ, mmap.PROT_EXEC, 0)
    no_file = seccomp.Arg(3, seccomp.MASKED_EQ, mmap.MAP_ANONYMOUS, mmap.MAP_ANONYMOUS)
    rules.add_rule(seccomp.ALLOW, "mmap", no_code, no_file)
    rules.add_rule(seccomp.ALLOW, "mprotect", no_code)

    with suppress(OSError):  # if the whole machine runs out of memory, this process goes first
        Path("/proc/self/oom_score_adj").write_text("1000")
    pages = int(Path("/proc/self/statm").read_text().split()[0])
    # Unlike the limit on data, that on addresses also counts shared and stack-like mappings.
    set_limit(resource.RLIMIT_AS, pages * mmap.PAGESIZE + memory_mb * 2**20)
    set_limit(resource.RLIMIT_DATA, pages * mmap.PAGESIZE + memory_mb * 2**20)
    # The parent stops it sooner, and says why. This holds even if the parent is frozen.
    set_limit(resource.RLIMIT_CPU, math.ceil(time.process_time()) + cpu_seconds + SPARE_SECONDS)
    set_limit(resource.RLIMIT_CORE, 0)
    prctl(PR_SET_DUMPABLE, 0)  # a crash must leave no copy of the model or the pixels
    rules.load()


def set_limit(kind: int, wanted: int) -> None:
    _, ceiling = resource.getrlimit(kind)
    limit = wanted if ceiling == resource.RLIM_INFINITY else min(wanted, ceiling)
    resource.setrlimit(kind, (limit, limit))
