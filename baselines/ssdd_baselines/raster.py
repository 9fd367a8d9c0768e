"""Images of any size and depth, read a window at a time as the grey bytes that the detectors take."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import rasterio
from numpy.typing import NDArray
from PIL import Image
from rasterio._err import CPLE_BaseError
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.windows import Window

from ssdd_eval import SSDDError

from .pixels import Grey, ImageFile

# Naming the driver keeps GDAL from formats that can point at other files and hosts.
DRIVERS = {b"II*\0": "GTiff", b"MM\0*": "GTiff", b"II+\0": "GTiff", b"MM\0+": "GTiff", b"\x89PNG": "PNG"}
LONGEST_SIDE = 50_000  # COCO's run lengths have 32 bits
CACHE_BYTES = 128 << 20  # GDAL's own default grows with the machine
SAMPLED_SIDE = 1024  # the stretch is measured on this many rows and columns
MEAN_GREY = 40  # about that of SSDD's training images
OUTLIERS = 0.1  # per cent of the pixels: the brightest, which may not sway the mean
GDAL_ERRORS = (RasterioError, CPLE_BaseError, UnicodeDecodeError)  # a damaged header raises all three
COLOUR = (ColorInterp.red, ColorInterp.green, ColorInterp.blue)


class Raster:
    """An image that is in memory."""

    def __init__(self, pixels: Grey) -> None:
        self._pixels = pixels
        self.height, self.width = pixels.shape

    def read(self, window: Window, step: int = 1) -> Grey:
        """Every `step`th pixel of the window. No data is 0."""
        return self._pixels[window.toslices()][::step, ::step]


class RasterFile(Raster):
    """An image that stays on disk. Deeper pixels than bytes all get one stretch."""

    def __init__(self, source: rasterio.DatasetReader, name: str, values: str) -> None:
        self.source, self.height, self.width = source, source.height, source.width
        bands = tuple(band for band in source.colorinterp if band != ColorInterp.alpha)
        self._bytes = source.dtypes[0] == "uint8"
        self.coloured = self._bytes and bands == COLOUR
        if len(bands) != 1 and not self.coloured:
            raise SSDDError(f"{name} has {source.count} bands. Give one, such as from `rio stack --bidx 1`.")
        if source.dtypes[0].startswith("complex"):
            raise SSDDError(f"{name} has complex pixels. Give their amplitude.")
        if max(source.shape) > LONGEST_SIDE:
            raise SSDDError(f"{name} is more than {LONGEST_SIDE:,} pixels a side. Cut it into parts.")
        self._values, self._gain = values, 1.0
        if self._bytes:
            self._greys = _greys(source)
        else:
            self._measure()

    def read(self, window: Window, step: int = 1) -> Grey:
        stored, valid = self._stored(window, (-(-window.height // step), -(-window.width // step)))
        if self.coloured:
            grey = np.array(Image.fromarray(np.dstack(list(stored))).convert("L"))
        elif self._bytes:
            grey = self._greys[stored[0]]
        else:
            scaled = self._amplitude(stored[0], valid)
            with np.errstate(over="ignore"):
                scaled *= self._gain
            return np.rint(scaled.clip(0, 255, out=scaled), out=scaled).astype(np.uint8)
        return grey * valid

    def _stored(self, window: Window, shape: tuple[int, int]) -> tuple[NDArray, NDArray[np.bool_]]:
        stored = self.source.read([1, 2, 3] if self.coloured else [1], window=window, out_shape=shape)
        # Radar products often leave their borders at 0 without saying so.
        valid = np.ones(shape, bool) if self._bytes else np.isfinite(stored[0]) & (stored[0] != 0)
        if MaskFlags.all_valid not in self.source.mask_flag_enums[0]:
            valid &= self.source.read_masks(1, window=window, out_shape=shape) > 0
        return stored, valid

    def _amplitude(self, stored: NDArray, valid: NDArray[np.bool_]) -> NDArray[np.float32]:
        with np.errstate(over="ignore", invalid="ignore"):
            values: NDArray = stored.astype(np.float32)
            if self._values == "db":
                values = 10 ** (values / 20)
            elif self._values == "power":
                values = np.sqrt(values.clip(0))
        values[~valid] = 0
        return values

    def _measure(self) -> None:
        """A percentile would make white of the speckle on an open sea, so the stretch follows the mean."""
        shape = min(self.height, SAMPLED_SIDE), min(self.width, SAMPLED_SIDE)
        [stored], valid = self._stored(Window(0, 0, self.width, self.height), shape)
        if not valid.any():
            return
        if self._values == "auto" and np.median(stored[valid]) < 0:
            self._values = "db"
        sample = self._amplitude(stored, valid)[valid]
        mean = float(sample.clip(0, np.percentile(sample, 100 - OUTLIERS)).mean())
        self._gain = MEAN_GREY / mean if mean else 1.0


def _greys(source: rasterio.DatasetReader) -> Grey:
    """The grey that each stored byte stands for."""
    if source.colorinterp[0] != ColorInterp.palette:
        white = 2 ** int(source.tags(1, "IMAGE_STRUCTURE").get("NBITS", 8)) - 1
        return (np.arange(256).clip(0, white) * 255 // white).astype(np.uint8)
    colours = source.colormap(1)
    row = np.array([[colours.get(index, (0, 0, 0))[:3] for index in range(256)]], np.uint8)
    return np.array(Image.fromarray(row).convert("L"))[0]


@contextmanager
def opened(file: ImageFile, values: str = "auto") -> Iterator[Raster]:
    """Damage that shows only while a window is read also comes out as an error that names the file."""
    driver = file.path and DRIVERS.get(_signature(file.path))
    if not file.path or not driver:
        yield Raster(file.picture().pixels)
        return
    try:
        # GDAL's quick way through a whole PNG overlooks a file that is cut short.
        with (
            rasterio.Env(GDAL_CACHEMAX=CACHE_BYTES, GDAL_PNG_WHOLE_IMAGE_OPTIM=False),
            warnings.catch_warnings(),
        ):
            warnings.simplefilter("ignore", NotGeoreferencedWarning)
            with rasterio.open(file.path.absolute(), driver=driver) as source:
                yield RasterFile(source, file.name, values)
    except GDAL_ERRORS as error:
        raise SSDDError(f"{file.name} cannot be read as an image.") from error


def _signature(path: Path) -> bytes:
    try:
        str(path.absolute()).encode()  # GDAL takes only names that are UTF-8
        with path.open("rb") as file:
            return file.read(4)
    except OSError, UnicodeEncodeError:
        return b""  # Pillow reads it, or says why not
