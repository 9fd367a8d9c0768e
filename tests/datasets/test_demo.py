import io

import numpy as np
import pytest
from PIL import Image
from pycocotools import mask

import ssdd_eval
from ssdd_eval.datasets import load_dataset, sample_predictions, write_demo
from ssdd_eval.datasets.demo import layout


def test_the_demo_is_whole_and_says_that_it_is_synthetic(demo):
    assert (demo.name, demo.synthetic, demo.notes) == ("demo", True, ())
    assert len(demo.subsets) == 6
    assert all(chosen.sum() >= 4 for chosen in demo.subsets.values())


def test_it_is_the_same_every_time(demo, tmp_path):
    again = load_dataset(write_demo(tmp_path))
    assert [again.version(task) for task in again.label_kinds] == [
        demo.version(task) for task in demo.label_kinds
    ]
    assert again.read_image("000001") == demo.read_image("000001")


def test_the_labels_lie_on_bright_pixels(demo):
    labels = demo.labels("segm")
    for image, rle in zip(labels.image, labels.shapes.rles(), strict=True):
        pixels = np.asarray(Image.open(io.BytesIO(demo.read_image(demo.test.names[image]))))
        assert pixels[mask.decode(rle) == 1].mean() > 1.5 * np.median(pixels)


def test_an_interrupted_demo_leaves_nothing(tmp_path, monkeypatch):
    def fail(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(layout, "_rotated", fail)
    with pytest.raises(OSError, match="No space"):
        write_demo(tmp_path)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("task", ["bbox", "rbox", "segm"])
@pytest.mark.parametrize("name", ["demo", "ssdd"])
def test_a_sample_scores_like_a_fair_detector(request, name, task):
    dataset = request.getfixturevalue(name)
    sample = sample_predictions(dataset, task)
    assert sample == sample_predictions(dataset, task) != sample_predictions(dataset, task, seed=1)
    report = ssdd_eval.evaluate(sample, dataset, task, bootstrap=0)
    assert 0.2 < report.to_dict()["subsets"]["all"]["AP"] < 0.7
    assert report.hold_reason() is None
