"""Boxes, quadrilaterals and masks. Each class holds many shapes, one a row, and all have these members:

area, bounds   of each row; bounds are four arrays: left, top, right and bottom
take           the shapes of some rows
outline        one row as rings, each a flat list of x and y
redrawn        shapes of the same class, on the same images, from one outline for each row
numbers        each row as plain lists, in the form that label files use
to_bytes       all that the shapes consist of, for a hash
identity       one row as bytes, which are equal for equal shapes
overlaps       the IoU with each ship in the same image; with crowd regions, the share of it that lies in each
"""

from .boxes import Boxes
from .masks import Masks
from .pairs import Overlaps
from .quads import Quads

Shapes = Boxes | Quads | Masks

__all__ = ["Boxes", "Masks", "Overlaps", "Quads", "Shapes"]
