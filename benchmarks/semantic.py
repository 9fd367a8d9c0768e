"""From a folder of PNG masks to numbers, beside torchmetrics; then arrays, larger inputs and the command.

SSDD_DATA=… python benchmarks/semantic.py
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from _scoring_inputs import data_path
from PIL import Image
from torchmetrics.classification import BinaryJaccardIndex

from ssdd_eval import TASKS, Dataset, evaluate, load_dataset, read_predictions
from ssdd_eval.datasets.model import Split, make_labels
from ssdd_eval.scoring.pixel_report import labelled_pixels
from ssdd_eval.statistics.resamples import times_drawn

ROUNDS = 7
Masks = dict[str, np.ndarray]
Scorer = Callable[[], float]  # gives the IoU


def ours(source: Path | Masks, dataset: Dataset) -> float:
    times_drawn.cache_clear()  # a worker keeps the resamples, but a command draws them every time
    return evaluate(source, dataset, "semantic").to_dict()["subsets"]["all"]["IoU"]


def torchmetrics(folder: Path, labels: dict[str, torch.Tensor], validate_args: bool) -> float:
    """The images differ in size, so each is an update of its own."""
    metric = BinaryJaccardIndex(validate_args=validate_args)
    for name, label in labels.items():
        with Image.open(folder / f"{name}.png") as image:
            metric.update(torch.from_numpy(np.asarray(image) > 0), label)
    return float(metric.compute())


def in_turns(title: str, scorers: dict[str, Scorer], rounds: int = ROUNDS) -> None:
    """Prints each one's median CPU time. The labels are loaded, and a first round is not counted."""
    ious = {name: scorer() for name, scorer in scorers.items()}
    if max(ious.values()) - min(ious.values()) > 1e-6:  # torchmetrics divides in single precision
        sys.exit(f"The scorers disagree: {ious}")
    seconds: dict[str, list[float]] = {name: [] for name in scorers}
    for _ in range(rounds):
        for name, scorer in scorers.items():
            start = time.process_time()
            scorer()
            seconds[name].append(time.process_time() - start)
    print(title)
    medians = {name: statistics.median(times) for name, times in seconds.items()}
    for name, median in medians.items():
        ratio = median / next(iter(medians.values()))
        print(f"  {name:42}{1000 * median:8.0f} ms {ratio:6.2f}×  IoU {ious[name]:.6f}", flush=True)


def save(masks: Masks, folder: Path) -> Path:
    folder.mkdir()
    for name, pixels in masks.items():
        Image.fromarray(pixels * np.uint8(255)).save(folder / f"{name}.png")
    return folder


def repeated(dataset: Dataset, times: int) -> Dataset:
    """Each copy of an image is named after it: 000001-0, 000001-1 and so on."""
    test, labels = dataset.test, dataset.labels("segm")
    names = tuple(f"{name}-{copy}" for copy in range(times) for name in test.names)
    size = np.tile(test.size, (times, 1))
    image = np.concatenate([labels.image + copy * len(test.names) for copy in range(times)])
    ships = make_labels("segm", image, labels.numbers() * times, size, np.tile(labels.area, times))
    subsets = {name: np.tile(images, times) for name, images in dataset.subsets.items()}
    return replace(dataset, test=Split(names, np.arange(len(names)), size, {"segm": ships}), subsets=subsets)


def whole_process(data: Path, folder: Path) -> None:
    command = [Path(sys.executable).with_name("ssdd"), "score", folder, "--task", "semantic", "--data", data]
    seconds, cache_bytecode = [], {"PYTHONDONTWRITEBYTECODE": ""}  # as an installed package has it
    for _ in range(5):
        start = sum(os.times()[2:4])
        subprocess.run(command, check=True, capture_output=True, env=os.environ | cache_bytecode)
        seconds.append(sum(os.times()[2:4]) - start)
    print(f"{'ssdd score, whole process':44}{1000 * statistics.median(seconds):8.0f} ms")


def main(scratch: Path) -> None:
    torch.set_num_threads(1)  # as we use; idle threads would add to its CPU time
    data = data_path(scratch)
    dataset = load_dataset(data)
    names = dataset.test.names
    sample = read_predictions(TASKS["semantic"].sample(dataset), dataset, "semantic")
    masks = {name: bitmap.pixels() for name, bitmap in zip(names, sample.bitmaps, strict=True)}
    labels = {
        name: torch.from_numpy(bitmap.pixels().view(np.uint8))  # quicker for it than booleans
        for name, bitmap in zip(names, labelled_pixels(dataset.test), strict=True)
    }
    folder = save(masks, scratch / "masks")
    probabilities = {name: np.where(pixels, 0.9, 0.1).astype(np.float32) for name, pixels in masks.items()}
    in_turns(
        f"{len(names):,} masks; ours gives every metric and an interval on each subset",
        {
            "ours, PNG files": partial(ours, folder, dataset),
            "torchmetrics, PNG files": partial(torchmetrics, folder, labels, True),
            "torchmetrics, PNG files, no validate_args": partial(torchmetrics, folder, labels, False),
            "ours, boolean arrays": partial(ours, masks, dataset),
            "ours, float32 probabilities": partial(ours, probabilities, dataset),
        },
    )

    larger = repeated(dataset, 10)
    copies = save({name: masks[name.rpartition("-")[0]] for name in larger.test.names}, scratch / "copies")
    in_turns(f"{len(larger.test.names):,} masks", {"ours, PNG files": partial(ours, copies, larger)}, 3)

    random = np.random.default_rng(0)
    noise = save({name: random.random(mask.shape) < 0.5 for name, mask in masks.items()}, scratch / "noise")
    in_turns(f"{len(names):,} masks of noise", {"ours, PNG files": partial(ours, noise, dataset)}, 3)
    whole_process(data, folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
