"""The validation images are a fixed share of the training images."""

import shutil
from dataclasses import replace

import pytest

from ssdd_eval import DatasetError, load_dataset
from ssdd_eval.datasets.validation import validation_names, validation_set
from ssdd_eval.export.download import write_download


def test_the_tenth_of_ssdd_never_changes(ssdd):
    names = validation_names(ssdd)
    assert (len(names), sum(map(int, names))) == (93, 53995)


def test_a_download_holds_out_the_same_images(demo, tmp_path):
    with (tmp_path / "demo.zip").open("wb") as out:
        write_download(demo, out, test_images=False)
    assert validation_names(load_dataset(tmp_path / "demo.zip")) == validation_names(demo)
    assert len(validation_names(demo)) == 12


def test_identical_images_stay_on_one_side(demo, copy):
    pairs = list(zip(demo.train.names[:60], demo.train.names[60:], strict=True))
    for one, other in pairs:
        shutil.copyfile(copy / demo.image_paths[one], copy / demo.image_paths[other])
    dataset = load_dataset(copy)
    for share in (0.001, 0.1, 0.33, 0.999):
        names = validation_names(dataset, share)
        assert all((one in names) == (other in names) for one, other in pairs)
        assert 0 < len(names) < 120 and abs(len(names) - 120 * share) < 4


@pytest.mark.parametrize("share", [-0.1, 1, 10, float("nan")])
def test_a_share_that_is_none_is_refused(demo, share):
    with pytest.raises(DatasetError, match="at least 0 and under 1"):
        validation_names(demo, share)


def test_nothing_to_score_on_is_said(demo):
    with pytest.raises(DatasetError, match="the share is 0"):
        validation_set(demo, 0)
    with pytest.raises(DatasetError, match="fewer than two"):
        validation_set(replace(demo, load_train=None))
