"""A trained network as a function from an image to ships."""

import math
from contextlib import nullcontext

import cv2
import numpy as np
import torch
from msgspec.structs import replace
from torch import Tensor
from torch.nn import functional as F

from .config import STRIDES, Config
from .description import describe
from .hardware import half_precision
from .network import Network
from .network.head import Cells, scores
from .pixels import Grey
from .results import Results, most_ships
from .shapes import Shapes, look_again, pasted, settled
from .ships import Mask, Ship, Wanted, as_results
from .suppression import suppress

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
            self.network.second_look, config = (
                None,
                replace(config, look_widths=(), tasks=("bbox",), whole_pixels=False),
            )
        self.config, self.tasks = config, config.tasks
        self.zooms = TTA_ZOOMS if tta else (1.0,)
        self.looks = 2 if tta else 1
        self.offset = torch.tensor(config.label_offset or (0.0, 0.0), dtype=torch.float64)
        self.details = describe(config, sum(weight.numel() for weight in self.network.parameters()), tta)

    def __call__(self, pixels: Grey) -> Results:
        return as_results(self.find(pixels), self.tasks, *pixels.shape)

    @torch.inference_mode()
    def find(self, pixels: Grey, wanted: Wanted | None = None) -> list[Ship]:
        """With `wanted`, the pixels are a tile of a larger image, and keep their own resolution."""
        scale = self.config.long_side / max(pixels.shape) if self.config.long_side and not wanted else 1
        views = [self._candidates(pixels, scale * zoom, hurry=bool(wanted)) for zoom in self.zooms]
        boxes, confidence = suppress(views, self.config, most_ships(pixels))
        if wanted:
            chosen = torch.from_numpy(wanted(((boxes[:, :2] + boxes[:, 2:]) / 2).numpy()))
            boxes, confidence = boxes[chosen], confidence[chosen]
        if self.network.second_look:
            likely = confidence > LEAST_LOOKED_AT
            ships = self._outlined(pixels, boxes[likely], confidence[likely]) if likely.any() else []
        else:
            found = zip(confidence.tolist(), (boxes + self.offset.repeat(2)).numpy(), strict=True)
            ships = [Ship({"bbox": score}, box) for score, box in found]
        ships = [ship._replace(box=ship.box.clip(0, pixels.shape[::-1] * 2)) for ship in ships]
        return [ship for ship in ships if min(ship.box[2:] - ship.box[:2]) >= 1]

    def _candidates(self, pixels: Grey, scale: float, hurry: bool = False) -> tuple[Tensor, Tensor]:
        size = np.array(pixels.shape[::-1])
        width, height = resized = (size * scale).round().clip(1).astype(int).tolist()
        image = torch.from_numpy(cv2.resize(pixels, resized)).to(self.device)
        padded = F.pad(image, (0, -width % STRIDES[-1], 0, -height % STRIDES[-1]))
        # A single image stays in fp32 on a CPU, so that its scores are the same on every one.
        with half_precision(self.device) if hurry or self.device.type == "cuda" else nullcontext():
            outputs = self.network(padded[None])[0]
        confidence = scores(outputs)
        [likely] = torch.where(confidence > LEAST_SCORE)
        boxes = (
            Cells.covering(padded.shape[0], padded.shape[1], self.device).take(likely).decode(outputs[likely])
        )
        return boxes * boxes.new_tensor(np.tile(size / resized, 2)), confidence[likely]

    def _outlined(self, pixels: Grey, boxes: Tensor, confidence: Tensor) -> list[Ship]:
        assert self.network.second_look
        image = torch.from_numpy(pixels.astype(np.float32)).to(self.device)
        boxes, confidence, offset = (tensor.to(image) for tensor in (boxes, confidence, self.offset))
        parts = []
        for start in range(0, len(boxes), CROPS_AT_ONCE):
            around, own_scores = (each[start : start + CROPS_AT_ONCE] for each in (boxes, confidence))
            for _ in range(self.looks):
                shapes = look_again(self.network.second_look, image, around, own_scores, offset)
                around = shapes.boxes - offset.repeat(2)
            parts.append(shapes)
        shapes = Shapes(*(torch.cat(each).cpu() for each in zip(*parts, strict=True)))
        boxes, distinct = settled(shapes, self.config.whole_pixels)
        shapes = shapes._replace(boxes=boxes)
        return [self._ship(shapes, index, *pixels.shape) for index in np.flatnonzero(distinct).tolist()]

    def _ship(self, shapes: Shapes, index: int, height: int, width: int) -> Ship:
        box_score, rotated_score, mask_score = shapes.scores[index].tolist()
        own_scores, corners, mask = {"bbox": box_score}, None, None
        if "rbox" in self.tasks:
            own_scores["rbox"], corners = rotated_score, shapes.corners[index].double().numpy()
        if "segm" in self.tasks and (mask := _mask(shapes, index, height, width)):
            own_scores["segm"] = mask_score
        return Ship(own_scores, shapes.boxes[index].double().numpy(), corners, mask)


def _mask(shapes: Shapes, index: int, height: int, width: int) -> Mask | None:
    own = slice(index, index + 1)
    columns, rows = (
        torch.arange(side)[max(math.floor(centre - half), 0) : max(math.ceil(centre + half), 0)]
        for centre, half, side in zip(
            shapes.centre[index].tolist(), shapes.half[index].tolist(), (width, height), strict=True
        )
    )
    pixels = pasted(shapes.masks[own], shapes.centre[own], shapes.half[own], columns, rows)[0].numpy()
    return Mask(int(columns[0]), int(rows[0]), pixels) if pixels.any() else None
