"""Turns each kind of input into one bitmap for each test image."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from ...arrays import Bools
from ...datasets.model import Dataset
from ...errors import Refusal
from ...geometry.bitmaps import Bitmap, unite
from ...geometry.masks import Masks
from ...options import option
from ...predictions import Reading
from ...scoring.pixel_report import ShipPixels, count_pixels
from ..archives import Member
from ..pipeline import read_detections
from ..sources import File, Source
from ..wording import a_few, quote
from . import arrays, checks, colours, names
from .png import PngFile

PNG_FORMAT = "png-masks"  # stored with each submission: never change it
# From a mask's position in the input, and its image's width and height, to its pixels.
PixelsOf = Callable[[int, Sequence[int]], Bools]


@dataclass(frozen=True)
class MaskReader:
    dataset: Dataset
    task: str
    id_map: File | None
    threshold: float
    stored: Reading | None  # of an earlier call, which accepted the file

    def read_pngs(self, files: list[Member]) -> ShipPixels:
        if not files[0].name:
            raise Refusal("This is one PNG file. Give a folder or a zip of them, each named after its image.")
        where = [f"The file {quote(file.name)}" for file in files]
        first_with_colour: dict[colours.Colour, str] = {}

        def pixels_of(at: int, image_size: Sequence[int]) -> Bools:
            png = PngFile(files[at].data, where[at])
            checks.check_size((png.width, png.height), image_size, where[at])
            pixels, colour = colours.ship_pixels(png.decode(), where[at])
            if colour:
                first_with_colour.setdefault(
                    colours.WHITE if colour in colours.WHITES else colour, files[at].name
                )
                checks.check_one_colour(first_with_colour)
            return pixels

        return self._read_each([file.name for file in files], where, pixels_of, "PNG masks")

    def read_arrays(self, outputs: Mapping[Any, Any]) -> ShipPixels:
        keys = list(outputs)
        where = [names.mask_for(key) for key in keys]

        def pixels_of(at: int, image_size: Sequence[int]) -> Bools:
            pixels = arrays.ship_pixels(outputs[keys[at]], where[at], self.threshold)
            checks.check_size(pixels.shape[::-1], image_size, where[at])
            return pixels

        title = f"Arrays (probabilities are cut at {self.threshold:g})"
        return self._read_each([names.file_name(key) for key in keys], where, pixels_of, title)

    def read_instances(self, source: Source) -> ShipPixels:
        """The masks that count for instance segmentation are joined, from the threshold up."""
        detections = read_detections(
            source, self.dataset, "segm", id_map=self.id_map, reading=self.stored, ranked=False
        )
        kept = np.flatnonzero(detections.score >= self.threshold)
        masks, image = cast(Masks, detections.shapes.take(kept)), detections.image[kept]
        warnings = list(detections.warnings)
        if len(detections) and not len(kept):
            warnings.append(
                f"No mask has a score of {self.threshold:g} or more: the best is {detections.score[0]:.3g}. "
                f"Give a lower {option('threshold')}."
            )
        if detections.best_dropped_score >= self.threshold:
            warnings.append(
                f"Only the best {self.dataset.max_detections:,} masks of an image are joined, and others "
                "reach the threshold too. PNG masks have no such limit."
            )
        description = f"{detections.reading.description}; joined at a score threshold of {self.threshold:g}"
        reading = replace(detections.reading, description=description, threshold=self.threshold)
        return self._result(unite(masks, image, self.dataset.test.size), reading, warnings)

    def _read_each(self, files: list[str], where: list[str], pixels_of: PixelsOf, title: str) -> ShipPixels:
        """Every name is checked first, and one mask is unpacked at a time: the test images bound the cost."""
        test = self.dataset.test
        sizes = test.size.tolist()
        given, withdrawn = {}, []
        for at, image in enumerate(names.images_of(files, where, self.dataset, self.id_map)):
            if image < len(sizes):
                given[image] = Bitmap.from_pixels(pixels_of(at, sizes[image]))
            else:
                withdrawn.append(files[at])
        if not given and not self.stored:
            raise Refusal("All of the masks are for images that were withdrawn from the test split.")

        warnings = checks.missing_images(given, test)
        if withdrawn:
            warnings.append(
                f"Masks of images withdrawn from the test split ({a_few(withdrawn)}) were dropped: "
                f"{len(withdrawn):,}."
            )
        bitmaps = [given.get(image) or Bitmap.empty(*size) for image, size in enumerate(sizes)]
        images = "1 image" if len(files) == 1 else f"{len(files):,} images"
        result = self._result(bitmaps, Reading(PNG_FORMAT, None, f"{title}: {images}"), warnings)
        if not self.stored:
            checks.check_not_inverted(result.counts, test)
        result.warnings.extend(checks.empty_or_flooded(result.counts, test))
        return result

    def _result(self, bitmaps: list[Bitmap], reading: Reading, warnings: list[str]) -> ShipPixels:
        label_hash, counts = self.dataset.label_hash("segm"), count_pixels(bitmaps, self.dataset.test)
        return ShipPixels(self.task, label_hash, bitmaps, counts, self.stored or reading, warnings)
