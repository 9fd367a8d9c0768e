"""The numbers that depend on a dataset's ships: its size bins, and how well a detector can do on it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

# In square pixels: a small ship is under the first, and a large one is over the second.
SizeEdges = tuple[float, float]

# From Table 7 of the SSDD paper. A dataset has these unless its dataset.json gives others.
SSDD_SIZE_EDGES: Mapping[str, SizeEdges] = {"bbox": (1000, 8000), "rbox": (625, 7500), "segm": (625, 6875)}


@dataclass(frozen=True)
class HoldLimits:
    """Detections that pass one of these limits are held until staff have looked at them."""

    ap: float
    distance: float  # in pixels, between the edges of the larger ships and of their detections
    # The distance must also be under this share of those ships' side, since small ships are outlined closely.
    distance_by_side: float = math.inf
    f1: float = math.inf


# The best detectors that we know have an AP of 0.76, 0.65 and 0.72, distances of 0.86, 1.06 and 0.78 pixels,
# and an F1 of 0.97. Move the limits when honest entries come near them.
SSDD_HOLD_LIMITS = {
    "bbox": HoldLimits(ap=0.85, distance=0.60, f1=0.995),
    "rbox": HoldLimits(ap=0.75, distance=0.72, f1=0.995),
    "segm": HoldLimits(ap=0.82, distance=0.56, f1=0.995),
}
# Another dataset may be much easier. These distances are just above what noise of half a pixel leaves.
CAUTIOUS_HOLD_LIMITS = {
    "bbox": HoldLimits(ap=0.90, distance=0.455, distance_by_side=0.013),
    "rbox": HoldLimits(ap=0.90, distance=0.47, distance_by_side=0.013),
    "segm": HoldLimits(ap=0.90, distance=0.35, distance_by_side=0.013),
}
