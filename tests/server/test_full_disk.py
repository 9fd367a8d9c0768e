"""A site whose home is a real file system of a few megabytes, which only its own processes see."""

import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from tests.needs import need
from tests.server.processes import SSDD_SERVER, Site, wait_for

LEFT = """SELECT (SELECT count(*) FROM ssdd_submission WHERE NOT reference),
    (SELECT count(*) FROM ssdd_usage), (SELECT count(*) FROM ssdd_loosefile)"""


@pytest.fixture
def small_disk(tmp_path):
    """The command prefix that runs a program where `tmp_path` is small, and that folder from outside."""
    need(shutil.which("unshare") and shutil.which("nsenter"), "a small disk needs util-linux")
    script = 'mount -t tmpfs -o size=60m tmpfs "$0" && echo mounted && exec cat'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        need(holder.stdout.readline(), "a small disk needs user namespaces")
        enter = ("nsenter", "--target", str(holder.pid), "--user", "--mount", "--preserve-credentials")
        yield enter, Path(f"/proc/{holder.pid}/root{tmp_path}")


def query(site, disk, sql):
    if "DATABASE_URL" in site.env:
        return site.query(sql)
    for path in disk.glob("db.sqlite3*"):  # SQLite would follow the link in /proc to the wrong folder
        shutil.copy(path, site.folder)
    with closing(sqlite3.connect(site.folder / "db.sqlite3")) as copy:
        return copy.execute(sql).fetchall()


def test_a_full_disk_is_named_and_leaves_no_row_or_file(services, small_disk, tmp_path, labels_path, sample):
    enter, disk = small_disk
    variables = {"SSDD_HOME": tmp_path, "TMPDIR": tmp_path, "SSDD_DATA": labels_path, **services}
    with Site(program=(*enter, *SSDD_SERVER), **variables) as site:
        token = site.manage("create_token", "alice").stdout.strip()
        first = site.submit(token, sample, public=True)
        wait_for(lambda: site.http.get("/healthz").json()["oldest_queued_seconds"] == 0)
        stored = sorted(disk.glob("files/uploads/*"))

        # Out of room while it is stored, at its first byte, and while it is received.
        for free, size in [(2**19, 2**20), (0, len(sample)), (0, 2**22)]:
            with (disk / "ballast").open("ab") as ballast:
                ballast.write(bytes(max(0, shutil.disk_usage(disk).free - free)))
            response = site.upload(token, sample.ljust(size))
            assert response.status_code == 503
            assert response.json()["detail"].startswith("The server's disk is full. Nothing was saved")
            assert first["id"] in [row["id"] for row in site.board()["entries"]]
            assert sorted(disk.glob("files/uploads/*")) == stored

        (disk / "ballast").unlink()
        assert query(site, disk, LEFT) == [(1, 1, 0)]
        assert site.submit(token, sample)["report"] == first["report"]
