from math import exp, log

import pytest
import torch
from pytest import approx

from ssdd_baselines.boxes import iou
from ssdd_baselines.config import SIZES, Config
from ssdd_baselines.network.head import Cells
from ssdd_baselines.training.assignment import assign, worst_false_alarms
from ssdd_baselines.training.losses import box_losses, gains, losses
from ssdd_baselines.training.optimizers import learning_rate, orthogonalised
from tests.baselines.tiny import CPU

SHIP = torch.tensor([0.0, 0, 22, 29])
SIDEWAYS = torch.tensor([1.0, 0, 1, 0])
CELLS = Cells.covering(64, 64, CPU)


def outputs_with(boxes_by_cell, logit=0.0):
    """One canvas of 64 px, whose other cells predict specks with no confidence."""
    outputs = torch.tensor([0.0, 0, -9, -9, -30, 0]).repeat(1, len(CELLS.centre), 1)
    for cell, box in boxes_by_cell.items():
        outputs[0, cell, :4] = CELLS.take(cell).encode(torch.tensor(box, dtype=torch.float32))
        outputs[0, cell, 4] = logit
    return outputs


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        (Config(), [0.10, 0.41, 0.65, 0.85]),
        (Config(k1=2), [0.07, 0.01, -0.14, -0.48]),  # as printed, a worse box has a lower loss
        (Config(scale_iou=False), [1 - ((22 - slide) / (22 + slide)) ** 2 for slide in (1, 3, 5, 8)]),
    ],
)
def test_the_box_loss_of_a_ship_slid_by_1_3_5_and_8_pixels(config, expected):
    slid = SHIP + torch.tensor([[1], [3], [5], [8]]) * SIDEWAYS
    assert box_losses(slid, SHIP, config).tolist() == approx(expected, abs=0.005)


def test_no_gradient_flows_through_the_power():
    slide = torch.tensor(3.0, requires_grad=True)
    box_losses(SHIP + slide * SIDEWAYS, SHIP, Config()).backward()
    power = 1 + 2 * exp(-((2 * 22 * 29) ** 0.5) / 3 / 16)
    assert slide.grad.item() == approx(power * (19 / 25) ** (power - 1) * 44 / 25**2)


@pytest.mark.parametrize(
    ("box", "expected"), [([0.0, 0, 22, 29], 0), ([-11.0, 0, 33, 29], 0.5), ([50.0, 0, 60, 9], 1)]
)
def test_boxes_with_one_centre_or_no_overlap_have_finite_gradients(box, expected):
    box = torch.tensor(box, requires_grad=True)
    loss = box_losses(box, SHIP, Config())
    loss.backward()
    assert loss.item() == approx(expected)
    assert box.grad.isfinite().all()


@pytest.mark.parametrize(
    ("gain", "small_loss", "small_gain"),
    [
        # t = 1/256 and arccos(t)/π = 0.49876; τ is the small ship's loss, as the two add up to 1.
        ("printed", 0.62, 0.49876 / 0.62),
        ("printed", 0.1, 4.9876),
        ("lifted", 0.62, 2 - 1 / 256),
        ("lifted", 0.25, (2 - 1 / 256) * 0.49876 / 0.25),
        ("lifted", 0.0, (2 - 1 / 256) * 0.49876 / 0.05),
    ],
)
def test_the_gain_of_a_small_and_a_large_ship(gain, small_loss, small_gain):
    both = torch.tensor([small_loss, 1 - small_loss]), torch.tensor([16.0**2, 64.0**2])
    assert gains(*both, Config(gain=gain, canvas=256)).tolist() == approx([small_gain, 2 - 1 / 16], rel=1e-4)


def test_the_whole_loss_of_one_ship():
    config = Config(canvas=64, scale_iou=False, gain="off", l1=1)
    outputs = outputs_with({27: [20, 20, 36, 32]}, logit=1)  # IoU 3/4
    outputs[0, 27, 5] = 2
    parts = losses(outputs, CELLS, torch.tensor([0]), torch.tensor([[20.0, 20, 36, 36]]), config)
    assert {name: part.item() for name, part in parts.items()} == approx(
        {
            "box": 5 * (1 - 0.75**2),
            "l1": 2 / 8 + log(16 / 12),
            "objectness": log(1 + exp(-1)),
            "class": 0.75 * log(1 + exp(-2)) + 0.25 * log(1 + exp(2)),
        },
        rel=1e-5,
    )


def test_a_canvas_without_ships_has_only_an_objectness_loss():
    parts = losses(
        outputs_with({3: [0, 0, 9, 9]}), CELLS, torch.zeros(0).long(), torch.zeros(0, 4), Config(canvas=64)
    )
    assert [part.item() for part in parts.values()] == approx([0, 0, log(2), 0])


def test_a_ship_gets_as_many_of_its_best_cells_as_their_ious_add_up_to():
    ship = [20, 20, 36, 36]
    outputs = outputs_with(
        {27: ship, 28: [20, 20, 36, 34], 26: [20, 20, 36, 28], 0: ship}
    )  # cell 0 is too far
    positives = assign(outputs, CELLS, torch.tensor([0]), torch.tensor([ship]).float(), Config(canvas=64))
    assert sorted(positives.cell.tolist()) == [27, 28]


def test_a_cell_that_two_ships_want_goes_to_the_one_it_fits():
    ships = torch.tensor([[20.0, 20, 36, 36], [22, 20, 38, 36]])
    positives = assign(
        outputs_with({27: [22, 20, 38, 36]}), CELLS, torch.tensor([0, 0]), ships, Config(canvas=64)
    )
    assert (positives.ship.tolist(), positives.cell.tolist()) == ([1], [27])


def test_a_false_alarm_is_a_confident_box_on_no_ship():
    ship = [20, 20, 36, 36]
    outputs = torch.cat([outputs_with({27: ship, 63: [52, 52, 64, 64]}), outputs_with({27: ship})])
    alarms = worst_false_alarms(outputs, CELLS, torch.tensor([0, 1]), torch.tensor([ship, ship]).float())
    assert alarms[0].tolist() == [60, 60]
    assert alarms[1].isnan().all()


def test_iou_pairs_every_box_with_every_other():
    boxes = torch.tensor([[0.0, 0, 4, 4], [2, 0, 6, 4], [9, 9, 10, 10]])
    assert iou(boxes[:, None], boxes).flatten().tolist() == approx([1, 1 / 3, 0, 1 / 3, 1, 0, 0, 0, 1])


def test_the_papers_rate_warms_up_from_a_third():
    rates = [learning_rate(SIZES["paper"], step, progress=0) for step in (0, 250, 500, 900)]
    assert rates == approx([0.0025 / 3, 0.0025 * 2 / 3, 0.0025, 0.0025])


@pytest.mark.parametrize("shape", [(2, 8, 40), (1, 40, 8)])
def test_muons_update_has_singular_values_near_one(shape):
    torch.manual_seed(0)
    values = torch.linalg.svdvals(orthogonalised(100 * torch.randn(shape)))
    assert 0.6 < values.min() < values.max() < 1.25
