"""Runs a few long-lived processes: restarts any that dies, and stops them all on Ctrl-C or SIGTERM."""

import logging
import os
import signal
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NoReturn

from django.db import connections

log = logging.getLogger(__name__)

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
STOP_SECONDS = 8  # under the 10 s that Docker waits
RESTART_SECONDS = 1  # between two starts of one role
Role = Callable[[], None]


def supervise(roles: Mapping[str, Role]) -> None:
    """The processes are forks, so they start at once with all that this one has imported and cached."""
    stop_signals: list[int] = []
    for number in STOP_SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, lambda number, _: stop_signals.append(number))
    connections.close_all()
    running: dict[str, int] = {}
    not_before = dict.fromkeys(roles, 0.0)
    try:
        while not stop_signals:
            for name, role in roles.items():
                if name not in running and time.monotonic() >= not_before[name]:
                    running[name] = start(role)
                    not_before[name] = time.monotonic() + RESTART_SECONDS
                    log.info("started", extra={"role": name, "child": running[name]})
            time.sleep(0.1)
            for name, code in reap(running).items():
                log.error("process ended; restarting it", extra={"role": name, "exit_code": code})
    finally:
        stop_all(running)


def start(role: Role) -> int:
    supervisor = os.getpid()
    # Blocked across the fork, so that a child never runs the supervisor's handlers.
    signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    pid = os.fork()
    if pid == 0:
        run_child(role, supervisor)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
    return pid


def run_child(role: Role, supervisor: int) -> NoReturn:
    code = 1
    try:
        os.setpgid(0, 0)  # Ctrl-C reaches the supervisor alone, and a group can be killed whole
        threading.Thread(target=stop_when_orphaned, args=[supervisor], daemon=True).start()
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
        role()
        code = 0
    except SystemExit as end:
        code = end.code if isinstance(end.code, int) else int(end.code is not None)
    except BaseException:
        log.exception("process failed")
    finally:
        os._exit(code)


def stop_when_orphaned(supervisor: int) -> None:
    while os.getppid() == supervisor:
        time.sleep(0.5)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(STOP_SECONDS)
    os.killpg(0, signal.SIGKILL)


def reap(running: dict[str, int]) -> dict[str, int]:
    """Forgets the processes that have ended, kills what they left behind, and returns their exit codes."""
    ended = {}
    for name, pid in list(running.items()):
        waited, status = os.waitpid(pid, os.WNOHANG)
        if waited:
            kill_group(running.pop(name))
            ended[name] = os.waitstatus_to_exitcode(status)
    return ended


def stop_all(running: dict[str, int]) -> None:
    for pid in running.values():
        os.kill(pid, signal.SIGTERM)
    deadline = time.monotonic() + STOP_SECONDS
    while running and time.monotonic() < deadline:
        time.sleep(0.02)
        reap(running)
    for pid in running.values():
        kill_group(pid)
        os.waitpid(pid, 0)


def kill_group(leader: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)
