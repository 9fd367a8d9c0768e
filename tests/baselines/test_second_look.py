import cv2
import numpy as np
import pytest
import shapely
import torch
from pycocotools import mask as coco_mask
from pytest import approx

from ssdd_baselines.config import Config
from ssdd_baselines.files import shipped_weights
from ssdd_baselines.network.second_look import SIDE, SecondLook, crop_windows
from ssdd_baselines.shapes import Shapes, _crops, final_boxes, fit_rectangles, paste_masks
from ssdd_baselines.ships import Mask, Ship, as_results
from ssdd_baselines.training.crops import Cropper
from ssdd_baselines.training.images import MaskLabel, make_training_image
from ssdd_baselines.training.look_losses import draw_quadrilaterals, look_losses
from ssdd_baselines.training.proposals import Proposals
from ssdd_baselines.weights import load_weights
from ssdd_eval.geometry.quads import rotated_corners
from tests.baselines.tiny import CPU

CORNERS = np.array([[40.0, 30], [80, 30], [80, 42], [40, 42]])
BOX = np.array([40.0, 30, 80, 42])


def training_image():
    pixels = np.zeros((90, 120), np.uint8)
    pixels[30:42, 40:80] = 150
    return make_training_image(
        pixels, BOX[None], [CORNERS], [CORNERS], [MaskLabel(BOX[:2], np.ones((12, 40), bool))]
    )


def test_a_filled_rectangle_is_found_again_at_any_angle():
    random = np.random.default_rng(0)
    corners = rotated_corners(random.uniform([-3, -3, 30, 8, 0], [3, 3, 60, 20, np.pi], (50, 5))).reshape(
        -1, 4, 2
    )
    half_size = torch.tensor(np.abs(corners).max(1) * 1.3).float()
    found = fit_rectangles(
        draw_quadrilaterals(torch.tensor(corners).float() / half_size[:, None]).logit(1e-6), half_size
    )
    wanted, found = shapely.polygons(corners), shapely.polygons(found.numpy())
    assert (shapely.area(wanted & found) / shapely.area(wanted | found)).min() > 0.97


def test_every_label_stays_on_its_ship_through_every_turn():
    crops = Cropper([training_image()], Config(look_batch=64, look_turned=0.8)).batch(0, progress=0)
    assert len(crops.orientation.round().unique(dim=0)) >= 8
    bright = crops.pixels / crops.pixels.amax((1, 2), keepdim=True)
    for label in (crops.masks, draw_quadrilaterals(crops.corners)):
        assert (
            torch.minimum(label, bright).sum((1, 2)) / torch.maximum(label, bright).sum((1, 2))
        ).min() > 0.88
    torch.testing.assert_close(crops.boxes, torch.cat([crops.corners.amin(1), crops.corners.amax(1)], 1))


def test_training_and_prediction_cut_the_same_crop():
    crops = Cropper([training_image()], Config(look_turned=0, rotated=0)).batch(0, progress=0)
    half_size = torch.tensor([40.0, 12]) / (crops.boxes[:, 2:] - crops.boxes[:, :2])
    centre = torch.tensor([40.0, 30]) - crops.boxes[:, :2] * half_size
    predicted = _crops(torch.tensor(training_image().pixels / 150).float(), centre, half_size)
    torch.testing.assert_close(predicted, crops.masks, atol=0.05, rtol=0)


def test_the_first_stages_boxes_are_sorted_into_hits_and_false_alarms():
    """Two ships are drawn far into a large image, and one of them is labelled."""
    pixels = np.random.default_rng(0).rayleigh(15, (700, 700)).astype(np.uint8)
    for y in (300, 400):
        cv2.ellipse(pixels, (350, y), (20, 7), 0, 0, 360, 250, -1)
    labelled, unlabelled = [330, 293, 371, 308], [330, 393, 371, 408]
    network, config = load_weights(shipped_weights("nano"))
    proposals = Proposals([make_training_image(pixels, np.array([labelled], float), [])], config)
    assert proposals.draw(1, 1, np.random.default_rng(0)) == []
    proposals.refresh(network.eval(), 0, CPU)
    hit, false_alarm = proposals.draw(1, 1, np.random.default_rng(0))
    assert (hit.ship, false_alarm.ship) == (0, None)
    assert hit.box == approx(labelled, abs=4)
    assert false_alarm.box == approx(unlabelled, abs=4)


def test_a_false_alarm_lowers_its_predicted_ious_and_teaches_no_shape():
    cropper = Cropper([training_image()], Config(look_batch=4, look_hits=0.5, look_alarms=2))
    cropper.proposals.latest[0] = torch.tensor([[41.0, 30, 79, 43, 0], [5, 60, 30, 80, -1]])
    crops = cropper.batch(0, progress=1)
    is_alarm = crops.pixels.amax((1, 2)) == 0
    assert (len(is_alarm), is_alarm.sum()) == (6, 2)
    look = SecondLook((4, 4))(crops.pixels, crops.half_size, crops.orientation)
    edges, fills, quality = torch.autograd.grad(sum(look_losses(look, crops).values()), look)
    assert (quality[is_alarm] > 0).all()
    for shape in (edges, fills):
        assert shape.isfinite().all()
        assert torch.equal(shape.flatten(1).any(1), ~is_alarm)


def test_a_mask_returns_from_its_crop_to_the_same_pixels():
    ship = torch.tensor(training_image().pixels > 0)
    centre, half_size = crop_windows(torch.tensor([[38.3, 31.1, 82.0, 41.6]]))
    logits = _crops(ship.float(), centre, half_size) - 0.5
    assert logits.shape == (1, SIDE, SIDE)
    assert torch.equal(paste_masks(logits, centre, half_size, torch.arange(120), torch.arange(90))[0], ship)


def test_two_boxes_that_end_on_one_ship_are_reported_once():
    boxes = torch.tensor([[0, 0, 50.2, 10], [0.6, 0, 50, 10], [0, 4, 50, 14]])
    shapes = Shapes(boxes, *[None] * 4, scores=torch.tensor([[0.5], [0.7], [0.4]]))
    rounded, distinct = final_boxes(shapes, whole_pixels=True)
    assert rounded[distinct].tolist() == [[1, 0, 50, 10], [0, 4, 50, 14]]
    assert torch.equal(final_boxes(shapes, whole_pixels=False)[0], boxes)


def test_labels_in_another_order_find_their_ships():
    boxes = np.array([BOX, BOX + 30, BOX - 25])
    made = make_training_image(training_image().pixels, boxes, [], [CORNERS + 30, CORNERS + 300, CORNERS])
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
