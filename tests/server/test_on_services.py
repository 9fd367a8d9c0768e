"""An operator's work on PostgreSQL, Celery and a bucket."""

import json

import pytest
from django.core.files.base import ContentFile

from ssdd_eval import evaluate, load_dataset
from ssdd_server.storage import BucketStorage
from tests.server.processes import Minio, Redis, Site, wait_for
from tests.server.small_sets import NAMES, detections, write_set


@pytest.fixture(scope="module")
def minio():
    with Minio() as server:
        yield server


def bucket(minio, name="ssdd"):
    variables = minio.variables
    return BucketStorage(
        bucket_name=name,
        endpoint_url=minio.url,
        access_key=variables["AWS_ACCESS_KEY_ID"],
        secret_key=variables["AWS_SECRET_ACCESS_KEY"],
    )


def test_a_bucket_gets_no_checksum_headers(minio):
    """Several S3-compatible stores refuse them. A large file goes in parts, by other calls."""
    storage, headers = bucket(minio), set()
    events = storage.connection.meta.client.meta.events
    events.register("before-send.s3", lambda request, **_: headers.update(map(str.lower, request.headers)))
    for data in (b"[]", b"0" * 9 * 2**20):
        with storage.open(storage.save("file", ContentFile(data))) as file:
            assert file.read() == data
    assert "authorization" in headers
    assert [name for name in headers if "checksum" in name] == []


def test_a_correction_a_backup_and_a_restore(minio, postgres, tmp_path):
    first = write_set(tmp_path / "first/ships")
    corrected = write_set(tmp_path / "corrected/ships", names=NAMES[1:], shift=3)
    files = [detections(first, shift, seed=shift) for shift in (0, 2, 4)]
    storage, saved = bucket(minio), tmp_path / "site.zip"
    variables = {"DATABASE_URL": postgres.migrated_database(), "SSDD_PROCESSES": 1, **minio.variables}

    with Redis() as redis, Site(SSDD_DATA=first, REDIS_URL=redis.url, **variables) as site:
        token = site.token("alice")
        ids = [
            site.submit(token, data, method=f"Net {number}", public=True)["id"]
            for number, data in enumerate(files)
        ]
        site.manage("load_dataset", corrected, "--correction", "One image is withdrawn")
        site.manage("rescore", "--no-wait")
        wait_for(lambda: site.board("ships")["label_version"] == 2, what="the board to move", pause=0.2)
        board = site.board("ships")
        kept = [json.dumps([row for row in json.loads(data) if row["image_id"] != 1]) for data in files]
        reports = [evaluate(data.encode(), load_dataset(corrected), bootstrap=0) for data in kept]
        right = {id: report.subsets["all"]["AP"] for id, report in zip(ids, reports, strict=True)}
        assert {row["id"]: row["metrics"]["AP"] for row in board["entries"]} == right

        site.manage("backup", saved)
        whole = saved.read_bytes()
        storage.delete(f"uploads/{ids[0]}")
        for command in (["backup", saved], ["rescore", "--all"]):
            failed = site.manage(*command, check=False)
            assert (failed.returncode, f"uploads/{ids[0]}" in failed.stdout + failed.stderr) == (1, True)
        assert saved.read_bytes() == whole

        storage.connection.create_bucket(Bucket="second")
        variables |= {"DATABASE_URL": postgres.new_database(), "S3_BUCKET": "second"}
        restored = Site(REDIS_URL=redis.url, **variables)
        site.stop()
        restored.manage("restore", saved)
        with restored:
            assert restored.board("ships") == board
            assert [bucket(minio, "second").open(f"uploads/{id}").read() for id in ids] == files
            assert restored.submit(token, files[0])["AP"] == right[ids[0]]
