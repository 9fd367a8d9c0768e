"""All that differs between the tasks: a shape's area, its outline, and overlap between shapes."""

from .boxes import Boxes
from .masks import Masks
from .pairs import Overlaps
from .quads import Quads

Shapes = Boxes | Quads | Masks

__all__ = ["Boxes", "Masks", "Overlaps", "Quads", "Shapes"]
