import io
import json
import subprocess
import threading
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.db import connection

from ssdd_eval import TASKS
from ssdd_eval.datasets import sample_predictions
from ssdd_server.models import Image, Snapshot, Submission
from ssdd_server.services import backup, entries
from tests.server.fixtures import enter
from tests.server.processes import Site, wait_for


def members(file):
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def boards(site, demo):
    return [site.board("demo", task, subset=subset) for task in TASKS for subset in demo.subsets]


def test_a_restored_site_has_the_same_boards_and_files(stack, postgres, demo, tmp_path):
    """From PostgreSQL and a bucket into SQLite and a folder, and on into PostgreSQL."""
    token, saved = stack.web.token("keeper"), tmp_path / "site.zip"
    sent = {}
    for task in TASKS:
        data = TASKS[task].sample(demo)
        entry = stack.web.submit(token, data, task=task, method="船 Net", public=task != "rbox", fps=0.1)
        sent[entry["id"]] = (data, entry | {"url": ""})
    wait_for(lambda: not stack.web.query("SELECT 1 FROM ssdd_evaluation WHERE finished_at IS NULL"))
    stack.worker.manage("backup", saved)
    assert saved.stat().st_mode & 0o077 == 0
    original = members(saved)

    site = Site()
    site.manage("restore", saved)
    piped = subprocess.run(
        [*site.program, "backup", "-"], env=site.env, capture_output=True, check=True
    ).stdout
    assert members(io.BytesIO(piped)) == original
    with site:
        assert boards(site, demo) == boards(stack.web, demo)
        for id, (data, entry) in sent.items():
            assert site.entry(token, id) | {"url": ""} == entry
            assert (site.home / "files/uploads" / id).read_bytes() == data
        for name, file in site.query("SELECT name, file FROM ssdd_image"):
            assert (site.home / "files" / file).read_bytes() == demo.read_image(name)
        assert "Password" not in site.log
        assert site.submit(token, sample_predictions(demo, "bbox"))["status"] == "scored"

        site.env |= {"DATABASE_URL": postgres.new_database(), "SSDD_HOME": str(tmp_path / "third")}
        subprocess.run([*site.program, "restore", "-"], env=site.env, input=piped, check=True)
        site.token("newcomer")  # new ids follow on from the restored ones
        for table in ("score", "boardrow", "submission", "evaluation", "result", "resamples"):
            sql = f"SELECT * FROM ssdd_{table} ORDER BY 1"
            assert site.query(sql) == stack.web.query(sql)


@pytest.mark.django_db(transaction=True)
def test_a_site_can_be_changed_while_it_is_backed_up(board, alice, monkeypatch):
    kept, deleted = enter(alice, board), enter(alice, board, seed=1)
    copy_file = backup.copy_file

    def delete():
        entries.delete(deleted)
        connection.close()

    def delete_and_copy(*arguments):
        monkeypatch.setattr(backup, "copy_file", copy_file)
        (other := threading.Thread(target=delete)).start()
        other.join()
        return copy_file(*arguments)

    monkeypatch.setattr(backup, "copy_file", delete_and_copy)
    manifest = backup.write(file := io.BytesIO())
    assert (manifest.missing, [name for name in manifest.files if "uploads" in name]) == (
        [],
        [kept.file.name],
    )
    assert [json.loads(row)[0] for row in members(file)["tables/ssdd.Submission.jsonl"].splitlines()] == [
        kept.pk
    ]


@pytest.mark.django_db(transaction=True)
def test_an_incomplete_backup_never_replaces_the_last_copy_of_a_file(board, alice, store, tmp_path):
    lost, nightly = enter(alice, board), tmp_path / "nightly.zip"
    call_command("backup", nightly)
    whole, later = members(nightly), enter(alice, board)
    (store / lost.file.name).unlink()
    for _ in range(2):
        with pytest.raises(CommandError, match=f"uploads/{lost.pk}"):
            call_command("backup", nightly)
    assert members(nightly) == whole

    store.rename(tmp_path / "away")
    with pytest.raises(CommandError, match=r"nightly.incomplete-2.zip"):
        call_command("backup", nightly, "--allow-missing")
    assert members(nightly) == whole
    assert f"files/uploads/{later.pk}" in members(tmp_path / "nightly.incomplete-1.zip")
    assert len(list(tmp_path.glob("*nightly*"))) == 3


@pytest.mark.django_db(transaction=True)
def test_a_stored_file_that_was_cut_short_counts_as_lost(board, api, demo, sample, store, capfdbinary):
    pairs = zip(demo.test.ids.tolist(), demo.test.names, strict=True)
    id_map = json.dumps({"images": [{"id": id, "file_name": name} for id, name in pairs]})
    api.upload(sample, id_map=SimpleUploadedFile("map.json", id_map.encode()))
    call_command("backup", "-")
    entry = Submission.objects.get()
    cut = [
        file.name
        for file in (entry.file, entry.id_map, Image.objects.first().file, Snapshot.objects.get().file)
    ]
    for name in cut:
        (store / name).write_bytes((store / name).read_bytes()[:-9])
    capfdbinary.readouterr()
    with pytest.raises(CommandError, match="incomplete"):
        call_command("backup", "-")
    manifest = members(io.BytesIO(capfdbinary.readouterr().out))["manifest.json"]
    assert json.loads(manifest)["missing"] == sorted(cut)


@pytest.mark.django_db(transaction=True)
def test_a_restore_names_what_its_backup_lacks_and_goes_on_only_if_told(board, alice, store, tmp_path):
    """The first release listed a missing file in the manifest, and took one that was cut short as it was."""
    lost, cut, kept = (enter(alice, board).file.name for _ in range(3))
    call_command("backup", saved := tmp_path / "site.zip")
    contents = members(saved)
    manifest = json.loads(contents["manifest.json"]) | {"missing": [lost]}
    manifest["files"].remove(lost)
    del contents[f"files/{lost}"]
    with zipfile.ZipFile(saved, "w") as archive:
        for name, data in (contents | {"manifest.json": json.dumps(manifest), f"files/{cut}": "[{"}).items():
            archive.writestr(name, data)
    store.rename(tmp_path / "away")
    call_command("flush", interactive=False)

    with pytest.raises(CommandError, match="Nothing was restored") as refusal:
        call_command("restore", saved)
    assert str(refusal.value).split()[-2:] == sorted([lost, cut])
    assert (store.exists(), Submission.objects.count()) == (False, 0)
    call_command("restore", saved, "--allow-missing", stdout=(out := io.StringIO()))
    assert out.getvalue().split()[-3:] == ["missing:", *sorted([lost, cut])]
    assert (Submission.objects.count(), list(store.glob("uploads/*"))) == (3, [store / kept])
    call_command("backup", saved := tmp_path / "new.zip", "--allow-missing")
    assert f"files/{kept}" in members(saved)


def test_neither_command_overwrites_what_it_should_not(store, tmp_path):
    with pytest.raises(CommandError, match="This site is empty"):
        call_command("backup", tmp_path / "site.zip")
    call_command("create_token", "alice")
    (notes := tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(CommandError, match="is not a backup"):
        call_command("backup", notes)
    with pytest.raises(CommandError, match="already has accounts"):
        call_command("restore", notes)
    assert notes.read_text() == "mine"


@pytest.mark.parametrize(
    ("manifest", "damage", "cause"),
    [
        ({}, lambda data: data[:-40], "not a whole backup"),
        ({}, lambda data: data.replace(b"detections", b"defections"), "files/uploads/a fails its checksum"),
        ({"format": 2}, bytes, "A newer release"),
        ({"migrations": [["ssdd", "9999_later"]]}, bytes, "A newer release"),
    ],
)
def test_a_damaged_or_newer_backup_is_refused_before_anything_is_written(
    store, tmp_path, manifest, damage, cause
):
    whole = {"format": 1, "migrations": [], "columns": {}, "files": ["uploads/a"], "missing": []}
    with zipfile.ZipFile(path := tmp_path / "site.zip", "w") as archive:
        archive.writestr("files/uploads/a", "detections")
        archive.writestr("manifest.json", json.dumps(whole | manifest))
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(CommandError, match=cause):
        call_command("restore", path)
    assert not store.exists()
