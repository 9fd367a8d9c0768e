"""How a metric's name and its numbers are written: in a terminal, on a page, in Markdown and in LaTeX."""

import html
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from ..metrics import Metric
from . import latex_text

# What a report's value is multiplied by, to be shown. Fractions are shown in percent.
SCALES = {"fraction": 100, "degrees": 1, "score": 1}
TOO_FEW_IMAGES = "too few images"  # in place of a verdict


def scaled(metric: Metric, value: float) -> float:
    """A report's value in the unit that people read."""
    return SCALES[metric.unit] * value


def detection_score(score: float) -> str:
    """A score may be any number, such as a logit."""
    return f"{score:.3f}" if score == 0 or 0.001 <= abs(score) < 1e6 else f"{score:.2e}"


def subset_title(subset: str) -> str:
    return subset[:1].upper() + subset[1:].replace("_", " ")


def size_standard_title(standard: str) -> str:
    """For a key of `Task.size_edges`. It reads well before the word "sizes"."""
    return {"coco": "COCO", "ssdd": "Dataset’s"}[standard]


def escape_markdown(text: str) -> str:
    """Also from pandoc's additions: mathematics, citations, superscripts, dashes and curly quotes."""
    return re.sub(r"""[\\`*_\[\]<>|~^$@&"]|-(?=-)""", r"\\\g<0>", text)


@dataclass(frozen=True)
class Notation:
    """The signs of one medium. A value of None, where a subset has no ship, is written as `missing`."""

    missing: str
    minus: str
    degree_sign: str
    heading_form: str  # each form is a template for str.format
    subscript_form: str
    interval_form: str
    difference_interval_form: str
    interval_heading: str = "95% interval"
    spread_form: str = "{} ± {}"
    best_form: str = "{}"
    significant_form: str = "{}*"
    escape: Callable[[str], str] = (
        str  # makes any text safe in the medium; `text_lines` does so for a terminal
    )

    @property
    def shows_keys(self) -> bool:
        return "{key}" in self.heading_form

    def heading(self, metric: Metric) -> str:
        subscript = self.subscript_form.format(metric.subscript) if metric.subscript else ""
        return self.heading_form.format(key=metric.key, symbol=metric.symbol, subscript=subscript)

    def value(self, metric: Metric, value: float | None) -> str:
        if value is None:
            return self.missing
        if metric.unit == "score":
            return detection_score(value)
        number = f"{scaled(metric, value):.1f}"
        return number + self.degree_sign if metric.unit == "degrees" else number

    def mean(self, metric: Metric, mean: float | None, sd: float | None, is_best: bool = False) -> str:
        """With the spread between runs, if there is one."""
        written = self.best_form.format(self.value(metric, mean)) if is_best else self.value(metric, mean)
        if mean is None or sd is None:
            return written
        return self.spread_form.format(written, self.value(metric, sd))

    def p_value(self, p_value: float | None) -> str:
        if p_value is None:
            return self.missing
        if p_value < 0.001:
            return self.escape("<0.001")
        return f"{p_value:.3f}" if p_value < 0.1 else f"{p_value:.2f}"

    def difference(self, metric: Metric, difference: float | None) -> str:
        """With its sign, unless it rounds to zero."""
        if difference is None:
            return self.missing
        size = self.value(metric, abs(difference))
        if size == self.value(metric, 0):
            return size
        return ("+" if difference > 0 else self.minus) + size

    def interval(self, metric: Metric, ends: Sequence[float] | None) -> str:
        if not ends:
            return self.missing
        return self.interval_form.format(*(self.value(metric, end) for end in ends))

    def difference_interval(self, metric: Metric, ends: Sequence[float] | None) -> str:
        if not ends:
            return self.missing
        return self.difference_interval_form.format(*(self.difference(metric, end) for end in ends))


TERMINAL = Notation(
    missing="-",
    minus="-",
    degree_sign=" deg",
    heading_form="{key}",  # what options and programs call the metric
    subscript_form="",
    interval_form="[{}, {}]",
    difference_interval_form="[{}, {}]",
)
# For badges and charts too, which cannot hold HTML.
TEXT = Notation(
    missing="–",
    minus="−",
    degree_sign="°",
    heading_form="{symbol}{subscript}",
    subscript_form=" {}",
    interval_form="{}–{}",
    difference_interval_form="{} to {}",
)
HTML = replace(TEXT, subscript_form="<sub>{}</sub>", best_form="<strong>{}</strong>", escape=html.escape)
# Word would drop the HTML of a subscript.
MARKDOWN = replace(
    TEXT,
    heading_form="{key}",
    best_form="**{}**",
    significant_form=r"{}\*",
    escape=escape_markdown,
)
LATEX = Notation(
    missing="--",
    minus="$-$",
    degree_sign=r"$^\circ$",
    heading_form="{symbol}{subscript}",
    subscript_form=r"\textsubscript{{{}}}",
    interval_form="{}--{}",
    difference_interval_form="[{}, {}]",
    interval_heading=r"95\% interval",
    spread_form=r"{}$\pm${}",
    best_form=r"\textbf{{{}}}",
    significant_form="{}$^*$",
    escape=latex_text.escape,
)
