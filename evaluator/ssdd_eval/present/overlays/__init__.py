"""Test images with labels and predictions over them. A new kind of prediction is a module and a line here."""

from ...tasks import Task
from .detections import DetectionDrawing
from .drawing import Drawing, ImageToDraw
from .pixels import PixelDrawing
from .shapes import COLOURS, Overlay, Shape
from .svg import SvgOverlay

__all__ = ["COLOURS", "Drawing", "ImageToDraw", "Overlay", "Shape", "SvgOverlay", "drawing_for"]

DRAWINGS = (DetectionDrawing(), PixelDrawing())


def drawing_for(task: Task) -> Drawing:
    return next(drawing for drawing in DRAWINGS if isinstance(task, drawing.task_class))
