"""A trained network as a function from an image to ships."""

import math

import cv2
import numpy as np
import torch
from msgspec.structs import replace
from torch import Tensor
from torch.nn import functional as F

from .boxes import suppress
from .config import STRIDES, Config
from .description import describe
from .hardware import mixed_precision
from .network import Network
from .network.head import Cells, scores
from .pixels import Grey
from .results import Results, most_ships
from .shapes import Shapes, final_boxes, look_again, paste_masks
from .ships import CentreFilter, Mask, Ship, as_results

LEAST_SCORE = 0.005
LEAST_LOOKED_AT = 0.05  # a box that scores less is not worth a second look, and is dropped
CROPS_AT_ONCE = 16  # more would fall out of a CPU's cache
TTA_ZOOMS = (0.8, 1.0, 1.25)  # no flips: the first stage learns what labels look like upright


class Detector:
    def __init__(
        self,
        network: Network,
        config: Config,
        device: torch.device,
        tta: bool = False,
        boxes_only: bool = False,
    ) -> None:
        self.network, self.device = network.folded().on(device), device
        if boxes_only:
            self.network.second_look = None
            config = replace(config, look_widths=(), tasks=("bbox",), whole_pixels=False)
        self.config, self.tasks = config, config.tasks
        self.zooms = TTA_ZOOMS if tta else (1.0,)
        self.looks = 2 if tta else 1
        self.least_score = LEAST_LOOKED_AT if self.network.second_look else 0.0
        self.offset = torch.tensor(config.label_offset or (0.0, 0.0), dtype=torch.float64)
        self.details = describe(config, sum(weight.numel() for weight in self.network.parameters()), tta)

    def __call__(self, pixels: Grey) -> Results:
        return as_results(self.find(pixels), self.tasks, *pixels.shape)

    @torch.inference_mode()
    def find(self, pixels: Grey, keep: CentreFilter | None = None) -> list[Ship]:
        """With `keep`, the pixels are a tile of a scene, and stay at their own resolution."""
        is_tile = keep is not None
        scale = 1 if is_tile else self.config.input_scale(pixels.shape)
        # A single image stays in fp32 on a CPU, so that its scores are the same on every one.
        half_precision = is_tile or self.device.type == "cuda"
        with mixed_precision(self.device, half_precision):
            views = [first_stage(self.network, pixels, scale * zoom, self.device) for zoom in self.zooms]
        boxes, confidence = suppress(views, self.config, most_ships(pixels), self.least_score)
        if keep:
            kept = torch.from_numpy(keep(((boxes[:, :2] + boxes[:, 2:]) / 2).numpy()))
            boxes, confidence = boxes[kept], confidence[kept]
        if self.network.second_look and len(boxes):
            with mixed_precision(self.device, half_precision):
                shapes = self._second_look(pixels, boxes, confidence)
            ships = self._ships(shapes, *pixels.shape)
        else:
            found = zip(confidence.tolist(), (boxes + self.offset.repeat(2)).numpy(), strict=True)
            ships = [Ship({"bbox": score}, box) for score, box in found]
        height, width = pixels.shape
        ships = [ship._replace(box=ship.box.clip(0, (width, height, width, height))) for ship in ships]
        return [ship for ship in ships if min(ship.box[2:] - ship.box[:2]) >= 1]

    def _second_look(self, pixels: Grey, boxes: Tensor, confidence: Tensor) -> Shapes:
        assert self.network.second_look
        image = torch.from_numpy(pixels.astype(np.float32)).to(self.device)
        boxes, confidence, offset = (tensor.to(image) for tensor in (boxes, confidence, self.offset))
        batches = []
        for start in range(0, len(boxes), CROPS_AT_ONCE):
            around, own_scores = (each[start : start + CROPS_AT_ONCE] for each in (boxes, confidence))
            for _ in range(self.looks):
                shapes = look_again(self.network.second_look, image, around, own_scores, offset)
                around = shapes.boxes - offset.repeat(2)
            batches.append(shapes)
        return Shapes(*(torch.cat(field).cpu() for field in zip(*batches, strict=True)))

    def _ships(self, shapes: Shapes, height: int, width: int) -> list[Ship]:
        """Each has the shapes for which the detector saw labels."""
        boxes, distinct = final_boxes(shapes, self.config.whole_pixels)
        ships = []
        for index in np.flatnonzero(distinct).tolist():
            box_score, rotated_score, mask_score = shapes.scores[index].tolist()
            own_scores, corners, mask = {"bbox": box_score}, None, None
            if "rbox" in self.tasks:
                own_scores["rbox"], corners = rotated_score, shapes.corners[index].double().numpy()
            if "segm" in self.tasks and (mask := _mask(shapes, index, height, width)):
                own_scores["segm"] = mask_score
            ships.append(Ship(own_scores, boxes[index].double().numpy(), corners, mask))
        return ships


def first_stage(network: Network, pixels: Grey, scale: float, device: torch.device) -> tuple[Tensor, Tensor]:
    """Its boxes, in the image's own pixels, and their scores, before NMS."""
    size = np.array(pixels.shape[::-1])
    width, height = resized = (size * scale).round().clip(1).astype(int).tolist()
    image = torch.from_numpy(cv2.resize(pixels, resized)).to(device)
    padded = F.pad(image, (0, -width % STRIDES[-1], 0, -height % STRIDES[-1]))
    outputs = network(padded[None])[0]
    confidence = scores(outputs)
    [likely] = torch.where(confidence > LEAST_SCORE)
    boxes = Cells.covering(padded.shape[0], padded.shape[1], device).take(likely).decode(outputs[likely])
    return boxes * boxes.new_tensor(np.tile(size / resized, 2)), confidence[likely]


def _mask(shapes: Shapes, index: int, height: int, width: int) -> Mask | None:
    """None if the ship covers no pixel of the image."""

    def covered(centre: float, half_size: float, length: int) -> Tensor:
        return torch.arange(length)[
            max(math.floor(centre - half_size), 0) : max(math.ceil(centre + half_size), 0)
        ]

    (x, y), (half_width, half_height) = shapes.centre[index].tolist(), shapes.half_size[index].tolist()
    columns, rows = covered(x, half_width, width), covered(y, half_height, height)
    own = slice(index, index + 1)
    [pixels] = paste_masks(
        shapes.masks[own], shapes.centre[own], shapes.half_size[own], columns, rows
    ).numpy()
    return Mask(int(columns[0]), int(rows[0]), pixels) if pixels.any() else None
