"""Figures for papers. Only `rendering` needs matplotlib, and it is imported when a figure is rendered."""

from .calls import draw, plot
from .curve_figure import check_has_curves, plot_curves
from .figure import MEDIA_TYPES, Figure, Rendering, check_can_save
from .image_figure import draw_images
from .panels import COLUMN_WIDTH, PAGE_WIDTH

__all__ = [
    "COLUMN_WIDTH",
    "MEDIA_TYPES",
    "PAGE_WIDTH",
    "Figure",
    "Rendering",
    "check_can_save",
    "check_has_curves",
    "draw",
    "draw_images",
    "plot",
    "plot_curves",
]
