"""Ultralytics' networks, for the scripts beside this one. They run in its own environment."""

import json
import os
from pathlib import Path

os.environ |= {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false", "ORT_DISABLE_TELEMETRY": "1"}

import numpy as np
import onnx
import torch
from pycocotools import mask as coco_mask
from torch.utils.flop_counter import FlopCounterMode
from ultralytics import settings
from ultralytics.engine.exporter import Exporter
from ultralytics.nn import tasks

settings.update(sync=False)
CLASSES = {"detect": tasks.DetectionModel, "obb": tasks.OBBModel, "segment": tasks.SegmentationModel}


def network(config: str, task: str, weights: Path | None = None, channels: int = 3, names=("ship",)):
    """With `weights`, an export of the half-width network, it is that network. Otherwise it is untrained."""
    layers = tasks.yaml_model_load(config)
    if weights:
        layers["scales"]["n"][1] /= 2
    torch.manual_seed(0)
    model = CLASSES[task](layers, ch=channels, nc=len(names), verbose=False).eval()
    model.task, model.names, model.args = task, dict(enumerate(names)), {"data": "data.yaml"}
    state = model.state_dict()
    for key, value in state.items():
        if value.ndim == 4 and ("proto" in key or "one2one_cv4" in key) and task == "segment":
            torch.nn.init.kaiming_normal_(value)  # so that masks are not empty where no weights are given
        elif key.endswith("running_var"):
            value.fill_(1 - 0.001)  # with its epsilon, batch norm then only adds the folded bias
    for tensor in onnx.load(weights).graph.initializer if weights else ():
        key = tensor.name if tensor.name in state else tensor.name.replace("conv.bias", "bn.bias")
        if key in state:
            value = torch.tensor(onnx.numpy_helper.to_array(tensor))
            if key == "model.0.conv.weight" and channels == 1:
                value = value.sum(1, keepdim=True)
            if value.shape != state[key].shape:  # each class is a disturbed copy of the ship's
                value = value.expand(state[key].shape) * (1 + 0.1 * torch.randn(state[key].shape))
            state[key].copy_(value)
    return model


def export(model, file: Path, **options) -> None:
    model.pt_path = str(file.with_suffix(".pt"))
    Path(Exporter(overrides={"format": "onnx", "device": "cpu", "batch": 1, **options})(model=model)).replace(
        file
    )


def counts(model, *inputs) -> dict:
    with torch.no_grad(), FlopCounterMode(display=False) as counter:
        model(*inputs)
    parameters = sum(weight.numel() for weight in model.parameters())
    return {"parameters": parameters / 1e6, "gflops": counter.get_total_flops() / 1e9}


def rle(mask) -> dict:
    encoded = coco_mask.encode(np.asfortranarray(mask, np.uint8))
    return {"size": encoded["size"], "counts": encoded["counts"].decode()}


def save_expected(file: Path, task: str, outputs: dict, cost: dict | None = None) -> None:
    """For compare.py. `outputs` has boxes or masks, and scores, by image."""
    expected = {"model": file.name, "task": task, "outputs": outputs, "cost": cost}
    file.with_suffix(f".{task}.json").write_text(json.dumps(expected))
