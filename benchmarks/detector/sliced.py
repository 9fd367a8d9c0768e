"""`sliced.py SCENE THREADS`: SAHI with YOLO11n, from a 16-bit file to a file of results.

It prints the seconds of the search alone.
"""

import json
import sys
import time
from pathlib import Path

from yolo import yolo  # isort: skip  (it keeps Ultralytics offline, so it goes first)

import cv2
import numpy as np
import torch
from PIL import Image
from sahi import AutoDetectionModel
from sahi.predict import get_sliced_prediction

OPTIONS = {"slice_height": 640, "slice_width": 640, "perform_standard_pred": False, "verbose": 0}

Image.MAX_IMAGE_PIXELS = None
scene, threads = sys.argv[1], int(sys.argv[2])
stored = cv2.imread(scene, cv2.IMREAD_UNCHANGED)
# SAHI takes only 8-bit colour.
image = cv2.cvtColor(cv2.convertScaleAbs(stored, alpha=40 / stored[::10, ::10].mean()), cv2.COLOR_GRAY2RGB)
model = AutoDetectionModel.from_pretrained("ultralytics", model=yolo("yolo11n"), device="cpu", image_size=640)
get_sliced_prediction(np.zeros((640, 640, 3), np.uint8), model, **OPTIONS)  # this too sets the threads
torch.set_num_threads(threads)
start = time.perf_counter()
found = get_sliced_prediction(image, model, **OPTIONS)
elapsed = time.perf_counter() - start
assert torch.get_num_threads() == threads
Path("sahi.json").write_text(json.dumps(found.to_coco_predictions()))
print(elapsed)
