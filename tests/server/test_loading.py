from dataclasses import replace

import pytest
from django.core.management import CommandError, call_command

from ssdd_eval import TASKS, DatasetError
from ssdd_server.models import Board, Dataset, Image, LabelVersion, ReferenceDetector, Snapshot
from ssdd_server.services import labels, loading
from ssdd_server.serving import startup
from ssdd_server.storage import DurableStorage
from tests.datasets.layouts import LAYOUTS, write
from tests.server.fixtures import find_board
from tests.server.helpers import Api, with_moved_boxes
from tests.server.small_sets import NAMES, write_set


def stored(store):
    return sorted(path for path in store.rglob("*") if path.is_file())


def test_labels_and_images_come_back_from_storage(board, demo):
    assert (
        TASKS["bbox"].version(labels.for_scoring(board.version))
        == TASKS["bbox"].version(demo)
        == board.version.content_hash
    )
    pixels = {image.name: image.file.read() for image in Image.objects.all()}
    assert pixels == {name: demo.read_image(name) for name in demo.test.names}


def test_loading_again_changes_nothing(board, demo, store):
    before = stored(store)
    loading.load(demo)
    assert (stored(store), LabelVersion.objects.count()) == (before, len(TASKS))


def test_a_real_dataset_stands_beside_the_demo_and_becomes_the_default(board, demo):
    loading.load(replace(demo, name="other", synthetic=False))
    assert [dataset["name"] for dataset in Api().get("/api/v1/datasets").json()["datasets"]] == [
        "other",
        "demo",
    ]
    assert str(find_board(None, "rbox")) == "other/rbox"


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


def test_the_command_adds_a_subset_and_enters_the_references(store, demo, demo_path, tmp_path):
    (tmp_path / "few.txt").write_text("\n".join(demo.test.names[:3]))
    call_command("load_dataset", demo_path, "--subset", f"few={tmp_path / 'few.txt'}")
    assert ReferenceDetector.objects.count() == len(TASKS)
    assert all(board.version.subsets[-1] == "few" for board in Board.objects.all())


def test_a_restart_does_not_undo_a_correction(board, demo, demo_path, settings):
    loading.load(with_moved_boxes(demo))
    settings.SSDD_DATA = str(demo_path)
    startup.load_data()
    assert find_board("demo", "bbox").newest_version.snapshot.correction == "Boxes moved"


def versions():
    return LabelVersion.objects.count()


@pytest.fixture
def coco(store, tmp_path, monkeypatch):
    """Writes another folder named coco. Its images are not real, so no reference detector may see them."""
    monkeypatch.setattr(startup, "enter_references", lambda dataset: None)
    return lambda **options: write_set(tmp_path / str(len(list(tmp_path.iterdir()))) / "coco", **options)


@pytest.mark.parametrize(
    ("first", "other"),
    [
        ({}, {"seed": 1, "names": [f"P{name}" for name in NAMES]}),
        ({}, {"seed": 1}),
        ({"pixels": "one"}, {"seed": 1, "pixels": "another"}),
    ],
)
def test_another_dataset_of_the_same_name_is_refused(coco, store, settings, caplog, first, other):
    call_command("load_dataset", coco(**first))
    before, folder = stored(store), coco(**other)
    for options in ([], ["--correction", "New labels"], ["--revert"]):
        with pytest.raises(CommandError, match=r"another dataset named coco.*--name"):
            call_command("load_dataset", folder, *options)
    settings.SSDD_DATA = str(folder)
    startup.load_data()
    assert "another dataset named coco" in caplog.records[-1].error
    assert (stored(store), versions()) == (before, 1)
    call_command("load_dataset", folder, "--name", "other")
    assert Dataset.objects.count() == 2


@pytest.mark.parametrize(
    "change",
    [
        {"shift": 5},
        {"shift": 5, "pixels": "encoded anew"},
        {"seed": 1, "pixels": "one"},
        {"names": NAMES[:4]},
        {"names": [f"{number:06d}" for number in range(1, 40)]},
    ],
)
def test_the_same_images_may_get_any_new_labels(coco, change):
    call_command("load_dataset", coco(pixels="one"))
    call_command("load_dataset", coco(**change))
    assert (Dataset.objects.count(), versions()) == (1, 2)


def test_new_labels_may_not_give_an_image_the_id_of_another(coco):
    call_command("load_dataset", coco())
    with pytest.raises(CommandError, match="keep each image's id"):
        call_command("load_dataset", coco(names=NAMES[1:], first_id=0))


@pytest.mark.parametrize(
    ("shift", "options", "loss"),
    [
        (5, ["--correction", "Boxes moved"], "drop the correction “Boxes moved”"),
        (5, [], "go back to labels"),
        (0, ["--subset", "few=few.txt"], "drop the subsets few"),
    ],
)
def test_a_load_undoes_an_earlier_one_only_if_told(coco, tmp_path, monkeypatch, shift, options, loss):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "few.txt").write_text(NAMES[0])
    call_command("load_dataset", original := coco())
    call_command("load_dataset", coco(shift=shift), *options)
    with pytest.raises(CommandError, match=f"{loss}.*--revert"):
        call_command("load_dataset", original)
    assert versions() == 2
    call_command("load_dataset", original, "--revert")
    assert Board.objects.get().version.content_hash == LabelVersion.objects.get(number=1).content_hash


def test_a_given_subset_does_not_quietly_give_way_to_the_built_in_one(store, demo, labels_path, tmp_path):
    (few := tmp_path / "few.txt").write_text(demo.test.names[0])
    call_command("load_dataset", labels_path, "--subset", f"inshore={few}")
    with pytest.raises(CommandError, match="drop the subsets inshore"):
        call_command("load_dataset", labels_path)


def test_a_corrections_text_can_be_changed_by_the_command_and_in_the_admin(coco, staff):
    def shown(text):
        return text in staff.get("/leaderboards/coco/bbox/").text

    call_command("load_dataset", folder := coco(), "--correction", "Tow ships added")
    assert shown("Tow ships added")
    call_command("load_dataset", folder, "--correction", "Two ships added")
    assert shown("Two ships added")
    for text in ("Two boats added", ""):
        staff.post(f"/admin/ssdd/snapshot/{Snapshot.objects.get().pk}/change/", {"correction": text})
        assert (shown("Two boats added"), versions()) == (True, 1)


def test_loading_again_puts_back_lost_labels_and_images(coco, store):
    call_command("load_dataset", folder := coco(pixels="one"))
    (store / Snapshot.objects.get().file.name).unlink()
    (store / Image.objects.get(name=NAMES[0]).file.name).write_text("cut")
    call_command("load_dataset", folder)
    assert (store / Image.objects.get(name=NAMES[0]).file.name).read_text() == f"one {NAMES[0]}"
    assert (list(labels.for_scoring(Board.objects.get().version).test.names), versions()) == (NAMES, 1)


def test_a_site_starts_without_its_data_folder_once_the_data_is_loaded(coco, settings, tmp_path):
    settings.SSDD_DATA = str(tmp_path / "moved")
    with pytest.raises(DatasetError):
        startup.load_data()
    call_command("load_dataset", coco())
    startup.load_data()
    assert [dataset.name for dataset in Dataset.objects.all()] == ["coco"]


def test_a_site_keeps_a_sets_category_and_cap(store, tmp_path, demo_path):
    write(tmp_path, LAYOUTS["SARDet-100K"][0])
    options = [tmp_path, "--name", "sardet", "--category", "ship"]
    call_command("load_dataset", *options, "--max-detections", "300")
    (stored,) = loading.read_snapshots(loading.stored_snapshots("sardet")).values()
    assert (stored.max_detections, stored.category.name, stored.val_names) == (300, "ship", ("09_1_1",))
    with pytest.raises(CommandError, match="count 100 detections an image again, not 300"):
        call_command("load_dataset", *options)
    with pytest.raises(CommandError, match="SSDD's boards count the best 100"):
        call_command("load_dataset", demo_path, "--name=ssdd", "--correction=Other", "--max-detections=300")
