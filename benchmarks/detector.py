"""The shipped detector's speed on a CPU, one image at a time and with NMS, beside YOLO11n's.

ULTRALYTICS_PYTHON=/path/to/its/own/venv/bin/python python benchmarks/detector.py

The peer is optional. The images are SSDD_DATA's, or else the demo's.
"""

import os
import subprocess
import tempfile
import time
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from statistics import median

import cv2
import numpy as np
import torch
from _scoring_inputs import data_path

from ssdd_baselines import cfar
from ssdd_baselines.detector import Detector, load_weights
from ssdd_baselines.pixels import images_of_test_split
from ssdd_baselines.processor import processor_name
from ssdd_baselines.results import SHIPPED
from ssdd_eval.datasets import load_dataset

SIZES = {(512, 352): 24, (640, 640): 10, (1600, 1120): 3}  # and how many images of each


def seconds(detect, pixels) -> float:
    start = time.perf_counter()
    detect(pixels)
    return time.perf_counter() - start


def main() -> None:
    detector = Detector(*load_weights(SHIPPED / "nano/weights.safetensors"), torch.device("cpu"))
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        dataset = load_dataset(data_path(folder))
        peer = None
        if python := os.environ.get("ULTRALYTICS_PYTHON"):
            command = [python, Path(__file__).with_name("detector") / "yolo11n.py"]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            peer = stack.enter_context(subprocess.Popen(command, cwd=folder, **pipes))

        def peer_seconds(pixels, threads: int) -> float:
            if peer is None:
                return np.nan
            np.save(folder / "image.npy", pixels)
            print(threads, file=peer.stdin, flush=True)
            return float(peer.stdout.readline())

        print(f"Median FPS on {dataset.name}; {processor_name(os.cpu_count())}")
        print(f"{'input':>10}{'threads':>9}{'nano':>8}{'YOLO11n':>9}{'ratio':>7}{'CFAR':>8}")
        for threads in sorted({1, torch.get_num_threads()}):
            torch.set_num_threads(threads)
            for size, count in SIZES.items():
                pictures = islice(images_of_test_split(dataset), count)
                images = [cv2.resize(picture.pixels, size) for picture in pictures]
                # They take turns, so that other load on the machine slows all alike. The first is a warm-up.
                times = [
                    (seconds(detector, image), seconds(cfar.predict, image), peer_seconds(image, threads))
                    for image in [images[0], *images]
                ][1:]
                ours, classical, theirs = (1 / median(column) for column in zip(*times, strict=True))
                name = "{}×{}".format(*size)
                print(f"{name:>10}{threads:9}{ours:8.1f}{theirs:9.1f}{ours / theirs:6.1f}×{classical:8.1f}")


if __name__ == "__main__":
    main()
