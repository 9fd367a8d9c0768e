"""Shapes as SVG paths, within a bound on the work and the bytes that one page may spend on them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ...geometry import Masks
from ..notation import detection_score
from .shapes import Outline, Rings, Shape, box_rings

# What all the shapes of a page may cost, those that its slider fetches included.
PAGE_WORK, PAGE_BYTES, PAGE_SHIPS = 1_500_000, 830_000, 2_400
# The most that a shape's element weighs, if its path is a box or four corners.
DETECTION_BYTES, SHIP_BYTES = 181, 131
# Work is counted in characters of a mask's run lengths. A polygon's number takes about as long as one.
WORK_A_SHAPE = 500  # besides its characters
MOST_WORK_A_SHAPE = 20_000  # so that no one shape takes the budget of many


class SvgShape(NamedTuple):
    kind: str
    path: str
    exact: bool = True
    score: float | None = None
    iou: float | None = None

    def element(self) -> str:
        classes = self.kind if self.exact else f"{self.kind} simplified"
        score = "" if self.score is None else f' data-score="{self.score!r}"'
        title = ""
        if self.score is not None and self.iou is not None:
            title = f"<title>Score {detection_score(self.score)}, IoU {self.iou:.2f}</title>"
        elif self.kind == "crowd":
            title = "<title>A crowd region. Detections in it are not counted.</title>"
        return f'<path class="{classes}" d="{self.path}"{score}>{title}</path>'


def elements(shapes: Iterable[SvgShape]) -> str:
    """They hold numbers and our own words, and never a user's text."""
    return "".join(shape.element() for shape in shapes)


@dataclass
class SvgOverlay:
    ship_count: int
    ships: list[SvgShape] = field(default_factory=list)
    predictions: list[SvgShape] = field(default_factory=list)  # the most important first
    counts: dict[str, int] = field(default_factory=dict)
    crowds: list[SvgShape] = field(default_factory=list)
    note: str = ""  # how it was simplified, if in another way than by drawing masks as their boxes

    @property
    def simplified(self) -> int:
        return sum(not shape.exact for shape in self.ships + self.predictions)

    @property
    def ships_left_out(self) -> int:
        return self.ship_count - len(self.ships)

    def ship_elements(self) -> str:
        return elements(self.crowds + self.ships)

    def prediction_elements(self, below: float | None = None) -> str:
        """The most important is drawn last, on top. With `below`, only those that score less."""
        shapes = self.predictions
        if below is not None:
            shapes = [shape for shape in shapes if shape.score is not None and shape.score < below]
        return elements(reversed(shapes))


@dataclass
class Budget:
    """What is left to spend on exact outlines."""

    work: int
    bytes: int

    @classmethod
    def of_a_page(cls, less_bytes: int) -> Budget:
        return cls(PAGE_WORK, PAGE_BYTES - less_bytes)

    def split_off_half(self) -> Budget:
        half = Budget(self.work // 2, self.bytes // 2)
        self.work, self.bytes = self.work - half.work, self.bytes - half.bytes
        return half

    def take_back(self, part: Budget) -> None:
        self.work, self.bytes = self.work + part.work, self.bytes + part.bytes

    def draw(self, shape: Shape) -> SvgShape:
        """A mask that the budget cannot pay for is drawn as its box."""
        path = self._pay_for(shape, svg_path, len)
        if path is None:
            return SvgShape(shape.kind, svg_path(box_rings(shape)), False, shape.score, shape.iou)
        return SvgShape(shape.kind, path, True, shape.score, shape.iou)

    def outline(self, shape: Shape) -> Outline:
        """The same for a figure, where each number counts as a byte."""
        rings = self._pay_for(shape, lambda rings: rings, lambda rings: sum(map(len, rings)))
        return Outline(shape.kind, box_rings(shape) if rings is None else rings, exact=rings is not None)

    def _pay_for[T](self, shape: Shape, make: Callable[[Rings], T], weigh: Callable[[T], int]) -> T | None:
        if not isinstance(shape.shapes, Masks):
            return make(shape.rings())
        characters = sum(map(len, shape.polygon)) if shape.polygon else len(shape.shapes.counts[shape.row])
        work = WORK_A_SHAPE + characters
        if work <= min(self.work, MOST_WORK_A_SHAPE):
            self.work -= work
            made = make(shape.rings())
            if (weight := weigh(made)) <= self.bytes:
                self.bytes -= weight
                return made
            self.work = 0  # or shape after shape would be traced only to be thrown away
        return None


def ships_for_each(ship_counts: Sequence[int]) -> list[int]:
    """How many ships each image of a page may draw. The most crowded ones share what the others leave."""
    allowed, remaining = list(ship_counts), PAGE_SHIPS
    fewest_first = sorted(range(len(allowed)), key=lambda image: ship_counts[image])
    for done, image in enumerate(fewest_first):
        allowed[image] = min(ship_counts[image], remaining // (len(allowed) - done))
        remaining -= allowed[image]
    return allowed


def svg_path(rings: Rings) -> str:
    """In relative steps, which take a third of the bytes of a mask's absolute points."""
    parts = []
    for ring in filter(len, rings):
        # In tenths of a pixel, so that the steps add up exactly.
        x, y, *rest = (round(10 * number) for number in ring)
        parts.append(f"M{x / 10:g} {y / 10:g}")
        for next_x, next_y in zip(rest[::2], rest[1::2], strict=True):
            if next_y == y:
                parts.append(f"h{(next_x - x) / 10:g}")
            elif next_x == x:
                parts.append(f"v{(next_y - y) / 10:g}")
            else:
                parts.append(f"l{(next_x - x) / 10:g} {(next_y - y) / 10:g}")
            x, y = next_x, next_y
        parts.append("z")
    return "".join(parts)
