"""The shipped detectors' speed on a CPU, beside YOLO11n's and SAHI's.

ULTRALYTICS_PYTHON=/path/to/its/own/venv/bin/python python benchmarks/detector.py [images] [scenes]

The peers are optional. With RELEASE_CHECKOUT=/path/to/0.1, that release's Small-ship nano is timed too.
The images are SSDD_DATA's, or else the demo's.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np
import rasterio
import torch
from _scoring_inputs import data_path
from rasterio.windows import Window

from ssdd_baselines import cfar
from ssdd_baselines.cli import tune_memory
from ssdd_baselines.description import processor_name
from ssdd_baselines.detector import Detector
from ssdd_baselines.files import SHIPPED_WEIGHTS, shipped_weights
from ssdd_baselines.pixels import images_of_test_split
from ssdd_baselines.weights import load_weights
from ssdd_eval.datasets import load_dataset

SIZES = {(512, 352): 48, (640, 640): 24, (1600, 1120): 8}  # and how many images of each
SCENE_SIDES = (10_000, 20_000)
HELPERS = Path(__file__).absolute().with_name("detector")
PEER_PYTHON = (name := os.environ.get("ULTRALYTICS_PYTHON")) and Path(name).absolute()
RELEASE_CHECKOUT = (name := os.environ.get("RELEASE_CHECKOUT")) and Path(name).absolute()
# Ours, and what it is compared with.
PAIRS = [
    ("nano boxes", "release 0.1"),
    ("nano boxes", "yolo11n"),
    ("nano", "yolo11n-seg"),
    ("nano", "yolo11n-obb"),
]
# A child's ru_maxrss starts from its parent's size, so the child reports its own peak (Linux).
PREDICT = """
import re
from ssdd_baselines.cli import main
assert not main()
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


@contextmanager
def timer_in_another_process(command: list, folder: Path) -> Iterator[Callable]:
    """A function that has the process time a model on some pixels. detector/timing.py is the other end."""
    with subprocess.Popen(
        command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:

        def its_seconds(model: str, pixels) -> float:
            np.save(folder / "image.npy", pixels)
            print(model, torch.get_num_threads(), file=process.stdin, flush=True)
            return float(process.stdout.readline())

        yield its_seconds


def seconds(detect, pixels) -> float:
    start = time.perf_counter()
    detect(pixels)
    return time.perf_counter() - start


def shipped(size: str, **options) -> Detector:
    return Detector(*load_weights(shipped_weights(size)), torch.device("cpu"), **options)


def time_images(images: list, folder: Path) -> None:
    detectors = {size: shipped(size) for size in SHIPPED_WEIGHTS}
    detectors |= {"nano boxes": shipped("nano", boxes_only=True), "CFAR": cfar.predict}
    timers = {name: partial(seconds, detect) for name, detect in detectors.items()}
    with ExitStack() as processes:
        if RELEASE_CHECKOUT:
            command = [sys.executable, HELPERS / "release.py", RELEASE_CHECKOUT]
            timers["release 0.1"] = partial(
                processes.enter_context(timer_in_another_process(command, folder)), "nano"
            )
        if PEER_PYTHON:
            peer = processes.enter_context(
                timer_in_another_process([PEER_PYTHON, HELPERS / "yolo.py"], folder)
            )
            timers |= {model: partial(peer, model) for model in ("yolo11n", "yolo11n-seg", "yolo11n-obb")}
        print("Median images a second. In brackets: how many times as fast ours is.\n")
        print("| Input | Threads |", " | ".join(timers), "|\n" + "| --- " * (len(timers) + 2) + "|")
        for threads in sorted({1, torch.get_num_threads()}):
            torch.set_num_threads(threads)
            for size, count in SIZES.items():
                chosen = images[:: max(len(images) // count, 1)][:count]
                cells = speeds(timers, [cv2.resize(image, size) for image in chosen])
                print("| {}×{} |".format(*size), threads, "|", " | ".join(cells), "|", flush=True)


def speeds(timers: dict[str, Callable], images: list) -> list[str]:
    """The detectors alternate, so that other load on the machine slows all alike."""
    _warm_up, *rounds = ([timer(image) for timer in timers.values()] for image in [images[0], *images])
    fps = dict(zip(timers, 1 / np.median(rounds, axis=0), strict=True))
    ratios = {other: f" ({fps[own] / fps[other]:.2f}×)" for own, other in PAIRS if other in fps}
    return [f"{value:.1f}{ratios.get(name, '')}" for name, value in fps.items()]


def strips(images: list, side: int) -> Iterator[np.ndarray]:
    """A square scene of the images, 320 rows at a time."""
    pieces = cycle(image[:320] for image in images if len(image) >= 320)
    for top in range(0, side, 320):
        yield np.hstack(list(islice(pieces, side // 200)))[: side - top, :side]


def write_scene(path: Path, images: list, side: int) -> None:
    georeference = {"crs": "EPSG:32633", "transform": rasterio.Affine(10, 0, 400_000, 0, -10, 5_000_000)}
    with rasterio.open(path, "w", "GTiff", side, side, 1, dtype="uint16", **georeference) as file:
        for index, strip in enumerate(strips(images, side)):
            file.write(strip * np.uint16(50), 1, window=Window(0, 320 * index, side, len(strip)))


def run_timed(command: list, folder: Path) -> tuple[float, float]:
    """The seconds from start to exit, and the last number that it prints."""
    start = time.perf_counter()
    printed = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout
    return time.perf_counter() - start, float(printed.split()[-1])


def time_scenes(images: list, folder: Path) -> None:
    threads, scene = torch.get_num_threads(), folder / "scene.tif"
    print(f"\n16-bit scenes on {threads} threads\n")
    print("| Scene | Detector | Whole process | Search alone | Peak memory |\n" + "| --- " * 5 + "|")
    for side in SCENE_SIDES:
        write_scene(scene, images, side)
        row = f"| {side:,}×{side:,} |"
        ours = {}
        for name, options in {"nano": [], "nano --boxes-only": ["--boxes-only"]}.items():
            command = [sys.executable, "-c", PREDICT, "predict", scene, "--out=out", "--device=cpu", *options]
            whole, kibibytes = run_timed(command, folder)
            search = 1 / json.loads((folder / "out/details.json").read_text())["fps"]
            ours[name] = whole, search
            print(
                f"{row} {name} | {whole:.1f} s | {search:.1f} s | {kibibytes * 1024 / 1e9:.2f} GB |",
                flush=True,
            )
        if PEER_PYTHON and side == SCENE_SIDES[0]:
            sahi = run_timed([PEER_PYTHON, HELPERS / "sliced.py", scene, str(threads)], folder)
            cells = [f"{its:.1f} s ({its / own:.1f}×)" for its, own in zip(sahi, ours["nano"], strict=True)]
            print(f"{row} SAHI with YOLO11n | {' | '.join(cells)} | |", flush=True)


def main() -> None:
    tune_memory()  # as the command does
    parts = {"images": time_images, "scenes": time_scenes}
    with tempfile.TemporaryDirectory() as name:
        dataset = load_dataset(data_path(folder := Path(name)))
        images = [picture.pixels for picture in images_of_test_split(dataset)]
        print(f"{dataset.name}; {processor_name(torch.get_num_threads())}")
        for part in sys.argv[1:] or parts:
            parts[part](images, folder)


if __name__ == "__main__":
    main()
