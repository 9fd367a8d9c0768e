"""A live site whose processes are killed while they run a model."""

import os
import signal
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

import ssdd_eval
from ssdd_client import Client
from ssdd_eval.running import run_model
from ssdd_server.sandbox.process import why_unavailable
from tests.models import graphs
from tests.needs import need
from tests.server.faults import CURRENT, kill
from tests.server.processes import Redis, Site, wait_for

need(why_unavailable() is None, "this machine cannot run models")


def status_of(pid):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return {key: value.strip() for key, _, value in (line.partition(":") for line in lines)}


def is_alive(pid):
    with suppress(OSError):
        return not status_of(pid)["State"].startswith("Z")
    return False


def descends_from(pid, ancestor):
    return pid == ancestor or (pid > 1 and descends_from(int(status_of(pid)["PPid"]), ancestor))


def freeze_locked_child(site):
    """Returns it and its worker. The run cannot end now, however small the model is."""

    def find():
        for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):  # noqa: PTH208
            with suppress(OSError):
                is_child = b"sandbox.child" in Path(f"/proc/{pid}/cmdline").read_bytes()
                if is_child and descends_from(pid, site.process.pid) and status_of(pid)["Seccomp"] == "2":
                    os.kill(pid, signal.SIGSTOP)
                    return pid
        return None

    child = wait_for(find, 110, "a locked child", pause=0.02)
    return child, int(status_of(child)["PPid"])


def submit_by_command(model, site, token):
    (site.folder / "model.onnx").write_bytes(model)
    ssdd = [sys.executable, "-c", "from ssdd_client.cli import main; main()"]
    return subprocess.Popen(
        [*ssdd, "submit", "model.onnx", "--task", "bbox", "--method", "MyNet", "--public"],
        cwd=site.folder,
        env=site.env | {"SSDD_URL": site.url, "SSDD_TOKEN": token},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


@pytest.mark.parametrize("with_redis", [False, True], ids=["embedded", "celery"])
def test_killing_the_child_the_worker_or_redis_ends_in_one_right_score(with_redis, demo, demo_path, request):
    model = graphs.bright_spots()
    with ExitStack() as stack:
        variables = {"SSDD_DATA": demo_path, "SSDD_PROCESSES": 1, "SSDD_MODEL_CORES": 1}
        if with_redis:
            redis = stack.enter_context(Redis())
            database = request.getfixturevalue("postgres").migrated_database()
            variables |= {"REDIS_URL": redis.url, "DATABASE_URL": database}
        site = stack.enter_context(Site(**variables))
        token = site.token("alice")
        client = stack.enter_context(Client(site.url, token))
        command = stack.enter_context(submit_by_command(model, site, token))
        stack.callback(command.kill)

        child, _ = freeze_locked_child(site)
        [entry] = client.submissions()
        assert entry.progress["stage"] == "running"
        assert client.submit(ssdd_eval.datasets.sample_predictions(demo, "bbox"), "bbox", "File").report
        kill([child])
        wait_for(lambda: not is_alive(child))

        child, worker = freeze_locked_child(site)
        kill([worker])
        wait_for(lambda: not is_alive(child), what="the child to die with its worker")
        site.query("UPDATE ssdd_modelrun SET lease_until = '2000-01-01' WHERE attempts = 2 RETURNING id")

        if with_redis:
            child, _ = freeze_locked_child(site)
            redis.stop(signal.SIGKILL)
            os.kill(child, signal.SIGCONT)
        printed, progress = command.communicate(timeout=110)
        assert "Verified. The site measured" in printed and "Running the model: " in progress
        entry = client.submission(entry)

        right = run_model(model, demo, "bbox", cores=1).predictions
        assert (
            entry.verified and entry.report["predictions"] == ssdd_eval.evaluate(right, demo, "bbox").digest
        )
        assert (entry.id, "scored", 1, 1) in site.query(CURRENT)
        assert site.query("SELECT attempts FROM ssdd_modelrun") == [(3,)]
        assert len(list(site.home.glob(f"files/uploads/{entry.id}*"))) == 2
        assert client.account().model_quota_remaining == 2
