import numpy as np
import pytest
import shapely
import torch
from pycocotools import mask as coco_mask
from pytest import approx

from ssdd_baselines.config import Config
from ssdd_baselines.network.second_look import SIDE, windows
from ssdd_baselines.shapes import Shapes, _crops, pasted, rectangles, settled
from ssdd_baselines.ships import Mask, Ship, as_results
from ssdd_baselines.training.crops import Cropper
from ssdd_baselines.training.look_losses import filled
from ssdd_baselines.training.scenes import Patch, make_scene
from ssdd_eval.geometry.quads import rotated_corners

CORNERS = np.array([[40.0, 30], [80, 30], [80, 42], [40, 42]])
BOX = np.array([40.0, 30, 80, 42])


def scene():
    pixels = np.zeros((90, 120), np.uint8)
    pixels[30:42, 40:80] = 150
    return make_scene(pixels, BOX[None], [CORNERS], [CORNERS], [Patch(BOX[:2], np.ones((12, 40), bool))])


def test_a_filled_rectangle_is_found_again_at_any_angle():
    random = np.random.default_rng(0)
    corners = rotated_corners(random.uniform([-3, -3, 30, 8, 0], [3, 3, 60, 20, np.pi], (50, 5))).reshape(
        -1, 4, 2
    )
    half = torch.tensor(np.abs(corners).max(1) * 1.3).float()
    found = rectangles(filled(torch.tensor(corners).float() / half[:, None]).logit(1e-6), half)
    wanted, found = shapely.polygons(corners), shapely.polygons(found.numpy())
    assert (shapely.area(wanted & found) / shapely.area(wanted | found)).min() > 0.97


def test_every_label_stays_on_its_ship_through_every_turn():
    crops = Cropper([scene()], Config(look_batch=64, look_turned=0.8)).batch(0, progress=0)
    assert len(crops.turn.round().unique(dim=0)) >= 8
    bright = crops.pixels / crops.pixels.amax((1, 2), keepdim=True)
    for label in (crops.masks, filled(crops.corners)):
        assert (
            torch.minimum(label, bright).sum((1, 2)) / torch.maximum(label, bright).sum((1, 2))
        ).min() > 0.88
    torch.testing.assert_close(crops.boxes, torch.cat([crops.corners.amin(1), crops.corners.amax(1)], 1))


def test_training_and_prediction_cut_the_same_crop():
    crops = Cropper([scene()], Config(look_turned=0, rotated=0)).batch(0, progress=0)
    half = torch.tensor([40.0, 12]) / (crops.boxes[:, 2:] - crops.boxes[:, :2])
    centre = torch.tensor([40.0, 30]) - crops.boxes[:, :2] * half
    predicted = _crops(torch.tensor(scene().pixels / 150).float(), centre, half)
    torch.testing.assert_close(predicted, crops.masks, atol=0.05, rtol=0)


def test_a_mask_returns_from_its_crop_to_the_same_pixels():
    ship = torch.tensor(scene().pixels > 0)
    centre, half = windows(torch.tensor([[38.3, 31.1, 82.0, 41.6]]))
    logits = _crops(ship.float(), centre, half) - 0.5
    assert logits.shape == (1, SIDE, SIDE)
    assert torch.equal(pasted(logits, centre, half, torch.arange(120), torch.arange(90))[0], ship)


def test_two_boxes_that_end_on_one_ship_are_reported_once():
    boxes = torch.tensor([[0, 0, 50.2, 10], [0.6, 0, 50, 10], [0, 4, 50, 14]])
    shapes = Shapes(boxes, *[None] * 4, scores=torch.tensor([[0.5], [0.7], [0.4]]))
    rounded, distinct = settled(shapes, whole_pixels=True)
    assert rounded[distinct].tolist() == [[1, 0, 50, 10], [0, 4, 50, 14]]
    assert torch.equal(settled(shapes, whole_pixels=False)[0], boxes)


def test_labels_in_another_order_find_their_ships():
    boxes = np.array([BOX, BOX + 30, BOX - 25])
    made = make_scene(scene().pixels, boxes, [], [CORNERS + 30, CORNERS + 300, CORNERS])
    assert made.corners[:2] == approx(np.array([CORNERS, CORNERS + 30]))
    assert np.isnan(made.corners[2]).all()


@pytest.mark.parametrize("seed", range(4))
def test_run_lengths_are_those_of_pycocotools(seed):
    random = np.random.default_rng(seed)
    for _ in range(50):
        height, width = random.integers(1, 6, 2).tolist()
        top, left = random.integers((height, width)).tolist()
        whole = np.zeros((height, width), np.uint8, order="F")
        whole[top:, left:] = patch = random.random((height - top, width - left)) < 0.7
        [row] = as_results([Ship({"segm": 1}, BOX, mask=Mask(left, top, patch))], ["segm"], height, width)[
            "segm"
        ]
        assert row["segmentation"]["counts"].encode() == coco_mask.encode(whole)["counts"]
