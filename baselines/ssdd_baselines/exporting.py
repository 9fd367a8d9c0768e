"""A detector as one ONNX file, from grey pixels to final shapes."""

import logging
import warnings
from typing import Any, cast

import torch
from onnxscript import opset18
from torch import Tensor, nn
from torch.nn import functional as F

from ssdd_eval import SSDDError

from .boxes import iou, vote_boxes
from .config import STRIDES
from .detector import LEAST_SCORE, Detector
from .network.head import Cells, scores
from .results import LEAST_SHIPS, PIXELS_PER_SHIP
from .shapes import final_boxes, look_again, paste_masks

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

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        pixels = image[0, 0].float()
        height, width = pixels.shape
        size = _size(pixels)
        boxes, confidence = self._suppressed(*self._candidates(pixels, size), size)
        least = max(self.least_score, LEAST_SCORE)
        if self.network.second_look:
            [likely] = torch.where(_above_or_best(confidence, least))
            torch._check(likely.shape[0] > 1)  # for the tracer alone, which would treat 0 and 1 apart
            boxes, confidence = boxes[likely], confidence[likely]
            shapes = look_again(self.network.second_look, pixels, boxes, confidence, self.offset)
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

    def _candidates(self, pixels: Tensor, size: Tensor) -> tuple[Tensor, Tensor]:
        height, width = pixels.shape
        if long_side := self.config.long_side:
            longest = torch.sym_max(height, width)
            height, width = (
                cast(int, torch.sym_max((2 * side * long_side + longest) // (2 * longest), 1))
                for side in (height, width)
            )
            pixels = F.interpolate(pixels[None, None], (height, width), mode="bilinear")[0, 0].round()
        rows, columns = ((side + STRIDES[-1] - 1) // STRIDES[-1] * STRIDES[-1] for side in (height, width))
        outputs = self.network(F.pad(pixels, (0, columns - width, 0, rows - height))[None])[0]
        confidence = scores(outputs)
        [likely] = torch.where(_above_or_best(confidence, LEAST_SCORE))
        boxes = Cells.covering(rows, columns, pixels.device).take(likely).decode(outputs[likely])
        return boxes * (size / _size(pixels)).repeat(2), confidence[likely]

    def _suppressed(self, boxes: Tensor, confidence: Tensor, size: Tensor) -> tuple[Tensor, Tensor]:
        most = (size.prod() / PIXELS_PER_SHIP).long().clamp(min=LEAST_SHIPS)
        kept = _nms(boxes, confidence, most, self.config.nms_iou)
        best = boxes[kept]
        if self.config.vote_iou is not None:
            best = vote_boxes(iou(best[:, None], boxes), boxes, confidence, self.config.vote_iou)
        return best, confidence[kept]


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
