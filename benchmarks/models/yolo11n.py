"""Writes a full YOLO11n at 640 to the file that is named, and PyTorch's counts beside it.

It runs in Ultralytics' own environment. The weights are random, so nothing is downloaded.
"""

import json
import sys
from pathlib import Path

import torch
from networks import counts, export, network

file, model = Path(sys.argv[1]), network("yolo11n.yaml", "detect")
file.with_suffix(".counts").write_text(json.dumps(counts(model, torch.zeros(1, 3, 640, 640))))
export(model, file, imgsz=640, simplify=False)
