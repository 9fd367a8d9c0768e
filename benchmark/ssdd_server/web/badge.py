"""An entry's AP as a small picture for a README."""

import unicodedata

from django.template.loader import render_to_string
from django.utils.text import Truncator

from ..models import Submission
from . import names

LONGEST_NAME = 40
PADDING = 7


def draw(entry: Submission) -> str:
    label = f"{Truncator(entry.method).chars(LONGEST_NAME)} on {names.citable_title(entry.board)}"
    value = f"AP {names.percent(entry.evaluation.AP if entry.evaluation else None)}"
    label_width, value_width = _width(label), _width(value)
    split = label_width + 2 * PADDING
    context = {
        "label": label,
        "value": value,
        "texts": [(label, PADDING, label_width), (value, split + PADDING, value_width)],
        "split": split,
        "width": split + value_width + 2 * PADDING,
    }
    return render_to_string("web/badge.svg", context)


def _width(text: str) -> int:
    """An estimate at 11 px. The reader's font is unknown, so the drawing fits the text to this."""
    return round(sum(11 if unicodedata.east_asian_width(letter) in "WF" else 6.5 for letter in text))
