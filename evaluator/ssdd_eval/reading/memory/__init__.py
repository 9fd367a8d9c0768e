"""Predictions that are Python objects: a model's outputs for each image, or COCO rows.

Arrays, tensors and frameworks' results are recognised by their attributes, so that no framework is imported.
"""

from .collection import gather, is_in_memory, is_pixel_maps, to_json
from .masks import SHIP_PROBABILITY
from .outputs import Outputs
from .values import as_array

__all__ = ["SHIP_PROBABILITY", "Outputs", "as_array", "gather", "is_in_memory", "is_pixel_maps", "to_json"]
