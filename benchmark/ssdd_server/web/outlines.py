"""Shapes as SVG paths, within a bound on the work and the bytes that one page may spend on them."""

from collections.abc import Sequence
from dataclasses import dataclass

from ssdd_eval.geometry import Masks, Shapes

Rings = Sequence[Sequence[float]]

# Work is counted in characters of a mask's run lengths. A polygon's number takes about as long as one.
WORK_A_SHAPE = 500  # besides its characters
MOST_WORK_A_SHAPE = 20_000  # so that no one shape takes the place of many


@dataclass
class Budget:
    """What is left to spend on exact outlines."""

    work: int
    bytes: int

    def split_off_half(self) -> "Budget":
        half = Budget(self.work // 2, self.bytes // 2)
        self.work, self.bytes = self.work - half.work, self.bytes - half.bytes
        return half

    def take_back(self, part: "Budget") -> None:
        self.work, self.bytes = self.work + part.work, self.bytes + part.bytes


def draw(shapes: Shapes, row: int, budget: Budget, polygon: Rings | None = None) -> tuple[str, bool]:
    """A shape's path, and whether it is exact. A mask that the budget cannot pay for is drawn as its box.

    `polygon` is the one that a label's mask was filled from, to draw in place of its pixels' edges.
    """
    if not isinstance(shapes, Masks):
        return svg_path(shapes.outline(row)), True
    work = WORK_A_SHAPE + (sum(map(len, polygon)) if polygon else len(shapes.counts[row]))
    if work <= min(budget.work, MOST_WORK_A_SHAPE):
        budget.work -= work
        path = svg_path(polygon or shapes.outline(row))
        if len(path) <= budget.bytes:
            budget.bytes -= len(path)
            return path, True
        budget.work = 0  # or shape after shape would be traced only to be thrown away
    left, top, right, bottom = shapes.bounds[:, row].tolist()
    return svg_path([[left, top, right, top, right, bottom, left, bottom]]), False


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
