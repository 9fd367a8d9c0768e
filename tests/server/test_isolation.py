"""A child serves call after call, and is replaced whenever it is no longer fit for one."""

import multiprocessing
import os
import signal
from functools import partial

import pytest

from ssdd_eval import SSDDError, load_dataset
from ssdd_server.isolation.calls import Forker, OverLimit, call
from ssdd_server.isolation.limits import Limits

LIMITS = Limits(cpu_seconds=20, memory_mb=2048)


@pytest.fixture(scope="module")
def parent():
    forker = Forker()
    yield forker
    forker.forget_children()
    forker.requests.close()
    forker.process.wait()


def pid(parent):
    return call(os.getpid, LIMITS, parent)


def test_a_refusal_keeps_the_child(parent, tmp_path):
    first = pid(parent)
    with pytest.raises(SSDDError):
        call(partial(load_dataset, tmp_path), LIMITS, parent)
    assert pid(parent) == first != os.getpid()


@pytest.mark.parametrize(
    ("function", "limits", "error"),
    [
        (partial(sum, range(10**12)), Limits(0.05, 2048), OverLimit),
        (partial(int, "no number"), LIMITS, RuntimeError),
        (partial(os._exit, 1), LIMITS, ChildProcessError),
    ],
)
def test_a_failure_ends_the_child(parent, function, limits, error):
    first = pid(parent)
    with pytest.raises(error):
        call(function, limits, parent)
    assert pid(parent) != first


def test_a_child_that_needed_much_memory_or_lost_its_priority_ends(parent):
    first = pid(parent)
    call(partial(exec, "bytearray(b'x') * 200 * 2**20"), LIMITS, parent)
    assert first != (second := pid(parent))
    usual = call(partial(os.nice, 0), LIMITS, parent)
    assert call(os.getpid, LIMITS._replace(niceness=1), parent) == second != pid(parent)
    assert call(partial(os.nice, 0), LIMITS, parent) == usual


def test_each_call_has_its_whole_time(parent):
    first, busy = (
        pid(parent),
        "import time\nend = time.process_time() + 0.1\nwhile time.process_time() < end: 0",
    )
    for _ in range(3):
        call(partial(exec, busy), Limits(0.25, 2048), parent)
    assert pid(parent) == first


def test_a_call_does_not_notice_that_the_idle_child_was_killed(parent):
    os.kill(first := pid(parent), signal.SIGKILL)
    assert pid(parent) != first


@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_a_forked_process_gets_a_child_of_its_own(parent):
    first, context = pid(parent), multiprocessing.get_context("fork")
    answers = context.SimpleQueue()
    process = context.Process(target=lambda: answers.put(pid(parent)))
    process.start()
    assert answers.get() != first == pid(parent)
    process.join()
