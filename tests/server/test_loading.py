from dataclasses import replace

import pytest
from django.core.management import CommandError, call_command

from ssdd_server.models import Board, Dataset, Image, LabelVersion
from ssdd_server.services import datasets, loading
from ssdd_server.serving import startup
from ssdd_server.signals import dataset_ready
from ssdd_server.storage.disk import DurableStorage
from tests.server.helpers import Api, with_moved_boxes


def stored(store):
    return sorted(path for path in store.rglob("*") if path.is_file())


def test_labels_and_images_come_back_from_storage(board, demo):
    assert (
        datasets.labels(board.version).version("bbox") == demo.version("bbox") == board.version.content_hash
    )
    pixels = {image.name: image.file.read() for image in Image.objects.all()}
    assert pixels == {name: demo.read_image(name) for name in demo.test.names}


def test_loading_again_changes_nothing(board, demo, store):
    before = stored(store)
    loading.load(demo)
    assert (stored(store), LabelVersion.objects.count()) == (before, 3)


def test_a_real_dataset_stands_beside_the_demo_and_becomes_the_default(board, demo):
    loading.load(replace(demo, name="other", synthetic=False))
    assert [dataset["name"] for dataset in Api().get("/api/v1/datasets").json()["datasets"]] == [
        "other",
        "demo",
    ]
    assert str(datasets.find_board(None, "rbox")) == "other/rbox"


def test_a_failed_load_leaves_nothing(store, demo_path, monkeypatch):
    save = DurableStorage.save

    def fail_at_the_labels(storage, name, content):
        if name.endswith("labels"):
            raise OSError("No space left on device")
        return save(storage, name, content)

    monkeypatch.setattr(DurableStorage, "save", fail_at_the_labels)
    with pytest.raises(CommandError, match="No space left"):
        call_command("load_dataset", demo_path)
    assert (stored(store), Dataset.objects.count()) == ([], 0)


def test_a_folder_without_a_dataset_is_named(store, tmp_path):
    with pytest.raises(CommandError, match=tmp_path.name):
        call_command("load_dataset", tmp_path)


def test_the_command_adds_a_subset_and_announces_the_dataset(store, demo, demo_path, tmp_path):
    (tmp_path / "few.txt").write_text("\n".join(demo.test.names[:3]))
    heard = []

    def listen(dataset, **_):
        heard.append(dataset.boards.count())

    dataset_ready.connect(listen)
    call_command("load_dataset", demo_path, "--subset", f"few={tmp_path / 'few.txt'}")
    dataset_ready.disconnect(listen)
    assert heard == [3]
    assert all(board.version.subsets[-1] == "few" for board in Board.objects.all())


def test_a_restart_does_not_undo_a_correction(board, demo, demo_path, settings):
    loading.load(with_moved_boxes(demo))
    settings.SSDD_DATA = str(demo_path)
    startup.load_data()
    assert datasets.find_board("demo", "bbox").newest_version.snapshot.correction == "Boxes moved"
