"""What a dataset's labels look like: section 5 of the SSDD paper, for whatever labels are loaded."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import shapely

from ..arrays import Floats
from ..datasets import Dataset, Split
from .charts import Axis, Chart, Colour, Series

BINS = 30
COLOURS: dict[str, Colour] = {"Train": "first", "Test": "second"}
Measures = dict[str, Floats]  # by the keys of QUANTITIES, with a number for each ship or image


@dataclass(frozen=True)
class Quantity:
    title: str
    log: bool = False
    limits: tuple[float, float] | None = None


QUANTITIES = {
    "width": Quantity("Width, px"),
    "height": Quantity("Height, px"),
    "aspect": Quantity("Width ÷ height", log=True),
    "length": Quantity("Long side, px"),
    "breadth": Quantity("Short side, px"),
    "elongation": Quantity("Long ÷ short side"),
    "angle": Quantity("Long side from the vertical, degrees", limits=(0, 90)),
    "area": Quantity("Area, px²", log=True),
    "perimeter": Quantity("Perimeter, px", log=True),
    "share": Quantity("Share of the image, %", log=True),
    "across": Quantity("Across the image, %", limits=(0, 100)),
    "up": Quantity("Up the image, %", limits=(0, 100)),
}


def measure_images(split: Split) -> Measures:
    width, height = split.size.T.astype(float)
    return {"width": width, "height": height, "aspect": width / height}


def measure_boxes(split: Split) -> Measures:
    labels = split.labels["bbox"]
    left, top, right, bottom = labels.shapes.bounds
    width, height = right - left, bottom - top
    return {"width": width, "height": height, "aspect": width / height, **_area_and_centre(split, "bbox")}


def measure_rotated_boxes(split: Split) -> Measures:
    a, b, c, d = np.reshape(split.labels["rbox"].numbers(), (-1, 4, 2)).transpose(1, 0, 2)
    # The corners are rounded, so opposite sides differ a little: take their mean.
    one, other = (b - a + c - d) / 2, (c - b + d - a) / 2
    sides = np.hypot(*one.T), np.hypot(*other.T)
    across, down = np.abs(np.where(sides[0] >= sides[1], one.T, other.T))
    length, breadth = np.maximum(*sides), np.minimum(*sides)
    return {
        "length": length,
        "breadth": breadth,
        "elongation": length / breadth,
        "angle": np.degrees(np.arctan2(across, down)),
        **_area_and_centre(split, "rbox"),
    }


def measure_polygons(split: Split) -> Measures:
    labels = split.labels["segm"]
    perimeter = [
        sum(shapely.LinearRing(np.reshape(ring, (-1, 2))).length for ring in rings)
        for rings in labels.numbers()
    ]
    share = 100 * labels.area / split.size[labels.image].prod(axis=1)
    return {"area": labels.area, "perimeter": np.array(perimeter), "share": share}


def _area_and_centre(split: Split, label_kind: str) -> Measures:
    labels = split.labels[label_kind]
    left, top, right, bottom = labels.shapes.bounds
    width, height = split.size[labels.image].T
    across, down = 50 * (left + right) / width, 50 * (top + bottom) / height
    return {"area": labels.area, "across": across.clip(0, 100), "up": 100 - down.clip(0, 100)}


@dataclass(frozen=True)
class Topic:
    measure: Callable[[Split], Measures]
    charts: dict[str, tuple[str, ...]]  # by title. Two quantities make a scatter plot, and one a histogram.


IMAGES = Topic(measure_images, {"Image size": ("width", "height"), "Image aspect": ("aspect",)})
AREA_AND_CENTRE = {"Area": ("area",), "Centre": ("across", "up")}
SHIPS = {  # by label kind
    "bbox": Topic(measure_boxes, {"Size": ("width", "height"), "Aspect": ("aspect",), **AREA_AND_CENTRE}),
    "rbox": Topic(
        measure_rotated_boxes,
        {"Size": ("length", "breadth"), "Aspect": ("elongation",), **AREA_AND_CENTRE, "Angle": ("angle",)},
    ),
    "segm": Topic(
        measure_polygons, {"Area": ("area",), "Perimeter": ("perimeter",), "Share of the image": ("share",)}
    ),
}


def splits(dataset: Dataset) -> dict[str, Split]:
    """Those that have images, by title."""
    both = {"Train": dataset.train, "Test": dataset.test}
    return {title: split for title, split in both.items() if split.names}


def image_charts(dataset: Dataset) -> list[Chart]:
    return _charts(IMAGES, splits(dataset))


def ship_charts(dataset: Dataset, label_kind: str) -> list[Chart]:
    labelled = {title: split for title, split in splits(dataset).items() if label_kind in split.labels}
    return _charts(SHIPS[label_kind], labelled)


def ships_by_size(areas: Floats, edges: tuple[float, float]) -> tuple[int, int, int]:
    """Small, medium and large. A ship on an edge is medium here; scoring counts it twice, as COCO does."""
    small, large = int((areas < edges[0]).sum()), int((areas > edges[1]).sum())
    return small, len(areas) - small - large, large


def _charts(topic: Topic, splits: Mapping[str, Split]) -> list[Chart]:
    with np.errstate(divide="ignore", invalid="ignore"):  # a label with no height has no aspect
        measures = {title: topic.measure(split) for title, split in splits.items()}
    charts = (_chart(title, keys, measures) for title, keys in topic.charts.items())
    return [chart for chart in charts if chart]


def _chart(title: str, keys: tuple[str, ...], measures: Mapping[str, Measures]) -> Chart | None:
    values = {name: _drawable(keys, measured) for name, measured in measures.items()}
    values = {name: rows for name, rows in values.items() if rows.size}
    if not values:
        return None
    everything = np.concatenate(list(values.values()), axis=1)
    axes = [_axis(QUANTITIES[key], row) for key, row in zip(keys, everything, strict=True)]
    caption = " ".join(_summary(QUANTITIES[key], row) for key, row in zip(keys, everything, strict=True))
    if len(keys) == 2:
        x, y = axes
        series = [Series(name, rows[0], rows[1], COLOURS[name], "dots") for name, rows in values.items()]
        return Chart(title, x, y, series, caption)

    (x,) = axes
    span = (x.low, x.high, BINS + 1)
    edges: np.ndarray = np.geomspace(*span) if x.log else np.linspace(*span)
    shares = {name: 100 * np.histogram(row, edges)[0] / row.size for name, (row,) in values.items()}
    y = Axis.linear("Share of the split, %", 0, max(share.max() for share in shares.values()), 4)
    series = [Series(name, edges, share, COLOURS[name], "bars") for name, share in shares.items()]
    return Chart(title, x, y, series, caption)


def _drawable(keys: tuple[str, ...], measured: Measures) -> Floats:
    rows = np.array([measured[key] for key in keys])
    logarithmic = np.array([[QUANTITIES[key].log] for key in keys])
    return rows[:, (np.isfinite(rows) & ((rows > 0) | ~logarithmic)).all(axis=0)]


def _axis(quantity: Quantity, values: Floats) -> Axis:
    if quantity.limits:
        low, high = quantity.limits
        return Axis(quantity.title, low, high, [(at, f"{at:g}") for at in np.linspace(low, high, 3)])
    if quantity.log:
        return Axis.logarithmic(quantity.title, values.min(), values.max())
    return Axis.linear(quantity.title, 0, values.max())


def _summary(quantity: Quantity, values: Floats) -> str:
    low, median, high = (
        f"{value:,.0f}" if value >= 100 else f"{value:.3g}" for value in np.percentile(values, [0, 50, 100])
    )
    return f"{quantity.title}: median {median}, from {low} to {high}."
