"""How a metric's name and its numbers are written: in a terminal, on a page, and in LaTeX."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..metrics import Metric

# What a report's value is multiplied by, to be shown. Fractions are shown in percent.
SCALES = {"fraction": 100, "degrees": 1, "score": 1}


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
HTML = replace(TEXT, subscript_form="<sub>{}</sub>")
LATEX = Notation(
    missing="--",
    minus="$-$",
    degree_sign=r"$^\circ$",
    heading_form="{symbol}{subscript}",
    subscript_form=r"\textsubscript{{{}}}",
    interval_form="{}--{}",
    difference_interval_form="{} to {}",
    interval_heading=r"95\% interval",
)
