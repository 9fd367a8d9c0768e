"""What a locked child cannot do, shown with a file, a listener and a secret that each test makes itself."""

import io
import os
import socket
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from ssdd_server.sandbox import start
from ssdd_server.sandbox.messages import SIZES, Garbled, Message, read_message
from ssdd_server.sandbox.process import Child, Limits, NoSandbox
from tests.needs import need
from tests.server import sandbox_probe

need(sys.platform == "linux", "the sandbox needs Linux")


def probe():
    child = Child("tests.server.sandbox_probe", Limits(5, 200), lambda _: None)
    child.wait_until_locked()
    return child


@pytest.fixture
def given(tmp_path, monkeypatch):
    monkeypatch.setenv("SANDBOX_TEST_SECRET", "swordfish")
    (file := tmp_path / "labels.txt").write_text("a ship at 10, 20")
    with socket.create_server(("127.0.0.1", 0)) as listener, file.open("rb") as opened:
        os.set_inheritable(opened.fileno(), True)
        listener.setblocking(False)
        values = {"file": str(file), "port": listener.getsockname()[1], "descriptor": opened.fileno()}
        yield values | {"pid": os.getpid()}, listener


@pytest.mark.filterwarnings("ignore:This process.*is multi-threaded")
def test_a_locked_child_reaches_no_file_socket_process_or_secret(given, tmp_path):
    values, listener = given
    with probe() as child:
        child.tell(Message(values))
        answer = child.answer(0).values
    assert answer["main"] == answer["thread"] == []
    assert set(answer["variables"]) <= {*start.VARIABLES, "LC_CTYPE"}  # which Python sets itself
    assert not (tmp_path / "written").exists()
    with pytest.raises(BlockingIOError):
        listener.accept()

    # Each attempt is a real one: it works where there is no lock.
    assert len(sandbox_probe.try_all(values)) == 10
    listener.accept()[0].close()


def test_a_child_dies_with_its_parent(given):
    def leave_one_behind():
        child = probe()
        child.tell(Message(given[0]))
        child.answer(0)
        return child

    with ThreadPoolExecutor(1) as parent:
        child = parent.submit(leave_one_behind).result()
    with child:
        assert child.process.wait(60) == -9
        assert child.cpu_seconds < 5


def test_a_child_that_cannot_lock_itself_is_given_nothing(tmp_path, monkeypatch):
    (tmp_path / "pyseccomp.py").write_text("raise RuntimeError('Unable to find libseccomp')")
    monkeypatch.syspath_prepend(tmp_path)
    with Child("tests.server.sandbox_probe", Limits(5, 200), lambda _: None) as child:
        with pytest.raises(NoSandbox, match="Unable to find libseccomp"):
            child.wait_until_locked()
        assert child.process.wait(60) == 1


@pytest.mark.parametrize(
    "data",
    [
        SIZES.pack(2**31, 0),
        SIZES.pack(2, 101) + b"{}",
        SIZES.pack(2, 0) + b"[]",
        SIZES.pack(2, 0) + b"\xff\xfe",
        SIZES.pack(60_000, 0) + b"[" * 60_000,
    ],
    ids=["long values", "long data", "no mapping", "no text", "deep"],
)
def test_an_answer_that_is_no_message_is_not_read(data):
    with pytest.raises(Garbled):
        read_message(io.BytesIO(data).read, 100)
