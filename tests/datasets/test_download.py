"""What entrants download of a set with hidden labels."""

import io
import json
import zipfile
from dataclasses import replace

import pytest

from ssdd_eval import TASKS, DatasetError, evaluate, load_dataset
from ssdd_eval.datasets.samples import with_made_up_ships
from ssdd_eval.export.download import write_download


class Pipe(io.RawIOBase):
    """It cannot seek."""

    def __init__(self):
        self.pieces = []

    def write(self, data):
        self.pieces.append(bytes(data))
        return len(data)


def zipped(dataset, **options):
    write_download(dataset, pipe := Pipe(), **options)
    return b"".join(pipe.pieces)


@pytest.fixture(scope="module")
def download(demo, tmp_path_factory):
    path = tmp_path_factory.mktemp("download") / "download.zip"
    path.write_bytes(zipped(demo))
    return load_dataset(path)


def test_it_is_the_same_whatever_the_test_labels_and_subsets(demo):
    other = replace(demo, test=with_made_up_ships(demo).test, subsets={}, notes=("A note.",))
    assert zipped(other) == zipped(demo)


def test_it_loads_with_the_training_labels_and_the_test_images(demo, download):
    assert (download.name, download.test.names) == (demo.name, demo.test.names)
    assert download.test.size.tolist() == demo.test.size.tolist()
    for kind in demo.label_kinds:
        assert download.train.labels[kind].numbers() == demo.train.labels[kind].numbers()
        assert not download.labels(kind).numbers()
    for name in (demo.test.names[0], demo.train.names[-1]):
        assert download.read_image(name) == demo.read_image(name)


def test_it_scores_held_out_training_images_but_not_the_test_split(download):
    with pytest.raises(DatasetError, match="hidden"):
        evaluate(TASKS["bbox"].sample(download), download)
    held_out = download.holdout(download.train.names[::4])
    assert evaluate(TASKS["bbox"].sample(held_out), held_out, bootstrap=0).subsets["all"]["AP"] > 0.3


def test_secret_images_are_only_listed(demo):
    archive = zipfile.ZipFile(io.BytesIO(zipped(demo, test_images=False)))
    assert not [name for name in archive.namelist() if "images/test" in name]
    assert len(json.loads(archive.read("demo/annotations/test.json"))["images"]) == len(demo.test.names)


def test_a_coco_export_loads_again(download, tmp_path):
    again = load_dataset(TASKS["segm"].export(download, tmp_path, "coco"))
    assert (again.has_test_labels, again.train.names) == (False, download.train.names)
