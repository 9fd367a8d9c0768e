"""Files that no row owns."""

from datetime import timedelta

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.utils import timezone

from ssdd_server.models import LooseFile
from ssdd_server.services import files
from ssdd_server.storage import DurableStorage
from tests.server.fixtures import enter
from tests.server.helpers import uploads


def leave(name, minutes_ago):
    """As a crash between storing a file and saving its row does."""
    default_storage.save(name, ContentFile(b"[]"))
    LooseFile.objects.create(name=name)
    LooseFile.objects.filter(name=name).update(created_at=timezone.now() - timedelta(minutes=minutes_ago))


def test_the_sweep_removes_only_files_that_nobody_has_owned_for_an_hour(board, alice, store):
    owned = enter(alice, board, scored=False)
    leave("uploads/abandoned", 61)
    leave("uploads/on-its-way", 59)
    leave("uploads/already-gone", 61)
    (store / "uploads/already-gone").unlink()
    files.remove_abandoned()
    assert uploads(store) == sorted([owned.pk, "on-its-way"])
    assert [file.name for file in LooseFile.objects.all()] == ["uploads/on-its-way"]


def test_a_file_that_could_not_be_removed_is_tried_again(store, monkeypatch):
    def unreachable(storage, name):
        raise OSError("Input/output error")

    leave("uploads/abandoned", 61)
    with monkeypatch.context() as patch:
        patch.setattr(DurableStorage, "delete", unreachable)
        files.remove_abandoned()
    assert uploads(store) == ["abandoned"]
    files.remove_abandoned()
    assert (uploads(store), LooseFile.objects.count()) == ([], 0)
