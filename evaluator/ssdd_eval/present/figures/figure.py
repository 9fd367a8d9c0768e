"""A figure that is ready to be written as PDF, SVG or PNG."""

import os
import warnings
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from ...errors import SSDDError
from .panels import CurvePanels, ImagePanels

MEDIA_TYPES = {"pdf": "application/pdf", "svg": "image/svg+xml", "png": "image/png"}


class Rendering(NamedTuple):
    data: bytes
    warnings: list[str]  # sentences on what could not be shown as it was given


@dataclass(frozen=True)
class Figure:
    """What `plot` and `draw` give.

    Attributes:
        caption: Sentences that say what is shown, such as which runs and thresholds.
        width: In inches.

    Example:
        >>> figure = ssdd_eval.plot({"Ours": "predictions.json"}, demo)
        >>> figure.caption
        'Precision-recall curves at IoU 0.50, on all test images. ...'
        >>> figure.render("svg").data[:5]
        b'<?xml'
    """

    caption: str
    width: float
    content: CurvePanels | ImagePanels = field(repr=False)

    def render(self, format: str) -> Rendering:
        """The file's bytes, which are the same each time, and any warnings. Threads may call it at once.

        Args:
            format: "pdf", "svg" or "png".

        Example:
            >>> data, warnings = ssdd_eval.plot({"Ours": "predictions.json"}, demo).render("pdf")
            >>> data[:4], warnings
            (b'%PDF', [])
        """
        _check_can_render(format)
        from .rendering import render

        return Rendering(*render(self.content, self.width, format))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the file, and passes any warnings to Python's `warnings`.

        Args:
            path: Its suffix chooses the format: .pdf, .svg or .png.

        Example:
            >>> ssdd_eval.plot({"Ours": "predictions.json"}, demo).save("curves.svg")
        """
        rendering = self.render(check_can_save(Path(path)))
        Path(path).write_bytes(rendering.data)
        for warning in rendering.warnings:
            warnings.warn(warning, stacklevel=2)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        """For notebooks, at about one and a half times the size in print."""
        return self.render("png").data, {"width": round(150 * self.width)}


def check_can_save(path: Path) -> str:
    """Returns the file's format."""
    format = path.suffix.lower().removeprefix(".")
    _check_can_render(format)
    if not path.parent.is_dir():
        raise SSDDError(f"The figure cannot be written, because there is no folder {path.parent}.")
    return format


def _check_can_render(format: str) -> None:
    if format not in MEDIA_TYPES:
        raise SSDDError("A figure is written as .pdf, .svg or .png. Choose one of these.")
    if not find_spec("matplotlib"):
        raise SSDDError(
            "Figures need matplotlib. Install the extra `figures`, or run: pip install matplotlib"
        )
