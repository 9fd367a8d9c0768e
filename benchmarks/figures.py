"""The CPU time of `plot` and `draw` once matplotlib is loaded, on usual files and on the costliest ones.

SSDD_DATA=path/to/Official-SSDD-OPEN python benchmarks/figures.py
"""

import io
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from _scoring_inputs import data_path
from PIL import Image

from ssdd_eval import TASKS, Dataset, Figure, load_dataset
from ssdd_eval.present.figures import MEDIA_TYPES, draw_images, plot_curves
from ssdd_eval.present.methods import Method, score_methods

sys.path.append(str(Path(__file__).parents[1]))
from tests.web.costly import COSTLY, made_up_dataset

COSTLIEST = ("specks", "noise", "many rings", "long outlines", "huge coordinates and scores", "pixel noise")


def show(what: str, make: Callable[[], Figure], formats: tuple[str, ...] = tuple(MEDIA_TYPES)) -> None:
    """Each time includes the choice of what is shown, and not the scoring."""
    start = time.process_time()
    figure = make()
    choosing, cells = time.process_time() - start, []
    for format in formats:
        start = time.process_time()
        size = len(figure.render(format).data)
        cells.append(f"{format} {choosing + time.process_time() - start:5.2f} s {size / 1e6:5.2f} MB")
    print(f"  {what:52}{'   '.join(cells)}", flush=True)


def sample_methods(dataset: Dataset, task: str, methods: int, runs: int = 1) -> list[Method]:
    rows = {
        f"Method {number}": [TASKS[task].sample(dataset, seed=number * runs + run) for run in range(runs)]
        for number in range(methods)
    }
    return score_methods(rows, dataset, task, bootstrap=0)


def usual(dataset: Dataset) -> None:
    boxes, twelve = TASKS["bbox"], sample_methods(dataset, "bbox", 12)
    plot_curves(boxes, twelve[:1]).render("pdf")  # loads matplotlib
    show("plot, 5 methods of 3 runs", partial(plot_curves, boxes, sample_methods(dataset, "bbox", 5, 3)))
    show("plot, 12 methods", partial(plot_curves, boxes, twelve))
    for name, task in TASKS.items():
        show(f"draw {name}, 2 methods", partial(draw_images, task, dataset, sample_methods(dataset, name, 2)))
    show("draw bbox, 5 methods", partial(draw_images, boxes, dataset, twelve[:5]))
    show("draw bbox, 60 panels", partial(draw_images, boxes, dataset, twelve[:5], worst=10))


def costly(dataset: Dataset) -> None:
    for name in COSTLIEST:
        task = TASKS[COSTLY[name].task]
        methods = 4 * score_methods({name: COSTLY[name].write(dataset)}, dataset, task.name, bootstrap=0)
        draw = partial(draw_images, task, dataset, methods, images=dataset.test.names[:12])
        show(f"draw 60 panels of {name}", draw, ("pdf",))

    for what, ships, side in (("2,000 ships each", 2_000, 2_000), ("64 million pixels each", 10, 8_000)):
        made_up, file = made_up_dataset("made-up", 4, ships, side), io.BytesIO()
        Image.new("L", (side, side)).save(file, "JPEG")
        diagonal = dict.fromkeys(made_up.test.names, np.eye(side, dtype=bool))
        for name, predictions in (("bbox", TASKS["bbox"].sample(made_up)), ("semantic", diagonal)):
            methods = 2 * score_methods({"Method": predictions}, made_up, name, bootstrap=0)
            draw = partial(draw_images, TASKS[name], made_up, methods)
            draw = partial(draw, read_image=lambda _, file=file: file.getvalue())
            show(f"draw {name}, 4 images of {what}", draw, ("pdf",))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        loaded = load_dataset(data_path(Path(scratch)))
        usual(loaded)
        costly(loaded)
