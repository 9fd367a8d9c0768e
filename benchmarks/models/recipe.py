"""Exports torchvision's detectors by the recipe in docs/models.md, and saves PyTorch's outputs and counts.

In Ultralytics' environment: python recipe.py DATA OUT [NAME ...], and then compare.py.
DATA is the folder of `ssdd export --task bbox --format yolo`. The weights are random.
"""

import os
import re
import statistics
import sys
from pathlib import Path

import torch
from networks import counts, rle, save_expected
from PIL import Image
from torchvision.models import detection
from torchvision.models.detection.backbone_utils import resnet_fpn_backbone
from torchvision.transforms.functional import to_tensor

DATA, OUT = (Path(name).absolute() for name in sys.argv[1:3])
PAGE = (Path(__file__).absolute().parents[2] / "docs/models.md").read_text()
MODELS = {
    "faster-rcnn": lambda: detection.fasterrcnn_mobilenet_v3_large_320_fpn(
        weights_backbone=None, num_classes=2, box_score_thresh=0.001
    ),
    "mask-rcnn": lambda: detection.MaskRCNN(
        resnet_fpn_backbone(backbone_name="resnet18", weights=None, norm_layer=torch.nn.BatchNorm2d),
        num_classes=2,
        min_size=160,
        max_size=256,
        rpn_post_nms_top_n_test=40,
        box_detections_per_img=8,
        box_score_thresh=0.001,
    ),
}

recipe = {}
exec(next(code for code in re.findall(r"```python\n(.*?)```", PAGE, re.S) if "Wrapper" in code), recipe)
files = sorted((DATA / "images/test").iterdir())[::60]
images = {file.stem: to_tensor(Image.open(file).convert("RGB")) for file in files}
example = images.pop(files[0].stem)
OUT.mkdir(exist_ok=True)
os.chdir(OUT)
for name in sys.argv[3:] or MODELS:
    torch.manual_seed(0)
    model = MODELS[name]().requires_grad_(False)
    for layer in model.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1
    model.backbone(model.transform([example])[0].tensors)  # real statistics, so that the scores differ
    has_masks = isinstance(model.eval(), detection.MaskRCNN)
    recipe["export"](model, example, ("boxes", "scores", "masks")[: 2 + has_masks])
    file = Path("model.onnx").replace(f"{name}.onnx")
    found = {key: model([image])[0] for key, image in images.items()}
    each = [counts(model, [image]) for image in images.values()]
    cost = each[0] | {"gflops": statistics.fmean(one["gflops"] for one in each)}
    outputs = {key: {part: one[part].tolist() for part in ("boxes", "scores")} for key, one in found.items()}
    save_expected(file, "bbox", outputs, None if has_masks else cost)
    if has_masks:
        for key, one in found.items():
            outputs[key] = {
                "masks": [rle(mask[0] > 0.5) for mask in one["masks"]],
                "scores": one["scores"].tolist(),
            }
        save_expected(file, "segm", outputs, cost)
