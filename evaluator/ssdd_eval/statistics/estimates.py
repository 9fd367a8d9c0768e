"""One metric on one subset, for one run or for the mean of a method's runs."""

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import msgspec
import numpy as np

from ..arrays import Floats
from ..errors import SSDDError
from ..protocol import FEWEST_IMAGES
from .variances import Variance, margin, of_images

STORED_TYPE = "<f4"
TOO_FEW_IMAGES = "Too few images for a verdict."


@dataclass(frozen=True, eq=False)
class Estimate:
    """`Report.estimate` makes that of one run, and `mean_of_runs` joins them."""

    values: tuple[float | None, ...]  # of each run; None where the metric has no value
    # The mean over the runs in each resample, or NaN in one that drew no ship. Empty if it is not tested.
    resampled: Floats = field(default_factory=lambda: np.zeros(0), repr=False)
    images: float = 0.0  # how many carry the metric; see `effective_images`
    assumed_sd: float = 0.0  # the least spread between seeds that a test reckons with
    # The part of the variance between the runs that is luck on single images, and so is in the resamples too.
    luck: float = 0.0

    @property
    def runs(self) -> int:
        return len(self.values)

    @cached_property
    def mean(self) -> float | None:
        """It does not depend on the order of the runs, even in the last bit."""
        known = [value for value in self.values if value is not None]
        return math.fsum(known) / self.runs if len(known) == self.runs else None

    @property
    def sd(self) -> float | None:
        """The sample standard deviation between the runs, or None for one run."""
        mean = self.mean
        if mean is None or self.runs < 2:
            return None
        squares = ((value - mean) ** 2 for value in self.values if value is not None)
        return math.sqrt(math.fsum(squares) / (self.runs - 1))

    @cached_property
    def why_untested(self) -> str | None:
        """Why it has no interval and gets no verdict, in a sentence."""
        if self.mean is None:
            return "The metric has no value on this subset."
        if not len(self.resampled):
            return "This metric is not tested."
        if self.images < FEWEST_IMAGES:
            return TOO_FEW_IMAGES
        if len(self.resampled) - np.count_nonzero(np.isnan(self.resampled)) < 2:
            return "Too few resamples for a verdict."
        return None

    @property
    def interval(self) -> tuple[float, float] | None:
        """The 95% interval of the mean. For one run it is that of the file, and covers the images alone."""
        mean = self.mean
        if mean is None or self.why_untested:
            return None
        parts = [of_images(self.resampled, self.images)]
        if self.runs > 1:
            parts.append(self.seed_variance().times(1 / self.runs))
        reach = margin(sum(parts, Variance()))
        return max(mean - reach, 0.0), min(mean + reach, 1.0)

    def seed_variance(self) -> Variance:
        """Of one run's score on all images alike: what the runs show, but no less than is assumed."""
        assumed, shown = self.assumed_sd**2, (self.sd or 0.0) ** 2
        excess = shown - self.luck - assumed
        if excess <= 0:
            return Variance(assumed)
        # The excess is what is left after a subtraction, so it is known less well than the whole.
        return Variance(assumed) + Variance.measured(excess, (self.runs - 1) * excess / shown)

    def to_dict(self) -> dict[str, Any]:
        """Plain data for JSON."""
        resampled = [None if math.isnan(value) else value for value in self.resampled.tolist()]
        return {**self._summary(), "resampled": resampled}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Estimate:
        resampled = np.array(stored["resampled"], dtype=float)
        return cls(tuple(stored["values"]), resampled, stored["images"], stored["assumed_sd"], stored["luck"])

    def to_bytes(self) -> bytes:
        """For a database: small, and quick to read. The resamples keep 7 digits."""
        return json.dumps(self._summary()).encode() + b"\n" + self.resampled.astype(STORED_TYPE).tobytes()

    @classmethod
    def from_bytes(cls, stored: bytes | memoryview) -> Estimate:
        summary, _, resampled = bytes(stored).partition(b"\n")
        resamples = {"resampled": np.frombuffer(resampled, STORED_TYPE)}
        return cls.from_dict(msgspec.json.decode(summary) | resamples)

    def _summary(self) -> dict[str, Any]:
        return {
            "values": list(self.values),
            "images": self.images,
            "assumed_sd": self.assumed_sd,
            "luck": self.luck,
        }


def mean_of_runs(estimates: Iterable[Estimate]) -> Estimate:
    """Joins the runs of one method. They must be of the same metric, subset, labels and resamples."""
    first, *others = parts = list(estimates)
    if not others:
        return first
    check_paired(*parts)
    values = tuple(value for part in parts for value in part.values)
    runs, table = np.array([part.runs for part in parts]), np.stack([part.resampled for part in parts])
    resampled = np.einsum("p,pr->r", runs / len(values), table)
    gaps = (table - resampled)[:, ~np.isnan(resampled)]
    luck = sum(
        (part.runs - 1) * part.luck + part.runs * of_images(gap, first.images).value
        for part, gap in zip(parts, gaps, strict=True)
    )
    return Estimate(values, resampled, first.images, first.assumed_sd, luck / (len(values) - 1))


def check_paired(*estimates: Estimate) -> None:
    if len({len(estimate.resampled) for estimate in estimates}) > 1:
        raise SSDDError("The runs have different numbers of resamples. Score all with the same bootstrap.")
