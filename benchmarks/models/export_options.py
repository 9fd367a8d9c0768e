"""Exports trained networks with many options, and saves what Ultralytics predicts from each file.

In Ultralytics' environment: python export_options.py DATA OUT [CASE ...], and then compare.py.
DATA is the folder of `ssdd export --task bbox --format yolo`. The weights are those in SSDD_TEST_MODELS.
"""

import os
import sys
from pathlib import Path

from networks import export, network, rle, save_expected
from ultralytics import YOLO

DATA, OUT = map(Path, sys.argv[1:3])
IMAGES = sorted((DATA / "images/test").iterdir())[:: int(os.environ.get("EVERY", 1))]
NETWORKS = {
    "detect": ("yolo11n.yaml", "detect", "detect.onnx"),
    "obb": ("yolo11n-obb.yaml", "obb", "obb.onnx"),
    "segment": ("yolo11n-seg.yaml", "segment", "segment.onnx"),
    "detect26": ("yolo26n.yaml", "detect", "end_to_end.onnx"),
    "obb26": ("yolo26n-obb.yaml", "obb", "end_to_end.onnx"),
    "segment26": ("yolo26n-seg.yaml", "segment", "end_to_end.onnx"),
}
NMS = {"nms": True, "conf": 0.001}
CASES = {
    "detect-nms": NMS,
    "detect-dynamic": {"dynamic": True, "simplify": True},
    "detect-dynamic-nms-batch": {"dynamic": True, "batch": 2, **NMS},
    "detect-batch-half": {"batch": 3, "quantize": 16},
    "detect-oblong-opset12": {"imgsz": [256, 384], "opset": 12, "simplify": True},
    "detect-grey-opset20": {"channels": 1, "opset": 20},
    "detect-classes": {"names": ["cargo", "tanker", "tug"]},
    "detect-land": {"names": ["ship", "land"]},
    "detect-int8": {"quantize": 8, "data": str(DATA / "data.yaml"), "fraction": 0.02},
    "detect26-dynamic": {"nms": False, "dynamic": True, "simplify": True},
    "obb-nms": NMS,
    "obb-dynamic-classes": {"dynamic": True, "names": ["cargo", "tanker"]},
    "obb26": {"nms": False},
    "segment-nms-batch": {"batch": 2, **NMS},
    "segment-dynamic": {"dynamic": True},
    "segment-oblong-half-classes": {"imgsz": [256, 384], "quantize": 16, "names": ["cargo", "tanker"]},
    "segment26": {"nms": False},
}


def outputs_of(result) -> dict:
    if result.obb is not None:
        return {"boxes": result.obb.xyxyxyxy.tolist(), "scores": result.obb.conf.tolist()}
    if result.masks is not None:
        masks = [rle(mask) for mask in result.masks.data[:100].numpy()]
        return {"masks": masks, "scores": result.boxes.conf[:100].tolist()}
    return {"boxes": result.boxes.xyxy.tolist(), "scores": result.boxes.conf.tolist()}


OUT.mkdir(exist_ok=True)
for case in sys.argv[3:] or CASES:
    config, task, weights = NETWORKS[case.partition("-")[0]]
    options, file = {"imgsz": 320, "simplify": False, **CASES[case]}, OUT / f"{case}.onnx"
    given = {key: options.pop(key) for key in ("channels", "names") if key in options}
    export(network(config, task, Path(os.environ["SSDD_TEST_MODELS"], weights), **given), file, **options)
    model, batch = YOLO(file), options.get("batch", 1)
    settings = {"conf": 0.001, "retina_masks": True, "verbose": False}
    settings["classes"] = [0] if "land" in case else None
    outputs = {
        image.stem: outputs_of(model.predict([image] * batch if batch > 1 else image, **settings)[0])
        for image in IMAGES
    }
    save_expected(file, {"detect": "bbox", "obb": "rbox", "segment": "segm"}[task], outputs)
