"""Panels as PDF, SVG or PNG, through matplotlib and without pyplot."""

import io
import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib.style

# Imported here, and not by the first `savefig`, so that a process that preloads this module has them.
from matplotlib.backends import backend_agg, backend_pdf, backend_svg  # noqa: F401

from ..panels import CurvePanels, ImagePanels
from .curves import lay_out_curves
from .images import lay_out_images
from .sheet import TYPE_SIZE, Sheet

SETTINGS = {
    "font.size": TYPE_SIZE,
    "pdf.fonttype": 42,  # TrueType: publishers refuse Type 3, the default
    "ps.fonttype": 42,  # PDFs follow this one too, when they decide whether to split a font
    "svg.hashsalt": "ssdd",  # or the ids in an SVG are random
    "text.parse_math": False,
    "text.hinting": "no_hinting",  # so that text is as wide in a PNG as it was measured
    "hatch.linewidth": 0.4,
}
UNDATED = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}
PNG_DPI, MOST_PNG_PIXELS = 600, 8_000_000
# matplotlib takes these settings only from one table for the whole process.
_SETTINGS_LOCK = threading.Lock()


@contextmanager
def laid_out(content: CurvePanels | ImagePanels, width: float) -> Iterator[Sheet]:
    """Within the block, matplotlib has our settings in place of the user's."""
    with _SETTINGS_LOCK, matplotlib.style.context(["default", SETTINGS]):
        sheet = Sheet(width)
        if isinstance(content, CurvePanels):
            sheet.finish(lay_out_curves(sheet, content))
        else:
            sheet.finish(lay_out_images(sheet, content))
        yield sheet


def render(content: CurvePanels | ImagePanels, width: float, format: str) -> tuple[bytes, list[str]]:
    file = io.BytesIO()
    with laid_out(content, width) as sheet:
        dpi = min(PNG_DPI, math.isqrt(int(MOST_PNG_PIXELS / sheet.figure.get_size_inches().prod())))
        sheet.figure.savefig(file, format=format, dpi=dpi, metadata=UNDATED[format])
    return file.getvalue(), list(dict.fromkeys(sheet.warnings))
