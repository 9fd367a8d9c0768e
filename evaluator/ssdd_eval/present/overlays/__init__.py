"""Test images with labels and predictions over them. A new kind of prediction is a module and a line here."""

from ...tasks import Task
from .detections import DetectionDrawing
from .drawing import Drawing, ImageToDraw
from .pixels import PixelDrawing
from .shapes import COLOURS, Outline, Overlay, Rings, Shape, Window, ships_on
from .svg import SvgOverlay

__all__ = [
    "COLOURS",
    "Drawing",
    "ImageToDraw",
    "Outline",
    "Overlay",
    "Rings",
    "Shape",
    "SvgOverlay",
    "Window",
    "drawing_for",
    "ships_on",
]

DRAWINGS = (DetectionDrawing(), PixelDrawing())


def drawing_for(task: Task) -> Drawing:
    return next(drawing for drawing in DRAWINGS if isinstance(task, drawing.task_class))
