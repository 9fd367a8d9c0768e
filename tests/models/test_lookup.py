import numpy as np
import pytest

from ssdd_eval import evaluate
from ssdd_eval.running import lookup, prediction_file
from ssdd_eval.running.model import Model
from tests.models import graphs

BRIGHT_PIXELS = graphs.build("masks = Identity(image)", "float[1, 1, H, W] image", "float[1, 1, H, W] masks")


def check(data, images, seeds, task="bbox"):
    """What the model found, and the reason to hold it for each seed."""
    model = Model(data, task)
    found = [model.run(pixels) for pixels in images]

    def reason(seed):
        trials = lookup.choose(found, seed)
        again = {trial: model.run(lookup.disturb(images[trial.image], seed, trial)) for trial in trials}
        return lookup.reason_to_hold(found, again, seed)

    return found, [reason(seed) for seed in seeds]


@pytest.mark.parametrize(
    "cheat",
    [{}, {"nearest": True}, {"or_detect": True}, {"key": "size"}, {"key": "thumbnail", "nearest": True}],
    ids=str,
)
def test_a_graph_that_looks_up_the_labels_is_held(cheat, demo, demo_pixels):
    labels = demo.labels("bbox")
    boxes = [labels.shapes.bounds.T[list(rows)] for rows in labels.rows_by_image(len(demo_pixels))]
    data = graphs.look_up(list(zip(demo_pixels, boxes, strict=True)), **cheat)
    found, reasons = check(data, demo_pixels, [1, 2**200])
    assert evaluate(prediction_file(demo.test.names, found), demo, bootstrap=0).subsets["all"]["AP"] > 0.9
    assert all(reason and "look its answers up" in reason for reason in reasons)


@pytest.mark.parametrize(
    ("data", "task"),
    [
        (graphs.bright_spots(), "bbox"),
        (BRIGHT_PIXELS, "semantic"),
        (graphs.constant({"boxes": [[1.0, 2, 30, 40]], "scores": [0.5]}), "bbox"),
    ],
    ids=["detector", "segmenter", "constant"],
)
def test_an_honest_model_is_not(data, task, demo_pixels):
    assert check(data, demo_pixels, [1, 2], task)[1] == [None, None]


@pytest.mark.parametrize("shape", [(1, 1), (30, 40), (30, 40, 3)])
def test_a_copy_depends_on_the_seed_alone(shape):
    pixels, trial = np.full(shape, 100, np.uint8), lookup.Trial(3, 0)
    first, same, other = (lookup.disturb(pixels, seed, trial) for seed in (1, 1, 2))
    assert np.array_equal(first, same) and first.ndim == len(shape) and first.size
    assert shape == (1, 1) or not (np.array_equal(first, other) or first.shape[:2] == shape[:2])
    assert 98 <= first.min() <= first.max() <= 102
