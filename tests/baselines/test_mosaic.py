import numpy as np
import pytest
from pytest import approx

from ssdd_baselines.config import SIZES, Config
from ssdd_baselines.training.images import held_out, label_offset, make_training_image
from ssdd_baselines.training.mosaic import Mosaics

BOX = np.array([[140.0, 100, 164, 112]])
HULL = np.array([[140.0, 100], [164, 100], [164, 112], [140, 112]])


def training_image(hulls=(HULL,), boxes=BOX):
    pixels = np.zeros((220, 300), np.uint8)
    pixels[100:112, 140:164] = 150
    return make_training_image(pixels, boxes, list(hulls))


@pytest.mark.parametrize("config", [Config(), Config(long_side=450, rotated=0)])
def test_boxes_stay_centred_on_their_ships_through_every_warp(config):
    mosaics, errors = Mosaics([training_image()], config), []
    for step in range(3):
        batch = mosaics.batch(step, progress=0)
        for canvas, box in zip(batch.canvas_of_ship, batch.boxes, strict=True):
            x1, y1, x2, y2 = box.astype(int) + np.array([-1, -1, 2, 2])
            window = batch.pixels[canvas, y1:y2, x1:x2].astype(float)
            if window.shape == (y2 - y1, x2 - x1):
                y, x = (np.indices(window.shape) * window).sum((1, 2)) / window.sum() + 0.5
                errors.append(np.abs((box[:2] + box[2:]) / 2 - (x1 + x, y1 + y)).max())
    assert len(errors) > 50
    assert np.percentile(errors, 80) < 0.05  # the rest are ships that a tile's edge cuts


def test_without_masks_ships_turn_only_by_quarters():
    batch = Mosaics([training_image(hulls=())], Config(zoom=1, background=0, rotated=1)).batch(0, progress=0)
    sides = np.sort(batch.boxes[:, 2:] - batch.boxes[:, :2])
    assert np.median(sides[:, 1] / sides[:, 0]) == approx(2, abs=0.15)


def test_tiles_cover_each_canvas_once():
    for tiles in Mosaics([training_image()], Config()).batch(0, progress=0).tiles:
        covered = np.zeros((320, 320))
        for (x, y), tile in tiles:
            covered[y : y + tile.size[1], x : x + tile.size[0]] += 1
        assert (covered == 1).all()


@pytest.mark.parametrize("size", ["nano", "large"])
def test_a_wide_tile_is_no_sign_of_a_huge_ship(size):
    """If only huge ships got wide tiles, the network would take any wide, even sea for one."""
    sea = np.zeros((400, 500), np.uint8)
    images = [make_training_image(sea, box, []) for box in [np.array([[50.0, 50, 300, 300]]), *[BOX] * 100]]
    mosaics, has_huge_ship = Mosaics(images, SIZES[size]), []
    for step in range(40):
        for tiles in mosaics.batch(step, progress=step / 40).tiles:
            has_huge_ship += [tile.image == 0 for _, tile in tiles if tile.size.min() > 250]
    assert len(has_huge_ship) > 15
    assert np.mean(has_huge_ship) < 0.6


def test_an_alarm_on_a_canvas_is_traced_back_to_its_scene():
    mosaics = Mosaics([training_image()], Config(background=0, batch=2))
    batch = mosaics.batch(0, progress=0)
    mosaics.remember(batch, np.array([batch.boxes[0].reshape(2, 2).mean(0), [np.nan, np.nan]]))
    assert list(mosaics.alarms) == [approx((0, 152, 106))]


def test_the_labels_offset_is_measured_and_taken_off():
    shifted = training_image(hulls=(), boxes=BOX + np.array([-1, 0.5, -1, 0.5]))
    assert label_offset([shifted]) == (-1, 0.5)
    assert shifted.without((-1, 0.5)).boxes.tolist() == BOX.tolist()


def test_identical_images_are_held_out_together(ssdd):
    dataset = held_out(ssdd, 0.2)
    kept, held = ({ssdd.read_image(name) for name in split.names} for split in (dataset.train, dataset.test))
    assert (len(dataset.train.names), len(dataset.test.names)) == (754, 174)
    assert len(kept) + len(held) < 928  # so there are twins to keep together
    assert not kept & held
