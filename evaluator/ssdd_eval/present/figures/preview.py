"""A figure as a light picture for a web page. Files for print keep radar speckle exactly, in megabytes."""

import io
import math

from .figure import Figure, Rendering

FORMAT = "jpeg"
DPI, MOST_PIXELS = 300, 3_000_000


def preview(figure: Figure) -> Rendering:
    from .rendering import laid_out

    file = io.BytesIO()
    with laid_out(figure.content, figure.width) as sheet:
        dpi = min(DPI, math.isqrt(int(MOST_PIXELS / sheet.figure.get_size_inches().prod())))
        # With subsampling, thin outlines would lose their colours.
        sheet.figure.savefig(file, format=FORMAT, dpi=dpi, pil_kwargs={"quality": 75, "subsampling": 0})
    return Rendering(file.getvalue(), list(dict.fromkeys(sheet.warnings)))
