"""Run by detector.py in Ultralytics' own environment: for each line, times YOLO11n on image.npy.

The weights are random, so nothing is downloaded and NMS has no boxes to work on, which favours the peer.
"""

import os
import sys
import time

os.environ |= {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false", "YOLO_VERBOSE": "false"}
answers, sys.stdout = sys.stdout, sys.stderr

import numpy as np  # noqa: E402
import torch  # noqa: E402
from ultralytics import YOLO  # noqa: E402
from ultralytics.nn.tasks import DetectionModel  # noqa: E402

model = YOLO("yolo11n.yaml")
model.model = DetectionModel("yolo11n.yaml", nc=1, verbose=False)
for line in sys.stdin:
    image = np.load("image.npy")[..., None].repeat(3, 2)
    torch.set_num_threads(int(line))
    start = time.perf_counter()
    model.predict(image, imgsz=image.shape[:2], device="cpu", verbose=False)
    elapsed = time.perf_counter() - start
    time.sleep(0.02)  # its idle threads spin for a while, and would slow the next detector
    print(elapsed, file=answers, flush=True)
