"""The shipped detectors' speed on a CPU, beside YOLO11n's and SAHI's.

ULTRALYTICS_PYTHON=/path/to/its/own/venv/bin/python python benchmarks/detector.py [images] [scenes]

The peers are optional. The images are SSDD_DATA's, or else the demo's.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import cv2
import numpy as np
import rasterio
import torch
from _scoring_inputs import data_path
from rasterio.windows import Window

from ssdd_baselines import cfar
from ssdd_baselines.detector import Detector
from ssdd_baselines.files import SHIPPED_WEIGHTS, shipped_weights
from ssdd_baselines.pixels import images_of_test_split
from ssdd_baselines.processor import processor_name
from ssdd_baselines.weights import load_weights
from ssdd_eval.datasets import load_dataset

SIZES = {(512, 352): 48, (640, 640): 24, (1600, 1120): 8}  # and how many images of each
SCENE_SIDES = (10_000, 20_000)
# A child's ru_maxrss starts from its parent's size, so the child reports its own peak (Linux).
PREDICT = """
import re, sys
from ssdd_baselines.cli import main
assert not main(sys.argv[1:])
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


@contextmanager
def peer_in(folder: Path) -> Iterator:
    """A function that times a peer on some pixels, or gives NaN if there is no peer."""
    if not (python := os.environ.get("ULTRALYTICS_PYTHON")):
        yield lambda *_: np.nan
        return
    command = [Path(python).absolute(), Path(__file__).absolute().with_name("detector") / "yolo.py"]
    with subprocess.Popen(
        command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as peer:

        def peer_seconds(model: str, threads: int, pixels) -> float:
            np.save(folder / "image.npy", pixels)
            print(model, threads, file=peer.stdin, flush=True)
            return float(peer.stdout.readline())

        yield peer_seconds


def seconds(detect, pixels) -> float:
    start = time.perf_counter()
    detect(pixels)
    return time.perf_counter() - start


def shipped(size: str, **options) -> Detector:
    return Detector(*load_weights(shipped_weights(size)), torch.device("cpu"), **options)


def time_images(images: list, peer) -> None:
    ours = {
        "nano boxes": shipped("nano", boxes_only=True),
        **{size: shipped(size) for size in SHIPPED_WEIGHTS},
        "CFAR": cfar.predict,
    }
    pairs = [("nano boxes", "yolo11n"), ("nano", "yolo11n-seg"), ("nano", "yolo11n-obb")]
    print("Median images a second")
    for threads in sorted({1, torch.get_num_threads()}):
        torch.set_num_threads(threads)
        timers = {name: partial(seconds, detect) for name, detect in ours.items()}
        timers |= {model: partial(peer, model, threads) for _, model in pairs}
        for size, count in SIZES.items():
            resized = [cv2.resize(image, size) for image in images[:: max(len(images) // count, 1)][:count]]
            # They take turns, so that other load on the machine slows all alike. The first is a warm-up.
            times = [[timer(image) for timer in timers.values()] for image in [resized[0], *resized]][1:]
            fps = {
                name: 1 / median(column)
                for name, column in zip(timers, zip(*times, strict=True), strict=True)
            }
            speeds = [f"{name} {value:.1f}" for name, value in fps.items()]
            ratios = [f"{fps[own] / fps[other]:.1f}× {other}" for own, other in pairs]
            print("{}×{}".format(*size), f"on {threads}:", ", ".join(speeds + ratios), flush=True)


def strips(images: list, side: int) -> Iterator[np.ndarray]:
    """A square scene of the images, 320 rows at a time."""
    pieces = cycle(image[:320] for image in images if len(image) >= 320)
    for top in range(0, side, 320):
        yield np.hstack(list(islice(pieces, side // 200)))[: side - top, :side]


def time_scenes(images: list, peer, folder: Path) -> None:
    threads, scene = torch.get_num_threads(), folder / "scene.tif"
    print(f"16-bit scenes on {threads} threads; ours from start to exit, and SAHI on bytes in memory")
    for side in SCENE_SIDES:
        place = {"crs": "EPSG:32633", "transform": rasterio.Affine(10, 0, 400_000, 0, -10, 5_000_000)}
        with rasterio.open(scene, "w", "GTiff", side, side, 1, dtype="uint16", **place) as file:
            for index, strip in enumerate(strips(images, side)):
                file.write(strip * np.uint16(50), 1, window=Window(0, 320 * index, side, len(strip)))
        for options in ([], ["--boxes-only"]):
            command = [
                sys.executable,
                "-c",
                PREDICT,
                "predict",
                scene,
                "--out",
                folder / "out",
                "--device=cpu",
            ]
            start = time.perf_counter()
            lines = subprocess.run(
                command + options, capture_output=True, text=True, check=True
            ).stdout.splitlines()
            elapsed, megabytes = time.perf_counter() - start, int(lines[-1]) * 1024 / 1e6
            print(
                f"{side:,}² nano",
                *options,
                f"{elapsed:.1f} s, {megabytes:.0f} MB, {lines[0].split(' in ')[0]}",
                flush=True,
            )
        if side == SCENE_SIDES[0]:
            print(
                f"{side:,}² SAHI {peer('sahi', threads, np.vstack(list(strips(images, side)))):.1f} s",
                flush=True,
            )


def main() -> None:
    parts, threads = sys.argv[1:] or ["images", "scenes"], torch.get_num_threads()
    with tempfile.TemporaryDirectory() as name, peer_in(folder := Path(name)) as peer:
        dataset = load_dataset(data_path(folder))
        images = [picture.pixels for picture in images_of_test_split(dataset)]
        print(f"{dataset.name}; {processor_name(threads)}")
        if "images" in parts:
            time_images(images, peer)
        if "scenes" in parts:
            time_scenes(images, peer, folder)


if __name__ == "__main__":
    main()
