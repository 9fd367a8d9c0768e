"""A detector as one ONNX file, from grey pixels to final shapes."""

import gzip
import json
import logging
import warnings
from fractions import Fraction
from typing import Any, cast

import onnx
import torch
from onnxscript import opset18
from torch import Tensor, nn
from torch.nn import functional as F

from ssdd_eval import SSDDError

from .boxes import iou, vote_boxes
from .config import STRIDES
from .detector import LEAST_SCORE, Detector
from .files import SHIPPED, WEIGHTS_FILE, write_whole
from .network.head import Cells, scores
from .results import LEAST_SHIPS, PIXELS_PER_SHIP
from .shapes import final_boxes, look_again, paste_masks
from .shipped_models import GRAPH_FILE, LAYER_PREFIX, NAMES
from .weights import load_weights

OPSET = 18
OUTPUTS = {
    "bbox": ("boxes", "scores"),
    "rbox": ("rotated_boxes", "rotated_scores"),
    "segm": ("masks", "mask_scores"),
}


class WholeDetector(nn.Module):
    """`Detector.find` with no loop and no branch on the data."""

    def __init__(self, detector: Detector) -> None:
        super().__init__()
        self.network, self.config, self.tasks = detector.network, detector.config, detector.tasks
        self.offset, self.least_score = detector.offset.float(), detector.least_score
        self.zooms, self.looks = [Fraction(str(zoom)) for zoom in detector.zooms], detector.looks

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        pixels = image[0, 0].float()
        height, width = pixels.shape
        size = _size(pixels)
        views = [self._candidates(pixels, size, zoom) for zoom in self.zooms]
        boxes, confidence = self._suppressed(views, size)
        least = max(self.least_score, LEAST_SCORE)
        if self.network.second_look:
            [likely] = torch.where(_above_or_best(confidence, least))
            torch._check(likely.shape[0] > 1)  # for the tracer alone, which would treat 0 and 1 apart
            boxes, confidence = boxes[likely], confidence[likely]
            for _ in range(self.looks):
                shapes = look_again(self.network.second_look, pixels, boxes, confidence, self.offset)
                boxes = shapes.boxes - self.offset.repeat(2)
            masks = paste_masks(
                shapes.masks, shapes.centre, shapes.half_size, torch.arange(width), torch.arange(height)
            )
            boxes, distinct = final_boxes(shapes, self.config.whole_pixels)
            confidence = confidence * distinct
            found = {"bbox": boxes, "rbox": shapes.corners.flatten(1), "segm": masks}
            own_scores = dict(zip(found, shapes.scores.unbind(1), strict=True))
        else:
            found, own_scores = {"bbox": boxes + self.offset.repeat(2)}, {"bbox": confidence}
        found["bbox"] = boxes = torch.minimum(found["bbox"].clamp(min=0), size.repeat(2))
        [kept] = torch.where((confidence > least) & ((boxes[:, 2:] - boxes[:, :2]).amin(1) >= 1))
        return tuple(part[task].index_select(0, kept) for task in self.tasks for part in (found, own_scores))

    def _candidates(self, pixels: Tensor, size: Tensor, zoom: Fraction) -> tuple[Tensor, Tensor]:
        height, width = pixels.shape
        if self.config.long_side or zoom != 1:
            times, over = zoom.as_integer_ratio()
            if long_side := self.config.long_side:
                times, over = times * long_side, over * cast(int, torch.sym_max(height, width))
            height, width = (
                cast(int, torch.sym_max((2 * side * times + over) // (2 * over), 1))
                for side in (height, width)
            )
            pixels = F.interpolate(pixels[None, None], (height, width), mode="bilinear")[0, 0].round()
        rows, columns = ((side + STRIDES[-1] - 1) // STRIDES[-1] * STRIDES[-1] for side in (height, width))
        outputs = self.network(F.pad(pixels, (0, columns - width, 0, rows - height))[None])[0]
        confidence = scores(outputs)
        [likely] = torch.where(_above_or_best(confidence, LEAST_SCORE))
        boxes = Cells.covering(rows, columns, pixels.device).take(likely).decode(outputs[likely])
        return boxes * (size / _size(pixels)).repeat(2), confidence[likely]

    def _suppressed(self, views: list[tuple[Tensor, Tensor]], size: Tensor) -> tuple[Tensor, Tensor]:
        boxes, confidence = (torch.cat(part) for part in zip(*views, strict=True))
        most = (size.prod() / PIXELS_PER_SHIP).long().clamp(min=LEAST_SHIPS)
        kept = _nms(boxes, confidence, most, self.config.nms_iou)
        best, best_scores = boxes[kept], confidence[kept]
        overlap = iou(best[:, None], boxes)
        if len(views) > 1:  # a box scores the mean of the best that it suppressed in each view
            claims = (overlap >= self.config.nms_iou).float()
            claimed = confidence * claims * (claims.cumsum(0) == 1)
            view = torch.cat([torch.full_like(each, number) for number, (_, each) in enumerate(views)])
            best_scores = torch.stack([(claimed * (view == n)).amax(1) for n in range(len(views))]).mean(0)
        if self.config.vote_iou is not None:
            best = vote_boxes(overlap, boxes, confidence, self.config.vote_iou)
        return best, best_scores


def _size(pixels: Tensor) -> Tensor:
    return torch.stack([torch.scalar_tensor(side) for side in reversed(pixels.shape)])


def _above_or_best(confidence: Tensor, least: float) -> Tensor:
    """Runtimes stumble over empty batches, so the best box goes along until the end."""
    return (confidence > least) | (torch.arange(confidence.shape[0]) == confidence.argmax())


@torch.library.custom_op("ssdd::nms", mutates_args=())
def _nms(boxes: Tensor, confidence: Tensor, most: Tensor, overlap: float) -> Tensor:
    """The rows that NMS keeps. Torch has no such operator, so this marks the place for ONNX's."""
    raise RuntimeError("Only an ONNX runtime can run this operator.")


@_nms.register_fake
def _traced_nms(boxes: Tensor, confidence: Tensor, most: Tensor, overlap: float) -> Tensor:
    return boxes.new_empty(torch.library.get_ctx().new_dynamic_size(min=1), dtype=torch.int64)


def _onnx_nms(boxes: Any, confidence: Any, most: Any, overlap: float) -> Any:
    op: Any = opset18  # its annotations leave out the plain numbers that it takes
    rows = op.NonMaxSuppression(
        op.Unsqueeze(boxes, [0]),
        op.Unsqueeze(confidence, [0, 1]),
        op.Unsqueeze(most, [0]),
        op.Constant(value_floats=[overlap]),
    )
    return op.Gather(rows, op.Constant(value_int=2), axis=1)


def as_onnx(detector: Detector) -> bytes:
    config = detector.config
    if config.scale_iou_in_nms:
        raise SSDDError("These weights use Scale IoU in NMS, for which ONNX has no operator.")
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # it warns that torchvision is missing
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)  # of torch's own code
        program = torch.onnx.export(
            WholeDetector(detector).eval(),
            (torch.zeros(1, 1, 200, 300, dtype=torch.uint8),),
            input_names=["image"],
            output_names=[name for task in detector.tasks for name in OUTPUTS[task]],
            dynamic_shapes=({2: "height", 3: "width"},),
            custom_translation_table={torch.ops.ssdd.nms.default: _onnx_nms},
            opset_version=OPSET,
            verbose=False,
        )
    assert program
    model = program.model_proto
    model.doc_string = detector.details["description"]
    for node in model.graph.node:
        node.ClearField("metadata_props")  # stack traces, with this machine's paths
    return model.SerializeToString()


def write_shipped_graph(name: str) -> None:
    """The export without its weights, which `shipped_models` fills in again."""
    tta = json.loads((SHIPPED / name / "details.json").read_bytes())["tta"]
    detector = Detector(*load_weights(SHIPPED / name / WEIGHTS_FILE), torch.device("cpu"), tta)
    model = onnx.ModelProto.FromString(as_onnx(detector))
    for tensor in model.graph.initializer:
        if tensor.name.startswith(LAYER_PREFIX):
            tensor.ClearField("raw_data")
    write_whole(SHIPPED / name / GRAPH_FILE, gzip.compress(model.SerializeToString(), mtime=0))


if __name__ == "__main__":
    for shipped in NAMES:
        write_shipped_graph(shipped)
