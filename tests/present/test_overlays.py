"""What is drawn is what was counted."""

from collections import Counter
from importlib.resources import files

import numpy as np
import pytest

from ssdd_eval import TASKS, evaluate
from ssdd_eval.present.overlays import COLOURS, ImageToDraw, drawing_for
from ssdd_eval.present.overlays.svg import PAGE_BYTES, svg_path
from tests.web.costly import made_up_dataset
from tests.web.pages import painted

SEMANTIC = TASKS["semantic"]


def to_draw(report, dataset, threshold=None):
    return [ImageToDraw(report, image, name, threshold) for image, name in enumerate(dataset.test.names)]


@pytest.mark.parametrize("name", ["bbox", "segm"])
def test_an_overlay_has_a_shape_for_each_counted_detection_and_ship(demo, name):
    task = TASKS[name]
    report = evaluate(task.sample(demo), demo, name, bootstrap=0)
    tallies = report.tallies(0.6)
    for wanted in to_draw(report, demo, 0.6):
        overlay = drawing_for(task).overlay(wanted, task.labels(demo))
        drawn = Counter(shape.kind for shape in overlay.ships + overlay.predictions)
        for count in task.counts:
            assert drawn[count.key] == overlay.counts[count.key] == tallies[count.key][wanted.image]


def test_the_three_regions_are_exactly_the_right_false_and_missed_pixels():
    dataset, random = made_up_dataset("small", 6, 4, 41), np.random.default_rng(0)
    masks = {
        name: random.random((41, 41)) < share
        for name, share in zip(dataset.test.names, np.linspace(0, 1, 6), strict=True)
    }
    wanted = to_draw(evaluate(masks, dataset, "semantic", bootstrap=0), dataset)
    drawing, labels = drawing_for(SEMANTIC), SEMANTIC.labels(dataset)
    ships = drawing.svg_labels([0], labels)[0].ships
    label = np.any([painted(ship.path, 41, 41) for ship in ships], axis=0)
    for one, svg in zip(wanted, drawing.svg_overlays(wanted, labels), strict=True):
        mask = masks[one.name]
        right = {"right_pixels": mask & label, "false_pixels": mask & ~label, "missed_pixels": label & ~mask}
        assert svg.counts == {kind: pixels.sum() for kind, pixels in right.items()}
        on_a_page = {shape.kind: shape.path for shape in svg.predictions}
        for shape in drawing.overlay(one, labels).predictions:
            assert (painted(svg_path(shape.rings()), 41, 41) == right[shape.kind]).all()
            assert (painted(on_a_page.get(shape.kind, ""), 41, 41) == right[shape.kind]).all()


@pytest.mark.parametrize("share", [0.02, 0.5])
def test_noise_is_drawn_in_larger_pixels_with_its_density(share):
    dataset, random = made_up_dataset("noisy", 12, 1, 501), np.random.default_rng(0)
    masks = {name: random.random((501, 501)) < share for name in dataset.test.names}
    wanted = to_draw(evaluate(masks, dataset, "semantic", bootstrap=0), dataset)
    drawn = drawing_for(SEMANTIC).svg_overlays(wanted, SEMANTIC.labels(dataset))
    assert sum(len(svg.prediction_elements()) for svg in drawn) < PAGE_BYTES
    assert {shape.kind for svg in drawn for shape in svg.predictions if not shape.exact} == {"false_pixels"}
    for svg in drawn:
        area = painted(svg.predictions[-1].path, 501, 501).sum()
        assert area == pytest.approx(svg.counts["false_pixels"], rel=0.15)


def test_every_count_has_a_colour_and_the_site_uses_the_same():
    assert {count.key for task in TASKS.values() for count in task.counts} <= COLOURS.keys()
    rules = (files("ssdd_server") / "web/static/web/site.css").read_text().splitlines()
    for kind, colour in COLOURS.items():
        assert any(f".{kind}" in rule.replace(",", " ").split() and colour in rule for rule in rules), kind
